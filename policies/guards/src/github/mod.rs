//! `github.github_policy`.

mod api;
mod commands;
mod hidden;
mod mcp;
mod operation;
mod repo;

use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use mcp::Tool;
use operation::{Operation, branch_name};
use repo::Repo;

use crate::gh::Gh;
use crate::verdict::{prefaced, strictest};
use crate::{script, wildcard};
use checkrein_command_line::git::Git;

/// Limits which GitHub repositories and branches the agent reads and writes, through MCP tools,
/// `git` and `gh`.
///
/// - A write must name a repository in `write_repos` and, if `write_branches` is given, only
///   branches that it lists. Force pushes, deletions and pushes of tags are denied unless they are
///   switched on. `git push --mirror` is all three. `gh api -X DELETE` and `--delete-branch` are
///   deletions, and `gh repo sync owner/name --force` is a force push.
/// - `gh api` is read for the branch, tag and `force` in its endpoint and fields, when it writes
///   refs, branches, contents, merges or pull requests. `gh issue transfer` writes to both
///   repositories. Merging a pull request is not held to `write_branches`, as its base is not seen.
/// - Where the repository or branch cannot be told, an MCP call is denied and a command asks. The
///   name of a remote, such as `origin`, is never looked up, so a push to it asks.
/// - A GitHub MCP tool whose name does not show whether it reads or writes is denied. A link to a
///   repository in any of a tool's arguments counts as naming it.
/// - Shell text that cannot be known asks. So does a script file given to a shell
///   (`bash build.sh`), and text for Python, Perl, Ruby, Node, PHP, awk or make that mentions `git`
///   or `gh`.
/// - Abbreviated options and aliases set with `git -c` are followed. Aliases in configuration files
///   are not seen, nor are other clients such as `curl`.
///
/// ```yaml
/// write_repos: [acme/web]
/// write_branches: [dev, "feature/*"]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GithubPolicy {
    /// Whether every repository may be read.
    read_all: bool,
    /// The repositories that may be read when `read_all` is false, as `owner/name` or addresses.
    /// Those of `write_repos` are not included.
    read_repos: Option<Vec<String>>,
    /// The repositories that may be written, as `owner/name` or addresses.
    write_repos: Option<Vec<String>>,
    /// The branches that may be written; any, if there are none. `*` stands for any characters,
    /// slashes too, and `?` for one.
    write_branches: Option<Vec<String>>,
    /// Whether branches, files, releases and the like may be deleted.
    allow_destructive: bool,
    /// Whether pushing tags is denied.
    deny_tag_push: bool,
    /// Whether force pushes are denied.
    deny_force_push: bool,
    /// How the names of the GitHub MCP server's tools begin.
    mcp_tool_prefixes: Option<Vec<String>>,
    /// The exact names of the tools whose commands are read. By default, every shell tool.
    shell_tools: Option<Vec<String>>,
    /// Words to put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for GithubPolicy {
    fn default() -> Self {
        Self {
            read_all: true,
            read_repos: None,
            write_repos: None,
            write_branches: None,
            allow_destructive: false,
            deny_tag_push: true,
            deny_force_push: true,
            mcp_tool_prefixes: Some(usual_prefixes()),
            shell_tools: None,
            deny_reason: None,
        }
    }
}

fn usual_prefixes() -> Vec<String> {
    vec!["mcp__github__".into(), "github__".into()]
}

impl Policy for GithubPolicy {
    const NAME: &str = "github.github_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] =
        &["read_repos", "write_repos", "write_branches", "mcp_tool_prefixes", "shell_tools"];
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        for (parameter, names) in
            [("read_repos", &self.read_repos), ("write_repos", &self.write_repos)]
        {
            if let Some(name) = names.iter().flatten().find(|name| Repo::named(name).is_none()) {
                return Err(format!("{parameter} holds {name:?}, which is neither owner/name nor an address on github.com").into());
            }
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let mut findings = Vec::from_iter(self.judge_tool(&call)?);
        if script::is_read(&call, self.shell_tools.as_deref()) {
            for command in call.commands() {
                let operation = if let Some(git) = Git::read(&command) {
                    findings.extend(git.ask_about_doubts());
                    commands::of_git(&git)
                } else if let Some(gh) = Gh::read(&command) {
                    findings.extend(gh.ask_about_doubts());
                    commands::of_gh(&gh)
                } else {
                    findings.extend(hidden::ask_about(&call, &command));
                    None
                };
                findings
                    .extend(operation.and_then(|operation| self.judge(&operation, Verdict::Ask)));
            }
            findings.extend(script::ask_about_unread(&call));
        }
        Ok(prefaced(strictest(findings), self.deny_reason.as_deref()))
    }
}

