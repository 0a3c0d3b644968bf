//! Reads the headers that say who a request is from.

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderName};

/// The header for a Checkrein key or token, in a request whose `Authorization` holds the user's own login.
pub const KEY_HEADER: &str = "x-checkrein-key";

/// The user's own login to a vendor, as an extension of one request. Only that request can spend it, and only at a
/// provider that is a `subscription`.
#[derive(Clone)]
pub struct Login(pub checkrein_model::Secret);

impl Login {
    /// The login that a request brings beside its Checkrein key.
    pub fn beside_key(headers: &HeaderMap) -> Option<Self> {
        let key = headers.get(KEY_HEADER)?;
        bearer(headers)
            .filter(|token| key != token)
            .map(|token| Self(checkrein_model::Secret::new(token)))
    }
}

/// The tokens in a request. Some clients send two headers, with a placeholder in one.
pub fn offered_tokens(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    static OWN_KEY: HeaderName = HeaderName::from_static(KEY_HEADER);
    let header = |name: &HeaderName| Some(headers.get(name)?.to_str().ok()?.trim());
    let [first, second] = checkrein_wire::KEY_HEADERS.each_ref().map(header);
    let offered = header(&OWN_KEY)
        .map_or_else(|| [bearer(headers), first, second], |key| [Some(key), None, None]);
    offered.into_iter().flatten()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// The headers in which many agents name their own sessions. A pack can name another.
pub const USUAL_SESSION_HEADERS: [&str; 4] =
    ["x-session-id", "session-id", "session_id", "x-session-affinity"];

/// Whether a request has one of these headers, with a value that begins so.
pub fn has_any(headers: &HeaderMap, wanted: &[(String, String)]) -> bool {
    wanted.iter().any(|(name, start)| {
        headers.get(name).is_some_and(|value| value.as_bytes().starts_with(start.as_bytes()))
    })
}
