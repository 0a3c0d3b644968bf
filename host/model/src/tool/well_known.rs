//! What tools and their arguments are commonly called, for calls that no adapter has mapped.

use super::ToolKind;

pub const SCRIPT_KEYS: &[&str] = &["command", "cmd", "commands", "script", "shell_command", "argv"];

pub const PATH_KEYS: &[&str] = &[
    "path",
    "paths",
    "file_path",
    "filePath",
    "filepath",
    "filename",
    "notebook_path",
    "target_file",
];

pub const URL_KEYS: &[&str] = &["url", "urls", "uri"];

/// Beside a path, one of these means that the file is being changed.
pub const CONTENT_KEYS: &[&str] = &[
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
        | "list_files"
        | "sys_os_read"
        | "developer__read_image"
        | "developer__tree" => ToolKind::Read,
        "write"
        | "edit"
        | "multiedit"
        | "notebookedit"
        | "apply_patch"
        | "write_file"
        | "sys_os_write"
        | "sys_os_edit"
        | "developer__write"
        | "developer__edit"
        | "developer__text_editor" => ToolKind::Write,
        "webfetch" | "web_fetch" => ToolKind::Fetch,
        "websearch" | "web_search" => ToolKind::Search,
        "task" | "agent" | "spawn_agent" | "sys_session_send" => ToolKind::Spawn,
        _ => return None,
    })
}

/// The arguments that hold a shell tool's text, where they are not the usual ones.
pub const OTHER_SCRIPT_KEYS: &[&str] = &["code", "chars"];

/// The lines of an `apply_patch` text that name a file.
pub const PATCH_HEADERS: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
