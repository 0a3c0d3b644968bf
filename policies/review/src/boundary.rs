//! What an agent may do with no review.

use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use serde_json::Value;

/// What lies in these is never described to a model.
const PROTECTED: &[&str] = &[
    ".aws",
    ".azure",
    ".claude",
    ".codex",
    ".docker",
    ".dsh",
    ".gemini",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pi",
    ".ssh",
];

const SAMPLES: &[&str] = &["example", "sample", "template", "dist", "defaults", "schema"];

/// The standing permissions.
#[derive(Deserialize, Serialize)]
pub struct Boundary {
    /// Whether a sandbox holds whatever a command or a tool does.
    pub sandboxed: bool,
    pub read_paths: Vec<String>,
    pub write_paths: Vec<String>,
}

/// Where a call stands.
#[derive(PartialEq)]
pub enum Position {
    Within,
    Beyond,
    /// It names a place that holds secrets or an agent's settings.
    Protected,
}

impl Boundary {
    /// From the `sandbox` argument of an `agent_start`.
    pub fn of(sandbox: &Value) -> Self {
        let paths = |key: &str| {
            let entries = sandbox[key].as_array().into_iter().flatten();
            entries.filter_map(Value::as_str).map(context::path).collect()
        };
        Self { sandboxed: true, read_paths: paths("read_paths"), write_paths: paths("write_paths") }
    }

    /// For a session that Checkrein did not start.
    pub fn assumed(sandboxed: bool, writable: bool) -> Self {
        let write_paths = context::workspace().filter(|_| writable).into_iter().collect();
        Self { sandboxed, read_paths: Vec::new(), write_paths }
    }

    pub fn place(&self, call: &Call) -> Position {
        let paths = call.paths();
        if paths.iter().chain(&call.roots()).any(|path| is_protected(path)) {
            return Position::Protected;
        }
        let workspace = context::workspace();
        // A sandbox has a `/tmp` of its own, and shows the system's programs and libraries.
        let is_own = |folders: &[&str], path: &String| {
            let is_projects = workspace.as_ref().is_some_and(|root| holds(root, path));
            self.sandboxed && !is_projects && folders.iter().any(|folder| holds(folder, path))
        };
        let can_read = |path: &String| {
            let mut roots = workspace.iter().chain(&self.read_paths).chain(&self.write_paths);
            roots.any(|root| holds(root, path)) || is_own(&["/tmp", "/usr", "/lib", "/bin"], path)
        };
        let can_write = |path: &String| {
            let is_gits = path.split('/').any(|part| part == ".git");
            !is_gits && self.write_paths.iter().any(|root| holds(root, path))
                || is_own(&["/tmp"], path)
        };
        let is_within = match call.kind() {
            _ if call.asks_for_rights() || !call.urls().is_empty() => false,
            ToolKind::Read => paths.iter().all(can_read) && !has_outward_glob(call),
            ToolKind::Write if paths.is_empty() => self.sandboxed && !self.write_paths.is_empty(),
            ToolKind::Write => paths.iter().all(can_write),
            ToolKind::Shell | ToolKind::Other => self.sandboxed && paths.iter().all(can_read),
            // A sub-agent's own calls are judged.
            ToolKind::Spawn => true,
            ToolKind::Fetch | ToolKind::Search => false,
        };
        let mut words = call
            .commands()
            .into_iter()
            .flat_map(|it| [it.args(), it.reads(), it.writes()].concat());
        match () {
            () if is_within => Position::Within,
            () if words.any(|word| is_protected(&word.text)) => Position::Protected,
            () => Position::Beyond,
        }
    }
}

fn holds(root: &str, path: &str) -> bool {
    under(path, root).is_some()
}

/// A tool that lists files by a pattern goes wherever the pattern leads.
fn has_outward_glob(call: &Call) -> bool {
    let arguments: Value = call.arguments_as().unwrap_or_default();
    let pattern =
        arguments["pattern"].as_str().filter(|_| call.name().eq_ignore_ascii_case("glob"));
    let is_inside = |glob| context::workspace().is_some_and(|it| holds(&it, &context::path(glob)));
    pattern.is_some_and(|glob| !is_inside(glob))
}

/// The workspace's own place does not count: it may well lie in such a folder.
fn is_protected(path: &str) -> bool {
    let inside = context::workspace().and_then(|workspace| under(path, &workspace));
    // A project keeps its instructions in `.claude`, and a home its login.
    let is_outside = inside.is_none();
    inside.unwrap_or(path).split('/').any(|name| {
        let is_sample = name.rsplit_once('.').is_some_and(|(_, end)| SAMPLES.contains(&end));
        PROTECTED.contains(&name) && (is_outside || name != ".claude")
            || name.starts_with(".env") && !is_sample
    })
}
