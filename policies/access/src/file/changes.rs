use std::collections::HashSet;

use checkrein_detect::{Kind, find};
use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use checkrein_sdk::{ChangeKind, ChangedFile, path};

use super::{PathPattern, Reach, Touch, Workspace};
use crate::command::base_name;
use crate::lists::Match;

/// What editors, agents, git's hook managers and CI services run without being told to.
const SELF_RUNNING: [&str; 14] = [
    "**/.claude/{settings*.json,hooks}",
    "**/.{codex,gemini}/{config.toml,settings.json,hooks*}",
    "**/.cursor/{mcp.json,hooks*}",
    "**/.{opencode,kilo,kilocode,pi,omp}/{*.json,*.jsonc,plugin*,tool*,extensions,hooks}",
    "{opencode,kilo}.{json,jsonc}",
    ".{mcp.json,envrc,devcontainer*,checkrein*}",
    "**/.vscode/{tasks,settings,launch,mcp}.json",
    "**/.zed/{tasks,settings}.json",
    "**/.idea/{runConfigurations,startup.xml,watcherTasks.xml}",
    ".{husky,githooks,git-hooks,pre-commit-config.yaml}",
    "{lefthook,.lefthook}*",
    "**/.{github,gitea,forgejo}/{workflows,actions,hooks}",
    ".{gitlab-ci.yml,circleci,buildkite,travis.yml,drone.yml,woodpecker*}",
    "{Jenkinsfile,azure-pipelines.yml,bitbucket-pipelines.yml}",
];

/// Passwords are left out, since tests and examples are full of made-up ones.
const SECRETS: [Kind; 3] = [Kind::ApiKey, Kind::Token, Kind::PrivateKey];
const MAX_NAMED: usize = 5;

/// Asks about changes to files by their size and content, whatever program made them.
///
/// It judges a run's `file_change`, so what is refused is put back. It looks for:
///
/// - **Mass removal.** Files that git ignores do not count.
/// - **A new key, token or private key** in a file that git would commit. Text of over 1 MiB is
///   not read, and the reason never quotes the secret.
/// - **Files that run by themselves later,** outside the sandbox: agents' settings and plugins,
///   `.mcp.json`, `.envrc`, editors' tasks, dev containers, hook folders and CI workflows.
///   Removing one passes.
///
/// A change passes if a person approved a call that named its file, or if it only returns to an
/// earlier version, as in `git checkout` or the removal of the agent's own scratch files. Limits
/// hold for one event, which is usually one call.
///
/// ```yaml
/// max_removed: 5
/// max_file_kb: 2048
/// self_running: [deploy/hooks]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    /// The most files that may be removed at once.
    max_removed: usize,
    /// The most files that may change at once, those that git ignores aside.
    max_changed: Option<usize>,
    /// The largest file that git would commit, in KiB.
    max_file_kb: Option<u64>,
    /// Whether to look for secrets.
    secrets: bool,
    /// Whether the usual files that run by themselves count.
    usual_self_running: bool,
    /// More such files, as patterns of `access.paths`. One that starts with `!` is an exception, also to the usual ones.
    self_running: Vec<PathPattern>,
    /// Whether to deny, and not ask.
    deny: bool,
}

impl Default for Changes {
    fn default() -> Self {
        Self {
            max_removed: 20,
            max_changed: None,
            max_file_kb: None,
            secrets: true,
            usual_self_running: true,
            self_running: Vec::new(),
            deny: false,
        }
    }
}

impl Policy for Changes {
    const NAME: &str = "access.changes";
    const PHASES: &[Phase] = &[Phase::FileChange];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;
    const ALWAYS: bool = true;
    const LISTS: &[&str] = &["self_running"];

    fn check(&self) -> Result<()> {
        self.self_running.iter().try_for_each(PathPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let mut files = event.changes()?;
        files.retain(|it| !it.approved && !it.known);
        let those = |test: &dyn Fn(&ChangedFile) -> bool| {
            Vec::from_iter(files.iter().filter(|it| test(it)))
        };
        let (workspace, is_there) =
            (Workspace::current(), |it: &ChangedFile| it.kind != ChangeKind::Removed);
        let usual =
            SELF_RUNNING.into_iter().chain(["!**/.husky/_"]).filter(|_| self.usual_self_running);
        let self_running: Vec<&str> =
            usual.chain(self.self_running.iter().map(AsRef::as_ref)).collect();
        let runs_later = |it: &ChangedFile| {
            workspace.find(&self_running, &Touch::made(&it.path), Reach::Wide) == Match::Yes
                || self.usual_self_running
                    && it.kind == ChangeKind::Linked
                    && may_hold_any(&it.path)
        };
        let is_large =
            |it: &ChangedFile| self.max_file_kb.is_some_and(|limit| it.size.div_ceil(1024) > limit);
        let (removed, changed) =
            (those(&|it| !is_there(it) && !it.ignored), those(&|it| !it.ignored));
        let findings = [
            (format!("{} files were removed", removed.len()), self.max_removed, removed),
            (
                format!("{} files were changed", changed.len()),
                self.max_changed.unwrap_or(usize::MAX),
                changed,
            ),
            (
                "A large file would be committed".into(),
                0,
                those(&|it| is_there(it) && it.tracked && is_large(it)),
            ),
            (
                "A secret was written where git would commit it".into(),
                0,
                those(&|it| self.secrets && is_there(it) && it.tracked && has_new_secret(it)),
            ),
            (
                "This runs by itself later, outside the sandbox".into(),
                0,
                those(&|it| is_there(it) && runs_later(it)),
            ),
        ];
        let reasons = findings.into_iter().filter(|(_, limit, found)| found.len() > *limit).map(
            |(what, _, found)| {
                found.iter().for_each(|file| file.refuse());
                format!("{what}: {}.", names(&found))
            },
        );
        Ok(match Vec::from_iter(reasons).join(" ") {
            why if why.is_empty() => Verdict::Abstain,
            why if self.deny => Verdict::deny(format!("{why} Leave that to the user.")),
            why => Verdict::ask(why),
        })
    }
}

/// Whether a link of this name could stand for a folder of such files, which then lie under another path.
fn may_hold_any(path: &str) -> bool {
    let name = format!("{}/", base_name(path));
    SELF_RUNNING
        .iter()
        .filter_map(|it| it.strip_prefix("**/")?.split_inclusive('/').next())
        .any(|folder| fast_glob::glob_match(folder, &name))
}

fn has_new_secret(file: &ChangedFile) -> bool {
    let Some(after) = file.after().filter(|_| file.kind != ChangeKind::Renamed) else {
        return false;
    };
    let found = find(&after, &SECRETS);
    let before = if found.is_empty() { String::new() } else { file.before().unwrap_or_default() };
    let old: HashSet<_> = find(&before, &SECRETS).into_iter().map(|it| &before[it.span]).collect();
    found.into_iter().any(|it| !old.contains(&after[it.span]))
}

fn names(files: &[&ChangedFile]) -> String {
    let top = context::workspace().unwrap_or_default();
    let name = |it: &&ChangedFile| {
        format!("`{}`", preview(path::under(&it.path, &top).unwrap_or(&it.path)))
    };
    let more = (files.len() > MAX_NAMED).then(|| format!("and {} more", files.len() - MAX_NAMED));
    Vec::from_iter(files.iter().take(MAX_NAMED).map(name).chain(more)).join(", ")
}
