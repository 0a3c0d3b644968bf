//! The names that Omnigent gives to handlers.

const PREFIX: &str = "omnigent.";

/// The paths under which Omnigent keeps its handlers, and what each stands for here.
const PATHS: [(&str, &str); 3] = [
    ("omnigent.policies.builtins.", ""),
    ("omnigent.policies.function.", "function."),
    ("omnigent.inner.nessie.policies.", "orchestration."),
];

/// What an entry of `type: prompt` is short for.
pub const PROMPT_HANDLER: &str = "omnigent.policies.builtins.prompt.prompt_policy";

/// Our name for a handler, if `path` is Omnigent's.
pub fn own_name(path: &str) -> Option<String> {
    PATHS.iter().find_map(|(theirs, ours)| Some(format!("{ours}{}", path.strip_prefix(theirs)?)))
}

/// The prefix of `name`, if it is one under which no component may name a handler.
pub fn reserved_prefix(name: &str) -> Option<&'static str> {
    name.starts_with(PREFIX).then_some(PREFIX)
}
