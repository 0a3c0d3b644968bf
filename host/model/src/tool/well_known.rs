//! What tools and their arguments are commonly called.

use super::{ToolCall, ToolKind};

const SCRIPT_KEYS: &[&str] = &["command", "cmd", "commands", "script", "shell_command", "argv"];

const PATH_KEYS: &[&str] = &[
    "path",
    "paths",
    "file_path",
    "filePath",
    "filepath",
    "filename",
    "notebook_path",
    "target_file",
];

const DIRECTORY_KEYS: &[&str] = &["workdir", "cwd", "working_directory"];

pub const URL_KEYS: &[&str] = &["url", "urls", "uri"];

/// Arguments of a shell tool that do not change what runs.
pub const INCIDENTAL_KEYS: &[&str] = &[
    "description",
    "justification",
    "timeout",
    "timeout_ms",
    "timeout_seconds",
    "initial_wait",
    "yield_time_ms",
    "max_output_tokens",
];

/// Beside a path, one of these means that the file is being changed.
const CONTENT_KEYS: &[&str] = &[
    "content",
    "contents",
    "text",
    "file_text",
    "new_string",
    "newString",
    "new_str",
    "newText",
    "new_source",
    "edits",
    "diff",
    "patch",
    "data",
];

/// With a path and no content, a tool only reads if its name holds one of these.
const READING_VERBS: &[&str] = &[
    "read", "get", "view", "list", "show", "search", "find", "grep", "glob", "stat", "info",
    "tree", "diagnos",
];

/// The kind of a tool that no adapter has mapped.
pub fn guess_kind(call: &ToolCall) -> ToolKind {
    if let Some(known) = kind(&call.name) {
        return known;
    }
    let has = |keys: &[&str]| {
        call.arguments.node().entries().any(|it| keys.contains(&&*it.name) && !it.value.is_null())
    };
    let own_name = call.name.rsplit("__").next().unwrap_or_default().to_lowercase();
    let reads = READING_VERBS.iter().any(|verb| own_name.contains(verb)) && !has(CONTENT_KEYS);
    match () {
        () if has(SCRIPT_KEYS) => ToolKind::Shell,
        () if has(PATH_KEYS) && reads => ToolKind::Read,
        () if has(PATH_KEYS) => ToolKind::Write,
        () => ToolKind::Other,
    }
}

/// The argument that holds JavaScript, in a tool that no adapter has mapped.
pub fn code_key(call: &ToolCall) -> Option<&'static str> {
    Some("input").filter(|key| call.name == "exec" && call.arguments.node().field(key).is_some())
}

/// The arguments that usually hold shell text in a tool of this kind.
pub fn script_keys(kind: ToolKind) -> Vec<&'static str> {
    if kind == ToolKind::Shell { [SCRIPT_KEYS, &["code", "chars"]].concat() } else { Vec::new() }
}

/// The arguments that usually hold paths in a tool of this kind.
pub fn path_keys(kind: ToolKind) -> Vec<&'static str> {
    match kind {
        ToolKind::Shell => DIRECTORY_KEYS.to_vec(),
        ToolKind::Read | ToolKind::Write => {
            [PATH_KEYS, &["file", "source", "destination"]].concat()
        }
        _ => PATH_KEYS.to_vec(),
    }
}

/// The kind of a tool that several agents share under this name, in any letter case.
pub fn kind(name: &str) -> Option<ToolKind> {
    Some(match name.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "terminal" | "sys_os_shell" | "developer__shell" | "execute_code"
        | "exec_command" | "execute_command" | "background_process" | "write_stdin" => {
            ToolKind::Shell
        }
        "read"
        | "view"
        | "glob"
        | "grep"
        | "find"
        | "ls"
        | "read_file"
        | "search_files"
        | "ast_search"
        | "list_files"
        | "sys_os_read"
        | "developer__read_image"
        | "developer__tree" => ToolKind::Read,
        "write"
        | "edit"
        | "multiedit"
        | "notebookedit"
        | "apply_patch"
        | "move_file"
        | "write_file"
        | "sys_os_write"
        | "sys_os_edit"
        | "developer__write"
        | "developer__edit"
        | "developer__text_editor" => ToolKind::Write,
        "webfetch" | "web_fetch" => ToolKind::Fetch,
        "websearch" | "web_search" => ToolKind::Search,
        "task" | "agent" | "spawn_agent" | "sys_session_send" => ToolKind::Spawn,
        "todowrite" | "todoread" | "todo_write" | "update_plan" => ToolKind::Other,
        // The gateway's own tools, which other policies judge.
        "sys_add_policy" | "sys_policy_registry" | "sys_agent_start" => ToolKind::Other,
        // The host's own MCP tool, and the calls as which it judges an MCP client's other requests.
        "mcp__checkrein__shell" => ToolKind::Shell,
        "read_mcp_resource" => ToolKind::Fetch,
        "get_mcp_prompt" | "subscribe_mcp_resource" | "complete_mcp_argument" => ToolKind::Other,
        _ => return None,
    })
}
