//! An event in words. Nothing here is escaped yet.

use similar::TextDiff;

use crate::json::{Member, Node};
use crate::tool::is_patch;
use crate::{Action, Event, EventData, RefUpdate, ToolCall, ToolKind, ToolMap, prefix};

const HEADLINE_CHARS: usize = 120;

/// The names under which edit tools pass the text before and after.
const EDIT_KEYS: [(&str, &str); 4] = [
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
];

impl Event {
    /// Its tool call, read without knowing whose tools they are.
    pub fn usual_action(&self) -> Option<Action> {
        self.tool_call().map(usual_action)
    }

    /// Its [`headline`], with its tool call read as [`Self::usual_action`] reads it.
    pub fn summary(&self) -> String {
        headline(self, self.usual_action().as_ref())
    }
}

fn usual_action(call: &ToolCall) -> Action {
    ToolMap::default().action(call, None)
}

/// One short line.
pub fn headline(event: &Event, action: Option<&Action>) -> String {
    let line = match (&event.data, action) {
        (EventData::ToolCall(_), Some(action)) => call(action),
        (EventData::ToolCall(made), None) => call(&usual_action(made)),
        (EventData::ToolResult { .. }, Some(action)) => format!("the result of {}", call(action)),
        (EventData::ToolResult { .. }, None) => "a tool's result".into(),
        (EventData::Request(request), _) if request.system => "the system prompt".into(),
        (EventData::Request(request), _) => format!("the message {}", request.user_content.trim()),
        (EventData::Response { .. }, _) => "the model's reply".into(),
        (EventData::LlmRequest(request), _) => format!("a request to {}", request.model),
        (EventData::LlmResponse(response), _) => format!("a response from {}", response.model),
        (EventData::AgentStart(_), _) => "the start of the agent".into(),
        (EventData::TurnStart(start), _) => format!("a turn of the {}", start.role),
        (EventData::TurnEnd(_), _) => "the end of the turn".into(),
        (EventData::FileChange(change), _) => {
            let what = match &change.changes[..] {
                [only] => only.line(change.common_folder()),
                all => format!("changed {} files", all.len()),
            };
            let action = action.map(call).or_else(|| event.usual_action().as_ref().map(call));
            format!("{what}, by {}", action.as_deref().unwrap_or("a job in the background"))
        }
        (EventData::Network(to), _) => format!("a connection to {}:{}", to.host, to.port),
        (EventData::HttpRequest(request), _) => match &request.refs[..] {
            [] => format!("{} {}{}", request.method, request.host, request.path),
            [only] => format!("a push to {} that {}", request.host, only.line()),
            all => format!("a push of {} refs to {}", all.len(), request.host),
        },
        (EventData::ToolDefinitions(definitions), _) => match &definitions.server {
            Some(server) => format!("the tools of the MCP server {server}"),
            None => "the agent's own tools".into(),
        },
    };
    let shown = prefix(&line, HEADLINE_CHARS);
    if shown.len() < line.len() { format!("{shown}…") } else { line }
}

fn call(action: &Action) -> String {
    let subjects = [&action.scripts, &action.paths, &action.urls]
        .into_iter()
        .find(|subjects| !subjects.is_empty());
    format!(
        "{} {}",
        action.call.name,
        subjects.map_or_else(|| action.call.arguments.to_string(), |subjects| subjects.join(" "))
    )
}

/// All that a person would be approving, line by line. Nothing is cut, and no argument is left out.
pub fn in_full(event: &Event, action: Option<&Action>) -> Vec<String> {
    match (&event.data, action) {
        (EventData::ToolCall(call), Some(action)) => arguments(call.arguments.node(), action),
        (EventData::ToolCall(call), None) => arguments(call.arguments.node(), &usual_action(call)),
        (EventData::FileChange(change), _) => {
            let folder = change.common_folder();
            let list = change.changes.iter().map(|file| {
                file.line(folder) + if file.restorable { "" } else { " (cannot be put back)" }
            });
            let diffs = change
                .changes
                .iter()
                .filter_map(|file| Some((file, file.diff.as_deref().filter(|it| !it.is_empty())?)));
            let diffs = diffs.flat_map(|(file, diff)| {
                [String::new(), format!("In {}:", file.path)].into_iter().chain(marked("", diff))
            });
            list.chain(diffs).collect()
        }
        (EventData::HttpRequest(request), _) => {
            let line =
                format!("{} {}:{}{}", request.method, request.host, request.port, request.path);
            let credential =
                request.credential.iter().map(|name| format!("with the credential {name}"));
            [line]
                .into_iter()
                .chain(credential)
                .chain(request.refs.iter().map(RefUpdate::line))
                .collect()
        }
        (EventData::ToolDefinitions(definitions), _) => (definitions.tools.iter())
            .flat_map(|tool| [tool.name.clone()].into_iter().chain(marked("  ", &tool.description)))
            .collect(),
        _ => event
            .texts()
            .iter()
            .filter(|text| !text.is_empty())
            .flat_map(|text| marked("", text))
            .collect(),
    }
}

