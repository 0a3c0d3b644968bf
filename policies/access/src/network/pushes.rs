use checkrein_command_line::git::{Git, Push};
use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use checkrein_sdk::{OutgoingRequest, RefChange, RefUpdate};
use fast_glob::glob_match;

/// A command accounts for a push only while it is among this many latest calls.
const RECENT_CALLS: usize = 8;
/// How far back equal commands are counted.
const COUNTED_CALLS: u32 = 1000;
const MAX_REMEMBERED: usize = 256;

/// Judges what a git push really does, whoever makes it: a command, a script or a hook.
///
/// It reads the refs that the proxy finds in a push to a host that has [a credential](network.md#credentials).
///
/// - A push to a `protected` branch or tag is denied.
/// - A push that a recent, allowed `git push` command accounts for passes, since that command has been judged. The
///   command must name the branch or none, and must force or delete if the push does. It accounts for one push.
/// - Any other push asks, and says which refs it overwrites or deletes.
///
/// ```yaml
/// protected: [main, release/*, refs/tags/v*]
/// deny_forced: true
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pushes {
    /// Globs of the branches, or of whole refs, that no push may change.
    protected: Vec<String>,
    /// Whether a push that overwrites or deletes a ref is always denied.
    deny_forced: bool,
}

/// For each command's digest, how many pushes it has accounted for.
const SPENT: State<Vec<(String, usize)>> = State::new(Scope::Session, "spent");

impl Policy for Pushes {
    const NAME: &str = "access.pushes";
    const PHASES: &[Phase] = &[Phase::HttpRequest];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["protected"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let OutgoingRequest { host, path, refs, .. } = event.data()?;
        if refs.is_empty() {
            return Ok(Verdict::Abstain);
        }
        let is_protected = |update: &&RefUpdate| {
            self.protected
                .iter()
                .any(|glob| glob_match(glob, &update.name) || glob_match(glob, short(&update.name)))
        };
        if let Some(update) = refs.iter().find(is_protected) {
            return Ok(Verdict::deny(format!(
                "`{}` is protected. Push to another branch, and open a pull request.",
                preview(short(&update.name))
            )));
        }
        let losses = Vec::from_iter(refs.iter().filter_map(loss)).join(", ");
        if self.deny_forced && !losses.is_empty() {
            return Ok(Verdict::deny(format!(
                "This push {losses}. Add commits to the branch instead, or leave this to the user."
            )));
        }
        if spend_a_command(&refs)? {
            return Ok(Verdict::Abstain);
        }
        let repository = format!("{host}{}", path.trim_end_matches("/git-receive-pack"));
        let names = Vec::from_iter(refs.iter().map(|update| format!("`{}`", short(&update.name))))
            .join(", ");
        Ok(Verdict::ask(match losses.is_empty() {
            true => {
                format!("A program is pushing {names} to {repository}, and no command showed that.")
            }
            false => format!("A push to {repository} {losses}, and no command showed that."),
        }))
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix("refs/heads/").unwrap_or(name)
}

fn loss(update: &RefUpdate) -> Option<String> {
    match update.change {
        RefChange::Force => Some(format!("may discard commits of `{}`", short(&update.name))),
        RefChange::Delete => Some(format!("deletes `{}`", short(&update.name))),
        RefChange::Create | RefChange::FastForward => None,
    }
}

fn accounts_for(push: &Push, update: &RefUpdate) -> bool {
    let is_named = |name: &String| {
        name == "HEAD"
            || name == "@"
            || glob_match(short(name), short(&update.name))
            || update.name.strip_prefix("refs/tags/") == Some(name)
    };
    let is_in_reach = push.branches.is_empty()
        || push.branches.iter().any(is_named)
        || push.unsure
        || push.tags && update.name.starts_with("refs/tags/");
    is_in_reach
        && match update.change {
            RefChange::Force => push.forces,
            RefChange::Delete => push.deletes,
            RefChange::Create | RefChange::FastForward => true,
        }
}

/// Finds an allowed command that accounts for the push, and has not yet accounted for as many as it makes.
fn spend_a_command(refs: &[RefUpdate]) -> Result<bool> {
    let calls = Vec::from_iter(
        context::recent_calls(COUNTED_CALLS)
            .into_iter()
            .filter(|(_, is_allowed)| *is_allowed)
            .map(|(call, _)| call),
    );
    let mut spent = SPENT.get()?;
    for call in calls.iter().rev().take(RECENT_CALLS) {
        let pushes =
            Vec::from_iter(call.commands().iter().filter_map(|command| Git::read(command)?.push()));
        if !pushes.iter().any(|push| refs.iter().all(|update| accounts_for(push, update))) {
            continue;
        }
        let (digest, scripts) = (call.digest(), call.scripts());
        let made = pushes.len()
            * calls.iter().filter(|it| it.scripts() == scripts && it.digest() == digest).count();
        let used = spent.iter().find(|(known, _)| *known == digest).map_or(0, |(_, used)| *used);
        if used < made {
            spent.retain(|(known, _)| *known != digest);
            spent.push((digest, used + 1));
            spent.drain(..spent.len().saturating_sub(MAX_REMEMBERED));
            return SPENT.set(&spent).map(|()| true);
        }
    }
    Ok(false)
}
