//! What models accept, as far as their names say. A name that gives no version is taken for the newest.

pub mod claude;
pub mod gemini;
pub mod openai;

/// The catalog's name for the vendor who makes a model, if it is one with a wire of its own.
pub fn maker(model: &str) -> Option<&'static str> {
    match () {
        () if model.starts_with("claude-") => Some("anthropic"),
        () if model.starts_with("gemini-") => Some("google"),
        () => openai::is_openai(model).then_some("openai").filter(|_| !model.contains('/')),
    }
}
