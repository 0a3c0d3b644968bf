//! Turns any agent's tool call into an [`Action`].

use std::collections::HashMap;

use checkrein_shell::normalise;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, CodeCall, ToolCall, ToolKind, paths, well_known};
use crate::json::{Member, Node};

/// The most paths, URLs, commands or words of a command that one call may name.
const MAX_SUBJECTS: usize = 10_000;

/// What one tool does, and which of its arguments say to what.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolShape {
    /// What the tool does. `other` is for a tool that you take to be harmless.
    pub kind: ToolKind,
    /// The arguments that hold shell text. A tool of the kind `shell` needs this or `code`.
    #[serde(default)]
    pub scripts: Vec<String>,
    /// The arguments that hold paths. A tool of the kind `write` needs this.
    #[serde(default)]
    pub paths: Vec<String>,
    /// The arguments that hold URLs. A tool of the kind `fetch` needs this.
    #[serde(default)]
    pub urls: Vec<String>,
    /// The argument that holds JavaScript, which calls other tools as `tools.NAME(arguments)`.
    pub code: Option<String>,
}

/// One agent's tools by name. A name that ends in `*` stands for every name with that start.
#[derive(Clone, Debug, Default)]
pub struct ToolMap(pub HashMap<String, ToolShape>);

impl ToolMap {
    fn shape(&self, name: &str) -> Option<&ToolShape> {
        let any_case = || self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let starts = |(known, _): &(&String, _)| {
            known.strip_suffix('*').is_some_and(|it| name.starts_with(it))
        };
        let longest_start = || self.0.iter().filter(starts).max_by_key(|(known, _)| known.len());
        self.0.get(name).or_else(|| Some(any_case().or_else(longest_start)?.1))
    }

    fn code_key(&self, call: &ToolCall) -> Option<&str> {
        let key = self
            .shape(&call.name)
            .map_or_else(|| well_known::code_key(call), |it| it.code.as_deref());
        key.filter(|_| !call.provider_side && call.flaw.is_none())
    }

    /// Reads the code in a call, if its tool takes code.
    pub fn code<'c>(&self, call: &'c ToolCall) -> Option<CodeCall<'c>> {
        let mut code = CodeCall::read(call, self.code_key(call)?);
        code.drop_calls_if(|nested| self.code_key(nested).is_some());
        Some(code)
    }

    /// Normalises a call. A tool that is not in the map is known by its name if that is a common
    /// one, and otherwise by the look of its arguments.
    ///
    /// Agents mend a model's slips before they run a call: a tool name's letter case, `path` for
    /// `file_path`. So the usual argument names count even for a tool that is in the map.
    pub fn action(&self, call: &ToolCall, workspace: Option<&str>) -> Action {
        self.code(call)
            .map_or_else(|| self.direct(call, workspace), |code| code.whole(self, workspace))
    }

    /// The action of a call that holds no code.
    pub(super) fn direct(&self, call: &ToolCall, workspace: Option<&str>) -> Action {
        let mapped = self.shape(&call.name);
        let kind = mapped.map_or_else(|| well_known::guess_kind(call), |shape| shape.kind);
        let (script_keys, path_keys) = (well_known::script_keys(kind), well_known::path_keys(kind));
        let (mut script_values, mut path_values, mut url_values) =
            (Vec::new(), Vec::new(), Vec::new());
        for member in call.arguments.node().entries().filter(|it| !it.value.is_null()) {
            let is_among = |own: fn(&ToolShape) -> &[String], usual: &[&str]| {
                usual.contains(&&*member.name)
                    || mapped.is_some_and(|shape| own(shape).iter().any(|it| *it == member.name))
            };
            script_values
                .extend(is_among(|shape| &shape.scripts, &script_keys).then(|| member.clone()));
            path_values.extend(is_among(|shape| &shape.paths, &path_keys).then(|| member.clone()));
            url_values.extend(
                is_among(|shape| &shape.urls, well_known::URL_KEYS).then(|| member.clone()),
            );
        }

        let mut patched =
            if kind == ToolKind::Write { paths::in_patches(call) } else { Vec::new() };
        let mut call = call.clone();
        let all = script_values.iter().chain(&path_values).chain(&url_values);
        if all.flat_map(|it| it.value.each()).count() + patched.len() > MAX_SUBJECTS {
            call.flaw.get_or_insert(format!(
                "it names more than {MAX_SUBJECTS} paths, URLs or commands"
            ));
            (script_values, path_values, url_values, patched) = Default::default();
        }
        let named = strings_in(&path_values).chain(patched).flat_map(|it| paths::readings(&it));
        let paths: Vec<String> = named.map(|path| normalise(&path, workspace)).collect();
        if let Some(key) = mapped
            .and_then(|shape| shape.paths.first())
            .filter(|_| kind == ToolKind::Write && paths.is_empty())
        {
            call.flaw.get_or_insert(format!("it does not name its file in `{key}`"));
        }
        // A tool with a common name counts as described only if its command, file or URL is in a usual
        // argument.
        let is_legible = match kind {
            ToolKind::Shell => !script_values.is_empty(),
            ToolKind::Write => !paths.is_empty(),
            ToolKind::Fetch => call.provider_side || !url_values.is_empty(),
            _ => true,
        };
        let is_opaque = script_values.iter().any(|it| !it.value.each().all(Node::is_string));
        Action {
            is_described: mapped.is_some() || is_legible && well_known::kind(&call.name).is_some(),
            call,
            kind,
            opaque: is_opaque.then(|| "a command that is not text".into()),
            scripts: script_values.iter().flat_map(|it| scripts(&it.name, it.value)).collect(),
            // A shell tool's only path argument is the folder to run in.
            directory: paths.first().cloned().unwrap_or_else(|| normalise(".", workspace)),
            paths,
            urls: strings_in(&url_values).collect(),
            shell: Default::default(),
        }
    }
}

