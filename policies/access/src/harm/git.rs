//! Git commands that rewrite a remote's history, or discard local work.

use checkrein_command_line::git::{Git, Push};
use checkrein_command_line::words::{is_among, unabbreviated};
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};
use checkrein_sdk::text::preview;

use super::Kind;
use super::removal::{MAX_NAMED_FILES, is_a_file, is_a_list};
use super::surroundings::Surroundings;

const MAIN_BRANCHES: &str = "develop main master production release stable trunk";
const LONG: [&str; 7] =
    ["--force", "--hard", "--delete", "--discard-changes", "--staged", "--worktree", "--dry-run"];

pub fn harms(command: &Command, around: &Surroundings) -> Vec<(Kind, Verdict)> {
    let Some(git) = Git::read(command) else { return Vec::new() };
    let history = git.push().and_then(|push| rewriting(&push)).or_else(|| git.ask_about_doubts());
    let work = loss(&git, command, around)
        .map(|it| Verdict::ask(format!("`git {}` would discard {it}.", git.subcommand)));
    [(Kind::History, history), (Kind::Work, work)]
        .into_iter()
        .filter_map(|(kind, it)| Some((kind, it?)))
        .collect()
}

fn rewriting(push: &Push) -> Option<Verdict> {
    let is_main =
        |branch: &String| is_among(branch.trim_start_matches("refs/heads/"), MAIN_BRANCHES);
    let deletes_too_much = push.deletes
        && (push.branches.iter().any(is_main)
            || push.branches.is_empty() && !push.tags && !push.unsure);
    Some(if push.forces && !push.has_lease {
        Verdict::deny(
            "A push that forces is not allowed, as it can destroy other people's commits. Use `--force-with-lease`, or push to a new branch.",
        )
    } else if deletes_too_much {
        Verdict::deny(
            "A push that deletes a main branch, or prunes, is not allowed. Leave that step to the user.",
        )
    } else if push.forces {
        Verdict::ask("This push replaces commits on the remote.")
    } else {
        push.deletes.then(|| Verdict::ask("This push deletes from the remote."))?
    })
}

/// What a command discards.
fn loss(git: &Git, command: &Command, around: &Surroundings) -> Option<String> {
    let valued: &[&str] = match git.subcommand.as_str() {
        "checkout" | "switch" => &["-b", "-B", "-c", "-C", "--orphan"],
        _ => &["-e", "--exclude", "-s", "--source"],
    };
    let split = Options::parse(&unabbreviated(&git.args, &LONG), valued);
    let (forces, action) =
        (split.has(&["-f", "--force"]), split.operands.first().map_or("", |it| &it.text));
    let in_paths = |paths: &[Word], what: &str| {
        let is_much = |path: &&Word| match path.known {
            true => !is_a_file(path) || paths.len() > MAX_NAMED_FILES,
            false => is_a_list(path, command, around),
        };
        let is_safe = |path: &Word| {
            let located = command.locate(path);
            git.folder.is_none()
                && !path.text.starts_with(':')
                && (around.is_disposable(path, command)
                    || located.known && around.is_contained(&located))
        };
        paths
            .iter()
            .filter(is_much)
            .find(|it| !is_safe(it))
            .map(|path| format!("{what} in `{}`", preview(&path.text)))
    };
    let all = Some("all uncommitted changes".to_owned());
    match (git.subcommand.as_str(), action) {
        _ if split.has(&["--help", "--dry-run", "-p", "--patch"]) => None,
        ("reset", _) if split.has(&["--hard"]) => all.map(|it| {
            if action.is_empty() || action == "HEAD" {
                it
            } else {
                it + ", and the commits that only this branch has"
            }
        }),
        ("checkout" | "switch" | "checkout-index", _)
            if forces || split.has(&["--discard-changes"]) =>
        {
            all
        }
        ("read-tree", _) if split.has(&["--reset"]) && split.has(&["-u"]) => all,
        ("submodule", "deinit" | "update") if forces => {
            Some("the uncommitted changes in submodules".into())
        }
        ("checkout", _) => {
            let after_dashes =
                git.args.iter().position(|it| it.text == "--").map(|at| &git.args[at + 1..]);
            // A lone word is a branch, unless no branch can have that name.
            let is_path = action.starts_with(['.', ':'])
                || action.ends_with('/')
                || action.contains('*')
                || action.contains("git diff")
                || action == "{}" && !command.wrappers().is_empty();
            in_paths(
                after_dashes.or(split.operands.get(usize::from(!is_path)..))?,
                "the uncommitted changes",
            )
            .filter(|_| !split.has(&["--ours", "--theirs"]))
        }
        ("restore", _) if !split.has(&["-S", "--staged"]) || split.has(&["-W", "--worktree"]) => {
            in_paths(&split.operands, "the uncommitted changes")
        }
        ("rm", _) if forces && !split.has(&["--cached"]) => {
            in_paths(&split.operands, "the uncommitted changes")
        }
        ("clean", _) if split.has(&["-n"]) || !forces => None,
        ("clean", "") => Some("all untracked files".into()),
        ("clean", _) => in_paths(&split.operands, "the untracked files"),
        ("stash", "drop") => Some("a stash".into()),
        ("stash", "clear") => Some("all stashes".into()),
        ("worktree", "remove") if forces => {
            in_paths(&split.operands[1..], "the uncommitted changes")
                .or_else(|| split.operands.get(1).filter(|it| !it.known || is_a_file(it)).and(all))
        }
        ("branch", _) if split.has(&["-D"]) || forces && split.has(&["-d", "--delete"]) => {
            Some("a branch, even if it is not merged".into())
        }
        ("update-ref", _) if split.has(&["-d"]) => {
            Some("a reference, even if it is not merged".into())
        }
        ("filter-branch" | "filter-repo", _) if !split.has(&["--analyze"]) => {
            Some("the present history".into())
        }
        ("reflog", "expire" | "delete") | ("prune", _) if !split.has(&["-n"]) => {
            Some("what lost commits could be recovered from".into())
        }
        ("gc", _) if split.values(&["--prune"]).any(|it| matches!(&*it.text, "now" | "all")) => {
            Some("what lost commits could be recovered from".into())
        }
        _ => None,
    }
}