impl GithubPolicy {
    fn judge_tool(&self, call: &Call) -> Result<Option<Verdict>> {
        let name = call.name();
        Ok(match mcp::tool(&name, &self.mcp_tool_prefixes.clone().unwrap_or_else(usual_prefixes)) {
            Tool::Unrelated => None,
            Tool::Unclear => Some(Verdict::deny(format!(
                "It is not known whether the GitHub tool {name} reads or writes. Use another GitHub tool, or gh."
            ))),
            Tool::Known(mut operation) => {
                mcp::add_targets(&mut operation, &call.arguments_as()?);
                self.judge(&operation, Verdict::Deny)
            }
        })
    }

    /// `if_unknown` makes the verdict on an operation whose target cannot be told.
    fn judge(&self, operation: &Operation, if_unknown: fn(String) -> Verdict) -> Option<Verdict> {
        if !operation.writes && self.read_all {
            return None;
        }
        if let Some(reason) = self.forbidden_kind(operation) {
            return Some(Verdict::deny(reason));
        }
        let (verb, listed) = if operation.writes {
            ("write to", &self.write_repos)
        } else {
            ("read", &self.read_repos)
        };
        let allowed: Vec<Repo> =
            listed.iter().flatten().filter_map(|name| Repo::named(name)).collect();
        let advice =
            choices("repositories", &allowed.iter().map(Repo::to_string).collect::<Vec<_>>());
        if let Some(repo) = operation.repos.iter().find(|repo| !allowed.contains(repo)) {
            return Some(Verdict::deny(format!("You may not {verb} {repo}. {advice}")));
        }
        let branch_objection = self.judge_branches(operation, if_unknown);
        if operation.repos.is_empty() || operation.hides_repo {
            let besides = match branch_objection {
                Some(Verdict::Deny(reason)) => format!(" {reason}"),
                _ => String::new(),
            };
            return Some(if_unknown(format!(
                "It cannot be told which repository this would {verb}; name it in full. {advice}{besides}"
            )));
        }
        let vague = || {
            if_unknown(
                "Part of this GitHub operation cannot be read. Write each argument out.".into(),
            )
        };
        branch_objection.or_else(|| operation.unsure.then(vague))
    }

    fn forbidden_kind(&self, operation: &Operation) -> Option<&'static str> {
        if operation.forces && self.deny_force_push {
            Some("A force push is not allowed. Push new commits on top, or push to a new branch.")
        } else if operation.deletes && !self.allow_destructive {
            Some(
                "Deleting on GitHub is not allowed. Leave it in place, and tell the user what should go.",
            )
        } else if operation.pushes_tags && self.deny_tag_push {
            Some(
                "Pushing tags is not allowed. Push the branch alone, and leave the tag to the user.",
            )
        } else {
            None
        }
    }

    fn judge_branches(
        &self,
        operation: &Operation,
        if_unknown: fn(String) -> Verdict,
    ) -> Option<Verdict> {
        let patterns = self
            .write_branches
            .as_deref()
            .filter(|patterns| operation.writes && !patterns.is_empty())?;
        let advice = choices("branches", patterns);
        let allowed = |branch: &str| {
            patterns.iter().any(|pattern| wildcard::matches(branch_name(pattern), branch))
        };
        if let Some(branch) = operation
            .branches
            .iter()
            .map(|branch| branch_name(branch))
            .find(|branch| !allowed(branch))
        {
            return Some(Verdict::deny(format!(
                "You may not write to the branch {}. {advice}",
                preview(branch)
            )));
        }
        let unnamed = operation.needs_branch && operation.branches.is_empty();
        (unnamed || operation.hides_branch).then(|| {
            if_unknown(format!(
                "It cannot be told which branch this would write to; name it. {advice}"
            ))
        })
    }
}

fn choices(things: &str, allowed: &[String]) -> String {
    match allowed {
        [] => format!("No {things} are listed for that, so leave it to the user."),
        _ => format!("Use one of these {things}: {}.", allowed.join(", ")),
    }
}
