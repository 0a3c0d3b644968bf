//! What git and `gh` commands do on GitHub, and the commands that could hide one.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use super::operation::Operation;
use super::repo::Repo;
use crate::gh::{Effect, Gh};
use crate::git::Git;
use crate::script::{foreign_code, mentions};
use crate::verdict::unsure;

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh"];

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
    })
}

pub fn of_gh(gh: &Gh) -> Option<Operation> {
    let effect = Some(gh.effect()).filter(|effect| *effect != Effect::Nothing)?;
    // An address among the operands overrides `--repo`, so both must be allowed.
    let mut repos = addresses(&gh.rest.operands);
    repos.extend(gh.repo().and_then(|repo| Repo::named(&repo.text)));
    let (branches, unknown): (Vec<&Word>, _) =
        gh.rest.values(&["-B", "--base"]).partition(|base| base.known);
    Some(Operation {
        writes: effect != Effect::Read,
        deletes: effect == Effect::Delete,
        repos,
        branches: branches.into_iter().map(|base| base.text.clone()).collect(),
        unsure: !unknown.is_empty() || any_unknown(&gh.rest.operands),
        ..Operation::default()
    })
}

/// The question about a script file or foreign code, which may run git unseen.
pub fn ask_about_hidden(call: &Call, command: &Command) -> Option<Verdict> {
    let name = command.name();
    let hides = match foreign_code(call, command) {
        Some(code) => mentions(&code, &["git", "gh"]),
        None => SHELLS.contains(&name.as_str()) && runs_a_file(&command.args()),
    };
    hides.then(|| unsure(&format!("whether {name} runs git or gh here")))
}

fn runs_a_file(shell_args: &[Word]) -> bool {
    let split = Options::leading(shell_args, &["-o", "-O"]);
    !split.has(&["-c", "-s"]) && !split.operands.is_empty()
}

fn addresses(words: &[Word]) -> Vec<Repo> {
    words.iter().filter_map(|word| Repo::at(&word.text)).collect()
}

fn any_unknown(words: &[Word]) -> bool {
    words.iter().any(|word| !word.known)
}
