//! Git commands that rewrite a remote's history, or discard local work.

use checkrein_command_line::git::{Git, Push};
use checkrein_command_line::words::{is_among, unabbreviated};
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};
use checkrein_sdk::text::preview;

use super::Kind;
use super::listed::heading;
use super::removal::{MAX_NAMED_FILES, is_a_file, is_a_list};
use super::surroundings::Surroundings;

const MAIN_BRANCHES: &str = "develop main master production release stable trunk";
const LOSING_WORDS: &str = "-B -C -D -R -f --force --hard clear delete drop expire remove";
/// No branch is likely to have a name that starts like this.
const SOURCE_FOLDERS: &str = "app apps internal lib packages pkg src tests";
const LONG: [&str; 7] =
    ["--force", "--hard", "--delete", "--discard-changes", "--staged", "--worktree", "--dry-run"];

pub fn harms(command: &Command, around: &Surroundings) -> Vec<(Kind, Verdict)> {
    let Some(git) = Git::read(command) else {
        let name = command.name();
        let is_listed = heading((&name, &command.args())) == Some("work");
        let why = || Verdict::ask(format!("This `{name}` command would discard local work."));
        return Vec::from_iter(is_listed.then(|| (Kind::Work, why())));
    };
    let history = git.push().and_then(|push| rewriting(&push)).or_else(|| git.ask_about_doubts());
    let work = loss(&git, command, around)
        .map(|it| Verdict::ask(format!("`git {}` would discard {it}.", named(&git))));
    [(Kind::History, history), (Kind::Work, work)]
        .into_iter()
        .filter_map(|(kind, it)| Some((kind, it?)))
        .collect()
}

/// The subcommand, with the words after it that make it lose something.
fn named(git: &Git) -> String {
    let words = git.args.iter().map(|it| &*it.text).filter(|it| is_among(it, LOSING_WORDS));
    Vec::from_iter([&*git.subcommand].into_iter().chain(words.take(2))).join(" ")
}

fn rewriting(push: &Push) -> Option<Verdict> {
    let is_version = |name: &String| {
        let numbers = name.trim_start_matches('v').split('.');
        numbers.clone().count() == 3 && numbers.into_iter().all(|it| it.parse::<u32>().is_ok())
    };
    // A tag has no lease to push with.
    let moves_tags = !push.branches.is_empty()
        && push.branches.iter().all(is_version)
        && !(push.unsure || push.deletes || push.tags);
    let is_main =
        |branch: &String| is_among(branch.trim_start_matches("refs/heads/"), MAIN_BRANCHES);
    let deletes_too_much = push.deletes
        && (push.branches.iter().any(is_main)
            || push.branches.is_empty() && !push.tags && !push.unsure);
    Some(if push.is_dry_run {
        return None;
    } else if push.forces && !push.has_lease && !moves_tags {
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
        paths.iter().filter(is_much).find(|it| !is_safe(it)).map(|path| match &*path.text {
            "{}" => format!("{what} in the files that another command lists"),
            text => format!("{what} in `{}`", preview(text)),
        })
    };
    let all = Some("all uncommitted changes".to_owned());
    let moved_branch = Some("the commits that only that branch has".to_owned());
    let has_diff =
        || around.commands.iter().filter_map(Git::read).any(|it| it.subcommand == "diff");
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
        ("checkout" | "switch", _)
            if split.values(&["-B", "-C"]).any(|it| is_among(&it.text, MAIN_BRANCHES)) =>
        {
            moved_branch
        }
        ("branch", name)
            if forces && is_among(name, MAIN_BRANCHES) && !split.has(&["-d", "-m", "-M"]) =>
        {
            moved_branch
        }
        ("apply", "" | "-")
            if split.has(&["-R", "--reverse"])
                && !split.has(&["--check", "--cached"])
                && has_diff() =>
        {
            all
        }
        ("checkout", _) => {
            let after_dashes =
                git.args.iter().position(|it| it.text == "--").map(|at| &git.args[at + 1..]);
            // A lone word is a branch, unless no branch can have that name.
            let is_path = action.starts_with(['.', ':'])
                || action.ends_with('/')
                || action.split_once('/').is_some_and(|(top, _)| is_among(top, SOURCE_FOLDERS))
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
