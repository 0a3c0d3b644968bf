//! What Google's models accept.

/// The signature that Gemini takes for a call which another model made.
pub const NO_SIGNATURE: &str = "skip_thought_signature_validator";

/// The version in a name such as `gemini-2.5-flash`, if it is one of Gemini's.
pub fn version(model: &str) -> Option<(u32, u32)> {
    let version = model.split_once("gemini-")?.1.split(['-', ':']).next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    Some(major.parse().ok().zip(minor.parse().ok()).unwrap_or((u32::MAX, 0)))
}

/// Whether it takes a level of thinking, files inside a result, and only signed calls in its history.
pub fn is_third_or_later(model: &str) -> bool {
    version(model) >= Some((3, 0))
}
