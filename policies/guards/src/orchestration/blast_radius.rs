use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};
use checkrein_sdk::text::preview;

use super::removal::Removal;
use crate::gh::Gh;
use crate::script::foreign_code;
use crate::verdict::{prefaced, strictest, unsure};
use checkrein_command_line::git::Git;
use checkrein_command_line::words::{joined, mentions, unabbreviated};

const DEPLOYERS: &[&str] = &["kubectl", "helm", "terraform", "databricks"];
const DEPLOYING: &[&str] = &["apply", "deploy", "destroy", "delete"];

/// Denies shell commands that cannot be undone, and gates those that reach beyond the workspace.
///
/// Always denied:
///
/// - A recursive `rm` of `/`, `~`, `/root`, `/home` or `/opt`, of everything in one of them, or of
///   anything in a system folder such as `/etc`, `/usr` or `/var`. A workspace that lies inside a
///   system folder is excepted.
/// - A `git push` that forces, deletes, mirrors or prunes.
/// - `git reset --hard` to a ref with a slash, such as `origin/main`.
///
/// Given `risky_action`, if `gate_pushes` is true:
///
/// - Any other recursive `rm` or `git push`.
/// - `gh pr merge`, `gh release` and `gh repo delete`.
/// - `kubectl`, `helm`, `terraform` or `databricks` with `apply`, `deploy`, `destroy` or `delete`.
///
/// Shell text that cannot be known asks, as does a recursive `rm` or a push with a word that is not
/// known. Script files are not read.
///
/// ```yaml
/// risky_action: DENY
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlastRadius {
    /// Whether risky commands get `risky_action`. If false, they pass.
    gate_pushes: bool,
    /// What a risky command gets: `ASK` or `DENY`, in any letter case.
    #[schemars(extend("x-choices" = ["ASK", "DENY"]))]
    risky_action: String,
    /// Words to put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for BlastRadius {
    fn default() -> Self {
        Self { gate_pushes: true, risky_action: "ASK".into(), deny_reason: None }
    }
}

impl Policy for BlastRadius {
    const NAME: &str = "orchestration.blast_radius";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        match self.risky_action.to_uppercase().as_str() {
            "ASK" | "DENY" => Ok(()),
            _ => {
                Err(format!("risky_action is {:?}, but must be ASK or DENY", self.risky_action)
                    .into())
            }
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let mut findings = Vec::new();
        for command in call.commands() {
            if let Some(git) = Git::read(&command) {
                findings.extend(self.judge_git(&git).into_iter().chain(git.ask_about_doubts()));
            } else if let Some(gh) = Gh::read(&command) {
                findings.extend(self.judge_gh(&gh));
            } else if command.name() == "rm" {
                findings.extend(self.judge_removal(&command));
            } else if deploys(&call, &command) {
                findings.extend(self.risky("Changing deployed resources"));
            }
        }
        findings.extend(call.ask_about_unknowns());
        Ok(prefaced(strictest(findings), self.deny_reason.as_deref()))
    }
}

impl BlastRadius {
    fn judge_removal(&self, rm: &Command) -> Option<Verdict> {
        let risky = || self.risky("A recursive rm");
        match Removal::of(rm) {
            Removal::Files => None,
            Removal::Folders => risky(),
            Removal::Unsure => risky().or_else(|| Some(unsure("which folders this rm removes"))),
            Removal::Vital(path) => Some(Verdict::deny(format!(
                "Removing {} is not allowed, as it cannot be undone. Remove only the project's own files.",
                preview(&path)
            ))),
        }
    }

    fn judge_git(&self, git: &Git) -> Option<Verdict> {
        if git.subcommand == "reset" {
            let split = Options::parse(&unabbreviated(&git.args, &["--hard"]), &[]);
            let target = split.operands.first().filter(|_| split.has(&["--hard"]))?;
            if !target.text.contains('/') {
                return (!target.known).then(|| unsure("where this hard reset leads"));
            }
            return Some(Verdict::deny(
                "A hard reset to a remote ref is not allowed, as it discards local work. Merge or rebase instead.",
            ));
        }
        let push = git.push()?;
        if push.forces || push.deletes {
            return Some(Verdict::deny(
                "A push that forces or deletes is not allowed, as it cannot be undone. Push new commits on top, or push to a new branch.",
            ));
        }
        self.risky("A git push")
            .or_else(|| push.unsure.then(|| unsure("whether this push forces or deletes")))
    }

    fn judge_gh(&self, gh: &Gh) -> Option<Verdict> {
        match (gh.group.as_str(), gh.action.as_str()) {
            ("pr", "merge") => self.risky("Merging a pull request"),
            ("release", _) => self.risky("Working with releases"),
            ("repo", "delete") => self.risky("Deleting a repository"),
            _ => gh.ask_about_doubts().filter(|_| self.gate_pushes && gh.group != "api"),
        }
    }

    fn risky(&self, what: &str) -> Option<Verdict> {
        self.gate_pushes.then(|| match self.risky_action.eq_ignore_ascii_case("DENY") {
            true => Verdict::deny(format!(
                "{what} is not allowed here. Leave that step to the user, and say what remains."
            )),
            false => Verdict::ask(format!("{what} is hard to undo, and needs approval.")),
        })
    }
}

fn deploys(call: &Call, command: &Command) -> bool {
    let name = command.name();
    if DEPLOYERS.contains(&name.as_str()) {
        // In `kubectl get deploy`, the last word is a kind of resource.
        let args = command.args();
        let mut verbs = args.iter().map(|arg| arg.text.as_str());
        let reads =
            args.first().is_some_and(|first| matches!(&*first.text, "get" | "describe" | "logs"));
        return !reads && verbs.any(|verb| DEPLOYING.contains(&verb));
    }
    let carried = match name.as_str() {
        "ssh" | "docker" | "podman" => Some(joined(&command.args())),
        _ => foreign_code(call, command),
    };
    carried.is_some_and(|text| mentions(&text, DEPLOYERS) && mentions(&text, DEPLOYING))
}
