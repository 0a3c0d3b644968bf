//! Usage on OpenAI's two wires, which differ only in their names for it.

use checkrein_model::Tokens;
use checkrein_model::json::{Malformed, Object};

use crate::Meter;

/// What a wire calls its input and output counts.
pub type Names = (&'static str, &'static str);

pub const CHAT: Names = ("prompt_tokens", "completion_tokens");
pub const RESPONSES: Names = ("input_tokens", "output_tokens");

/// Meters the whole reply of a service that is no provider, and that may use either pair of names.
pub fn meter_reply(body: &str) -> Meter {
    let mut meter = Meter { output_bytes: body.len(), ..Meter::default() };
    if let Ok(reply) = Object::parse(body) {
        [CHAT, RESPONSES].into_iter().for_each(|names| _ = measure(&reply, names, &mut meter));
    }
    meter
}

/// Meters the `usage` in `holder`. The input count includes cached tokens, and the output count
/// includes reasoning.
pub fn measure(holder: &Object<'_>, names: Names, meter: &mut Meter) -> Result<(), Malformed> {
    let Some(usage) = holder.child("usage")? else { return Ok(()) };
    let (Some(input), Some(written)) = (usage.count(names.0), usage.count(names.1)) else {
        return Ok(());
    };
    let details = usage.child(&format!("{}_details", names.0))?;
    let detail = |key| details.as_ref().and_then(|details| details.count(key)).unwrap_or(0);
    let cache_read = detail("cached_tokens").min(input);
    let cache_write = detail("cache_write_tokens").min(input - cache_read);
    // Some providers count reasoning in the total alone.
    let output = written.max(usage.count("total_tokens").unwrap_or(0).saturating_sub(input));
    let named =
        usage.child(&format!("{}_details", names.1))?.and_then(|d| d.count("reasoning_tokens"));
    let reasoning = named.unwrap_or(0).max(output - written);
    let input = input - cache_read - cache_write;
    meter.reported =
        Some(Tokens { input, output, cache_read, cache_write, cache_write_long: 0, reasoning });
    meter.complete = true;
    Ok(())
}
