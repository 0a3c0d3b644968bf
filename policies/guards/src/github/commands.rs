//! What git and `gh` commands do on GitHub.

use checkrein_sdk::shell::{Options, Word};

use super::api;
use super::operation::Operation;
use super::repo::Repo;
use crate::gh::{Effect, Gh};
use checkrein_command_line::git::Git;

pub fn of_git(git: &Git) -> Option<Operation> {
    if git.fetches() {
        let operands = Options::parse(&git.args, &[]).operands;
        return Some(Operation {
            repos: addresses(&operands),
            unsure: any_unknown(&operands),
            ..Operation::default()
        });
    }
    let push = git.push()?;
    Some(Operation {
        writes: true,
        forces: push.forces,
        deletes: push.deletes,
        pushes_tags: push.tags,
        repos: addresses(push.remote.as_slice()),
        branches: push.branches,
        needs_branch: true,
        unsure: push.unsure,
        ..Operation::default()
    })
}

pub fn of_gh(gh: &Gh) -> Option<Operation> {
    let effect = Some(gh.effect()).filter(|effect| *effect != Effect::Nothing)?;
    let operands = &gh.rest.operands;
    let mut operation = Operation {
        writes: effect != Effect::Read,
        deletes: effect == Effect::Delete,
        unsure: any_unknown(operands),
        ..Operation::default()
    };
    // An operand overrides `--repo`, so both must be allowed.
    operation.repos = addresses(operands);
    add_repos(&mut operation, gh.repo().into_iter().chain(gh.repo_operand()));
    add_branches(&mut operation, gh.rest.values(&["-B", "--base"]));
    // A second operand means that the first may be the value of an option that is not listed.
    operation.unsure |= operation.writes && gh.repo_operand().is_some() && operands.len() > 1;
    match (gh.group.as_str(), gh.action.as_str()) {
        ("api", _) if operation.writes => api::add_targets(&mut operation, &gh.rest),
        ("pr", "close" | "merge") => operation.hides_branch = operation.deletes,
        ("pr", "update-branch") => operation.hides_branch = true,
        ("issue", "transfer") => {
            let source = operands.first().and_then(|issue| Repo::at(&issue.text));
            operation.hides_repo |= source.is_none() && gh.repo().is_none();
            add_repos(&mut operation, operands.iter().skip(1));
        }
        ("issue", "develop") if !gh.is_on(&["-l", "--list"]) => {
            // Its `--base` is only where the new branch starts.
            operation.branches.clear();
            operation.needs_branch = true;
            operation.hides_repo |= operation.repos.is_empty();
            add_repos(&mut operation, gh.rest.values(&["--branch-repo"]));
            add_branches(&mut operation, gh.rest.values(&["-n", "--name"]));
        }
        // With no operand, it changes the local clone.
        ("repo", "sync") if !operands.is_empty() => {
            operation.forces = gh.is_on(&["--force"]);
            operation.needs_branch = true;
            add_branches(&mut operation, gh.rest.values(&["-b", "--branch"]));
        }
        _ => {}
    }
    Some(operation)
}

fn add_repos<'a>(operation: &mut Operation, names: impl Iterator<Item = &'a Word>) {
    for name in names {
        match Repo::named(&name.text) {
            Some(repo) => operation.repos.push(repo),
            None => operation.hides_repo = true,
        }
    }
}

fn add_branches<'a>(operation: &mut Operation, names: impl Iterator<Item = &'a Word>) {
    for name in names {
        if name.known {
            operation.branches.push(name.text.clone());
        } else {
            operation.unsure = true;
        }
    }
}

fn addresses(words: &[Word]) -> Vec<Repo> {
    words.iter().filter_map(|word| Repo::at(&word.text)).collect()
}

fn any_unknown(words: &[Word]) -> bool {
    words.iter().any(|word| !word.known)
}