fn arguments(arguments: Node<'_>, action: &Action) -> Vec<String> {
    let text = |key: &str| arguments.field(key).and_then(Node::string);
    let edit = EDIT_KEYS.into_iter().find_map(|keys| Some((keys, text(keys.0)?, text(keys.1)?)));
    let mut lines = Vec::new();
    for Member { name: key, value, .. } in arguments.entries() {
        let objects =
            value.items().ok().filter(|it| !it.is_empty() && it.iter().all(|it| it.is_object()));
        match (value.string(), objects) {
            _ if edit.as_ref().is_some_and(|((old, new), ..)| key == *old || key == *new) => {}
            (Some(script), _) if action.scripts.contains(&script) => {
                lines.extend(marked("$ ", &script))
            }
            (Some(content), _) if action.kind == ToolKind::Write && key == "content" => {
                lines.extend(marked("+", &content))
            }
            (Some(patch), _) if action.kind == ToolKind::Write && is_patch(&patch) => {
                let line = |line: &str| {
                    format!("{}{line}", if line.starts_with(['+', '-', ' ']) { "" } else { " " })
                };
                lines.extend(patch.split_terminator('\n').map(line))
            }
            (Some(text), _) if text.contains('\n') => {
                lines.extend([format!("{key}:")].into_iter().chain(marked("  ", &text)))
            }
            (Some(text), _) => lines.push(format!("{key}: {text}")),
            (None, Some(objects)) => {
                for (number, item) in (1..).zip(objects) {
                    lines.push(format!("{key} {number}:"));
                    lines.extend(self::arguments(item, action));
                }
            }
            (None, None) => lines.push(format!("{key}: {}", value.raw())),
        }
    }
    if let Some((_, old, new)) = &edit {
        let diff =
            TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
        lines.extend(
            diff.iter_all_changes()
                .flat_map(|change| marked(&change.tag().to_string(), change.value())),
        );
    }
    lines
}

/// Splits only at line feeds, so that a carriage return stays in its line to be shown.
fn marked(mark: &str, text: &str) -> Vec<String> {
    text.split_terminator('\n').map(|line| format!("{mark}{line}")).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_with_no_action_is_read_in_the_usual_way() {
        let call = ToolCall::new("Bash", json!({"command": "ls", "timeout": 5}));
        let event = Event::from_agent(EventData::ToolCall(call));
        assert_eq!(headline(&event, None), "Bash ls");
        assert_eq!(in_full(&event, None), ["$ ls", "timeout: 5"]);
    }

    #[test]
    fn a_question_shows_the_whole_command_or_a_diff() {
        let cases = [
            ("Bash", json!({"command": "ls\nrm x", "timeout": 5}), "$ ls|$ rm x|timeout: 5"),
            ("Write", json!({"file_path": "a", "content": "1\n2\n"}), "file_path: a|+1|+2"),
            (
                "Edit",
                json!({"path": "a", "old_string": "1\n2\n", "new_string": "1\n3\n"}),
                "path: a| 1|-2|+3",
            ),
            (
                "edit",
                json!({"path": "a", "edits": [{"oldText": "1", "newText": "2"}]}),
                "path: a|edits 1:|-1|+2",
            ),
        ];
        for (name, arguments, expected) in cases {
            let call = ToolCall::new(name, arguments);
            let action = ToolMap::default().action(&call, None);
            assert_eq!(
                in_full(&Event::from_agent(EventData::ToolCall(call)), Some(&action)).join("|"),
                expected
            );
        }
    }

    #[test]
    fn a_patch_that_follows_a_blank_line_is_shown_as_a_patch() {
        let patch = "\n*** Begin Patch\n*** Add File: a\n+hi";
        let call = ToolCall::new("apply_patch", json!({"input": patch}));
        let action = ToolMap::default().action(&call, None);
        assert_eq!(
            in_full(&Event::from_agent(EventData::ToolCall(call)), Some(&action)),
            [" ", " *** Begin Patch", " *** Add File: a", "+hi"]
        );
    }
}
