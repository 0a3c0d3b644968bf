//! Turns any agent's tool call into an [`Action`].

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::well_known::{
    self, CONTENT_KEYS, OTHER_SCRIPT_KEYS, PATCH_HEADERS, PATH_KEYS, SCRIPT_KEYS, URL_KEYS,
};
use super::{Action, ToolCall, ToolKind, path};

/// What one tool does, and which of its arguments say to what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolShape {
    /// What it does.
    pub kind: ToolKind,
    /// The arguments that hold shell text.
    pub scripts: Vec<String>,
    /// The arguments that hold paths.
    pub paths: Vec<String>,
    /// The arguments that hold URLs.
    pub urls: Vec<String>,
}

/// One agent's tools by name.
#[derive(Clone, Debug, Default)]
pub struct ToolMap(pub HashMap<String, ToolShape>);

impl ToolMap {
    /// Normalises a call. A tool that is not in the map is known by its name if that is a common
    /// one, and otherwise by the look of its arguments.
    pub fn action(&self, call: &ToolCall, workspace: Option<&str>) -> Action {
        let shape = self.shape(call);
        let values = |keys: &[String]| -> Vec<&Value> {
            keys.iter()
                .filter_map(|key| call.arguments.get(key))
                .filter(|value| !value.is_null())
                .collect()
        };
        let strings = |keys| values(keys).into_iter().flat_map(strings_in);
        let patched = call
            .arguments
            .values()
            .filter(|_| shape.kind == ToolKind::Write)
            .flat_map(patched_files);
        Action {
            call: call.clone(),
            kind: shape.kind,
            scripts: (shape.scripts.iter())
                .flat_map(|key| {
                    values(std::slice::from_ref(key))
                        .into_iter()
                        .flat_map(|value| scripts(key, value))
                })
                .collect(),
            paths: strings(&shape.paths)
                .chain(patched)
                .map(|path| path::normalise(path, workspace))
                .collect(),
            urls: strings(&shape.urls).map(String::from).collect(),
        }
    }

    /// Some agents mend a tool name's letter case before they run it, so the map does too.
    fn shape(&self, call: &ToolCall) -> Cow<'_, ToolShape> {
        let any_case = || self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(&call.name));
        match self.0.get(&call.name).or_else(|| Some(any_case()?.1)) {
            Some(shape) => Cow::Borrowed(shape),
            None => Cow::Owned(guess(call)),
        }
    }
}

fn guess(call: &ToolCall) -> ToolShape {
    let has = |keys: &[&str]| {
        keys.iter().any(|key| call.arguments.get(*key).is_some_and(|value| !value.is_null()))
    };
    let kind = well_known::kind(&call.name).unwrap_or(match () {
        () if has(SCRIPT_KEYS) => ToolKind::Shell,
        () if has(PATH_KEYS) && has(CONTENT_KEYS) => ToolKind::Write,
        () if has(PATH_KEYS) => ToolKind::Read,
        () => ToolKind::Other,
    });
    let owned = |keys: &[&str]| keys.iter().map(ToString::to_string).collect();
    let scripts = if kind == ToolKind::Shell {
        owned(&[SCRIPT_KEYS, OTHER_SCRIPT_KEYS].concat())
    } else {
        Vec::new()
    };
    ToolShape { kind, scripts, paths: owned(PATH_KEYS), urls: owned(URL_KEYS) }
}

/// A list is one command's words, unless its key says that it holds whole commands. A value of
/// any other type is passed on as JSON, so that it is never taken for no command at all.
fn scripts(key: &str, value: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match value {
        Value::Array(commands) if key == "commands" => commands.iter().map(text).collect(),
        Value::Array(words) => {
            let words: Vec<String> = words.iter().map(text).collect();
            vec![
                shlex::try_join(words.iter().map(String::as_str))
                    .unwrap_or_else(|_| value.to_string()),
            ]
        }
        other => vec![text(other)],
    }
}

fn strings_in(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

fn patched_files(value: &Value) -> impl Iterator<Item = &str> {
    let patch = value.as_str().filter(|text| text.trim_start().starts_with("*** Begin Patch"));
    let file = |line| PATCH_HEADERS.iter().find_map(|header| str::trim(line).strip_prefix(header));
    patch.into_iter().flat_map(str::lines).filter_map(file)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unmapped_tools_are_known_by_name_or_by_their_arguments() {
        use ToolKind::*;
        let patch = "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch";
        let cases = [
            ("Bash", json!({"command": "ls"}), Shell, "ls"),
            (
                "mcp__box__run",
                json!({"cmd": ["git", "commit", "-m", "a b"]}),
                Shell,
                "git commit -m 'a b'",
            ),
            ("write_stdin", json!({"session_id": 1, "chars": "git push\n"}), Shell, "git push\n"),
            ("Bash", json!({"command": {"x": 1}}), Shell, r#"{"x":1}"#),
            ("save", json!({"filePath": "../a", "content": ""}), Write, "/a"),
            ("apply_patch", json!({"command": patch}), Write, "/w/a.txt"),
            ("peek", json!({"paths": ["a"]}), Read, "/w/a"),
            ("WebFetch", json!({"url": "https://example.com"}), Fetch, "https://example.com"),
            ("todo", json!({"items": []}), Other, ""),
        ];
        for (name, arguments, kind, subject) in cases {
            let action = ToolMap::default().action(&ToolCall::new(name, arguments), Some("/w"));
            let subjects = [action.scripts, action.paths, action.urls].concat().join("|");
            assert_eq!((action.kind, subjects.as_str()), (kind, subject), "{name}");
        }
    }

    #[test]
    fn the_adapters_map_wins_in_any_letter_case() {
        let shape = ToolShape {
            kind: ToolKind::Shell,
            scripts: vec!["line".into()],
            paths: vec![],
            urls: vec![],
        };
        let map = ToolMap([("read".into(), shape)].into());
        let action = map.action(&ToolCall::new("READ", json!({"line": "rm x"})), None);
        assert_eq!((action.kind, action.scripts), (ToolKind::Shell, vec!["rm x".into()]));
    }

    #[test]
    fn arguments_that_two_parsers_could_read_differently_are_malformed() {
        for arguments in
            [r#"{"command":"ls","command":"rm"}"#, r#"{"a":{"b":1,"b":2}}"#, "[]", "{", "{}{}"]
        {
            assert!(ToolCall::parse("Bash", arguments).flaw.is_some(), "{arguments}");
        }
    }
}
