//! Reading a reply that is to be translated.

use super::part::{self, Kind};
use super::reply;
use crate::translate::answer::{AnswerReader, Found, Piece, Stop};
use crate::translate::sealed::Seal;
use crate::{Meter, ReplyError};

/// The reasons with which Gemini ends a reply that it failed to write.
const FAILURES: [&str; 3] =
    ["MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL"];

pub struct Reader;

impl AnswerReader for Reader {
    fn whole(
        &mut self,
        body: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        self.event(body, found, meter)?;
        if found.stop.is_none() && found.pieces.is_empty() {
            return Err(ReplyError::malformed("it has no `candidates`"));
        }
        Ok(())
    }

    fn event(
        &mut self,
        data: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let chunk = reply::open(data, meter)?;
        if reply::is_blocked(&chunk)? {
            found.stop = Some(Stop::Refused);
        }
        let Some(candidate) = chunk.list("candidates")?.into_iter().next() else { return Ok(()) };
        for part in reply::parts(&candidate)? {
            match part::kind(&part)? {
                // Gemini does without the signature of a text.
                Kind::Text(text) => found.text(text.string_or_raw()),
                Kind::Thought(text) => found.thought(text.string_or_raw()),
                Kind::Call(call) => {
                    let call = part::call(&call)?;
                    meter.output_bytes += call.size();
                    found.seal(part.text("thoughtSignature")?, Seal::Gemini);
                    found.pieces.push(Piece::Call(call));
                }
                Kind::File(..) if !part.flag("thought")? => {
                    return Err(ReplyError::malformed(
                        "it holds a file, which the client's wire cannot carry",
                    ));
                }
                _ => {}
            }
        }
        // The client is to go on as after an empty reply, and not as after a refusal.
        let has_failed = FAILURES.contains(&candidate.text("finishReason")?.as_str());
        found.stop = if has_failed {
            Some(Stop::Finished)
        } else {
            reply::stop(&candidate)?.or(found.stop.take())
        };
        Ok(())
    }
}
