//! The built-in agent's tools, as the model is told of them.

use checkrein_config::ShellSettings;
use serde_json::{Map, Value, json};

use super::rights::{BEYOND_SANDBOX, Rights};
use super::tools::DEFAULT_SECONDS;

/// A tool's name, description and parameter schema.
pub type Definition<'a> = (&'a str, &'a str, Value);

fn strings(names: &[&str]) -> Value {
    let properties: Map<String, Value> =
        names.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": names})
}

pub fn shell_parameters(shell: &ShellSettings, permits: bool) -> Value {
    let mut command = strings(&["command"]);
    let usual = format!("The default is {}.", shell.timeout_seconds.unwrap_or(DEFAULT_SECONDS));
    command["properties"]["timeout_seconds"] = json!({"type": "integer", "description": usual});
    for (name, schema) in Rights::parameters().into_iter().filter(|_| permits) {
        command["properties"][name] = schema;
    }
    command
}

pub fn definitions(
    shell: &ShellSettings,
    permits: bool,
    has_ast_grep: bool,
) -> Vec<Definition<'static>> {
    let mut tools = vec![
        (
            "shell",
            "Runs a shell command in the workspace. Nothing that it starts outlives it.",
            shell_parameters(shell, permits),
        ),
        ("read", "Reads a text file.", strings(&["path"])),
        ("write", "Creates or replaces a file.", strings(&["path", "content"])),
        (
            "edit",
            "Replaces old_string, which must occur exactly once in the file.",
            strings(&["path", "old_string", "new_string"]),
        ),
    ];
    tools.extend(has_ast_grep.then(|| {
        let description = "Finds code by its structure in a file or folder. In the pattern, $A stands for \
                           any one node and $$$ for any number, as in `foo($A, $$$)`.";
        ("ast_search", description, strings(&["pattern", "language", "path"]))
    }));
    for (.., schema) in tools.iter_mut().skip(1).filter(|_| permits) {
        let description = "True only if the sandbox does not give this path. It is reviewed first.";
        schema["properties"][BEYOND_SANDBOX] =
            json!({"type": "boolean", "description": description});
    }
    tools
}
