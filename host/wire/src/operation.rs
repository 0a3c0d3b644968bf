//! What a request to one of the gateway's paths asks for.

use checkrein_model::json::Malformed;

use crate::translate::sealed::ENVELOPE_START;
use crate::{Choice, Meter, Release, ReplyError, Wire, gemini, responses};

const COMPACT: &str = "/v1/responses/compact";

/// The routes at which a model may be called, as axum's patterns. Gemini's also count tokens.
pub const CALL_ROUTES: [&str; 6] = [
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
    COMPACT,
    "/v1beta/models/{*id}",
    "/v1/models/{*id}",
];

/// The same routes as a manual shows them, each with what it does.
pub const CALL_SUMMARIES: [(&str, &str); 6] = [
    (CALL_ROUTES[0], CALL),
    (CALL_ROUTES[1], CALL),
    (CALL_ROUTES[2], CALL),
    (COMPACT, "Have the provider compact a conversation"),
    ("/v1beta/models/{id}:generateContent", CALL),
    ("/v1beta/models/{id}:streamGenerateContent", CALL),
];
const CALL: &str = "Call a model under the policies";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Reply,
    /// A shorter history, which the provider writes for itself.
    Compaction,
}

impl Operation {
    /// What a path asks for and in which wire, if it calls a model.
    pub fn at(path: &str) -> Option<(Wire, Self)> {
        if let Some((_, method)) = gemini::split_path(path) {
            return [gemini::WHOLE, gemini::STREAMED]
                .contains(&method)
                .then_some((Wire::Gemini, Self::Reply));
        }
        let wire = Wire::ALL.into_iter().find(|wire| wire.path() == path && *wire != Wire::Gemini);
        wire.map(|wire| (wire, Self::Reply))
            .or((path == COMPACT).then_some((Wire::Responses, Self::Compaction)))
    }

    /// Reads a reply that is not streamed.
    pub fn read_reply(
        self,
        wire: Wire,
        body: &str,
        meter: &mut Meter,
    ) -> Result<Vec<Choice>, ReplyError> {
        match self {
            Self::Reply => wire.format().read_reply(body, meter),
            Self::Compaction => responses::compact::read_reply(body, meter),
        }
    }

    /// That reply as the client may have it.
    pub fn write_reply(
        self,
        wire: Wire,
        body: String,
        releases: &[Release],
    ) -> Result<String, Malformed> {
        match self {
            Self::Reply => wire.format().write_reply(&body, releases),
            Self::Compaction => Ok(body),
        }
    }
}

impl Wire {
    /// The wire that a path of the gateway belongs to. Any other path gets errors in the commonest form.
    pub fn of_path(path: &str) -> Self {
        let named = Self::ALL.into_iter().find(|wire| path.starts_with(wire.path()));
        named.or_else(|| gemini::split_path(path).map(|_| Self::Gemini)).unwrap_or(Self::Chat)
    }

    /// Says what is wrong with the query of a request, if anything is.
    pub fn check_query(path: &str, query: Option<&str>) -> Result<(), &'static str> {
        let is_streamed =
            gemini::split_path(path).is_some_and(|(_, method)| method == gemini::STREAMED);
        match is_streamed && !query.unwrap_or_default().split('&').any(|pair| pair == "alt=sse") {
            true => {
                Err("the gateway streams only server-sent events, and its address lacks `?alt=sse`")
            }
            false => Ok(()),
        }
    }

    /// A request for a provider on this same wire, if it cannot go as it is. See [`crate::Format::fit`].
    pub fn fitted(
        self,
        body: &str,
        model: &str,
        is_new_model: bool,
    ) -> Result<Option<String>, Malformed> {
        let has_envelope =
            || memchr::memmem::find(body.as_bytes(), ENVELOPE_START.as_bytes()).is_some();
        (is_new_model || has_envelope())
            .then(|| self.format().fit(body, model, is_new_model))
            .transpose()
    }

    /// Whether a request that was written for another model must be translated for this one, although
    /// the wire is the same.
    pub fn must_be_rewritten(self, body: &str, model: &str) -> bool {
        self == Self::Responses && responses::fit::has_tools_beyond(body, model)
    }
}

/// A request on Responses without any reasoning that a provider encrypted.
pub fn without_encrypted_reasoning(body: &str) -> Result<String, Malformed> {
    responses::fit::without_reasoning(body, |content| content.is_string())
}
