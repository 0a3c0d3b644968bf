//! What OpenAI's models accept.

use crate::translate::reasoning::Effort;

/// The settings that a model which [reasons] refuses.
pub const SAMPLING: [&str; 4] = ["temperature", "top_p", "frequency_penalty", "presence_penalty"];

/// The version in a name such as `gpt-6.2-sol` or `openai/gpt-5`.
fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let version = bare(model).strip_prefix("gpt-")?.split(['-', ':']).next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    // Azure calls GPT-3.5 `gpt-35`.
    Some((major.parse().ok().filter(|major| *major != 35)?, minor.parse().ok()?))
}

fn bare(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    name.split_once("openai.").map_or(name, |(_, name)| name)
}

fn is_o_series(model: &str) -> bool {
    bare(model).strip_prefix('o').is_some_and(|rest| rest.starts_with(char::is_numeric))
}

/// Whether Chat Completions takes `max_completion_tokens` for it. Many other servers know only
/// `max_tokens`.
pub fn is_openai(model: &str) -> bool {
    is_o_series(model) || (model.starts_with("gpt-") && !model.starts_with("gpt-oss"))
}

/// Whether Chat Completions refuses `max_tokens` for it, as for every reasoning model.
pub fn refuses_max_tokens(model: &str) -> bool {
    !model.contains('/') && (is_o_series(model) || gpt_version(model) >= Some((5, 0)))
}

/// Whether it can be given tools only on Responses.
pub fn needs_responses(model: &str) -> bool {
    let is_variant = bare(model).split(['-', ':']).any(|word| matches!(word, "codex" | "pro"));
    let version = gpt_version(model);
    version >= Some((5, 6)) || is_variant && (version.is_some() || is_o_series(model))
}

/// The levels of reasoning that it takes, in rising order. There are none if it does not reason.
pub fn efforts(model: &str) -> &'static [Effort] {
    use Effort::{ExtraHigh, High, Low, Max, Medium, Minimal, None};
    let has = |word| bare(model).split(['-', ':']).any(|it| it == word);
    match gpt_version(model).unwrap_or_default() {
        _ if is_o_series(model) || bare(model).starts_with("gpt-oss") => &[Low, Medium, High],
        (..5, _) => &[],
        _ if has("chat") => &[],
        _ if has("pro") => &[High],
        (5, ..2) if has("codex") => &[Low, Medium, High],
        (5, _) if has("codex") => &[Low, Medium, High, ExtraHigh],
        (5, 0) => &[Minimal, Low, Medium, High],
        (5, 1) => &[None, Low, Medium, High],
        (5, _) => &[None, Low, Medium, High, ExtraHigh],
        (major, minor) if has("astra") || has("sol") && (major, minor) > (6, 0) => {
            &[Low, Medium, High, ExtraHigh, Max]
        }
        _ => &[None, Low, Medium, High, ExtraHigh, Max],
    }
}

/// Whether it is OpenAI's own, and reasons.
pub fn reasons(model: &str) -> bool {
    is_openai(bare(model)) && !efforts(model).is_empty()
}

/// Whether it takes namespaces, a search for tools and tools among its input. Chat Completions
/// gives the same models no reasoning beside tools.
pub fn has_newer_tools(model: &str) -> bool {
    gpt_version(model) >= Some((5, 4))
}

/// Whether it takes tools whose input is free text, and `verbosity`.
pub fn has_custom_tools(model: &str) -> bool {
    gpt_version(model) >= Some((5, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_name_says_which_wire_and_cap_it_takes() {
        for (model, responses, refuses) in [
            ("gpt-6.3-astra", true, true),
            ("gpt-6-sol", true, true),
            ("gpt-5.6", true, true),
            ("gpt-5.10-luna", true, true),
            ("openai/gpt-6.2-sol", true, false),
            ("openai/gpt-5.6:online", true, false),
            ("openai/gpt-5.3-codex:online", true, false),
            ("gpt-5.3-codex", true, true),
            ("o3-pro", true, true),
            ("gpt-5.5", false, true),
            ("o4-mini", false, true),
            ("gpt-4.1", false, false),
            ("gpt-4o", false, false),
            ("gpt-35-turbo", false, false),
            ("gpt-oss-120b", false, false),
            ("gemini-3-pro", false, false),
        ] {
            assert_eq!(
                (needs_responses(model), refuses_max_tokens(model)),
                (responses, refuses),
                "{model}"
            );
        }
    }
}
