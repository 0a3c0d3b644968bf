//! An example policy. It is not built in: a configuration loads it through `policy_modules`.

use checkrein_sdk::prelude::*;

/// Keeps the agent from changing the listed files, with its file tools or through any program.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProtectedFiles {
    /// File names, without their folder.
    names: Vec<String>,
}

impl Policy for ProtectedFiles {
    const NAME: &str = "example.protected_files";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::FileChange];
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let mut paths = Vec::new();
        if event.phase() == Phase::ToolCall {
            let call = event.require_tool_call()?;
            paths.extend(call.paths().into_iter().filter(|_| call.kind() == ToolKind::Write));
        }
        for file in event.changes()? {
            if let Some(path) = file.paths().find(|path| self.protected_name(path).is_some()) {
                // Only the files that are refused are put back.
                file.refuse();
                paths.push(path.into());
            }
        }
        Ok(match paths.iter().find_map(|path| self.protected_name(path)) {
            Some(name) => Verdict::deny(format!("{name} is protected. Change another file.")),
            None => Verdict::Abstain,
        })
    }
}

impl ProtectedFiles {
    fn protected_name(&self, path: &str) -> Option<&String> {
        self.names.iter().find(|name| path.rsplit('/').next() == Some(name))
    }
}

export_policies!(ProtectedFiles);