/// A list is one command's words, unless its key says that it holds whole commands. A value of
/// any other type is passed on as JSON, so that it is never taken for no command at all.
fn scripts(key: &str, value: Node<'_>) -> Vec<String> {
    let texts: Vec<String> = value.each().map(Node::string_or_raw).collect();
    if !value.is_array() || key == "commands" {
        return texts;
    }
    vec![shlex::try_join(texts.iter().map(String::as_str)).unwrap_or_else(|_| value.raw().into())]
}

fn strings_in(members: &[Member<'_>]) -> impl Iterator<Item = String> {
    members.iter().flat_map(|member| member.value.each()).filter_map(Node::string)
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
            ("fs_list", json!({"paths": ["a"]}), Read, "/w/a"),
            ("delete_file", json!({"path": "a"}), Write, "/w/a"),
            ("move_file", json!({"source": "a", "destination": "b"}), Write, "/w/a|/w/b"),
            ("write", json!({"path": "@a"}), Write, "/w/@a|/w/a"),
            ("write", json!({"path": "/a "}), Write, "/a |/a"),
            ("write", json!({"path": "file:///%61"}), Write, "/w/file:/%61|/a|/w/file:/a"),
            ("read", json!({"path": ".env:5-9"}), Read, "/w/.env:5-9|/w/.env"),
            ("write", json!({"path": "a.zip:b"}), Write, "/w/a.zip:b|/w/a.zip"),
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
    fn a_tool_is_described_by_a_map_or_by_a_common_name_with_its_usual_arguments() {
        let shape = serde_json::from_value(json!({"kind": "other"})).unwrap();
        let map = ToolMap([("mcp__wiki__*".into(), shape)].into());
        for (name, arguments, is_described) in [
            ("mcp__wiki__search", json!({}), true),
            ("Bash", json!({"command": "ls"}), true),
            ("terminal", json!({"text": "ls"}), false),
            ("write", json!({"where": "a"}), false),
            ("run_snippet", json!({"source": "ls", "path": "a"}), false),
            ("mcp__db__run", json!({"command": "DROP TABLE a"}), false),
        ] {
            assert_eq!(
                map.action(&ToolCall::new(name, arguments), None).is_described,
                is_described,
                "{name}"
            );
        }
    }

    #[test]
    fn a_patch_names_every_file_that_a_lenient_agent_would_change() {
        let patch = "*** Begin Patch\n*** Add File: a\n+hi\n*** Delete File:/b\n*** End Patch";
        let wrapped = format!("<<'EOF'\n{patch}\nEOF");
        for (name, arguments, paths) in [
            ("apply_patch", json!({"patchText": patch}), "/w/a|/b"),
            ("apply_patch", json!({"path": "c", "input": wrapped}), "/w/c|/w/a|/b"),
            ("write", json!({"path": "c", "content": wrapped}), "/w/c"),
        ] {
            let action = ToolMap::default().action(&ToolCall::new(name, arguments), Some("/w"));
            assert_eq!(action.paths.join("|"), paths, "{name}");
        }
    }

    #[test]
    fn the_adapters_map_wins_in_any_letter_case() {
        let shape = ToolShape {
            kind: ToolKind::Shell,
            scripts: vec!["line".into()],
            paths: vec![],
            urls: vec![],
            code: None,
        };
        let map = ToolMap([("read".into(), shape)].into());
        let action = map.action(&ToolCall::new("READ", json!({"line": "rm x"})), None);
        assert_eq!((action.kind, action.scripts), (ToolKind::Shell, vec!["rm x".into()]));
    }

    #[test]
    fn a_mapped_write_is_judged_on_a_path_under_any_usual_name_or_is_malformed() {
        let shape = ToolShape {
            kind: ToolKind::Write,
            scripts: vec![],
            paths: vec!["file_path".into()],
            urls: vec![],
            code: None,
        };
        let map = ToolMap([("Write".into(), shape)].into());
        let action = |key: &str| map.action(&ToolCall::new("Write", json!({key: "/a"})), None);
        assert_eq!((action("path").paths, action("path").call.flaw), (vec!["/a".into()], None));
        assert!(action("where").call.flaw.unwrap().contains("`file_path`"));
    }

    #[test]
    fn a_command_that_is_not_text_is_unknown() {
        for (command, unknown) in [
            (json!(5), true),
            (json!({"a": "ls"}), true),
            (json!(["ls", 1]), true),
            (json!(["ls"]), false),
        ] {
            let action = ToolMap::default()
                .action(&ToolCall::new("Bash", json!({"command": command})), None);
            assert_eq!(!action.shell().unknowns.is_empty(), unknown, "{command}");
        }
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
