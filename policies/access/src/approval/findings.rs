//! What there is to be wary of in a call.

use checkrein_sdk::prelude::*;

use crate::command::{base_name, is_one_of};
use crate::file::{Operation, Reach, SECRET_FILES, Touch, Workspace};
use crate::lists::Match;
use crate::risk::{Outflow, is_destructive, reads_credentials, touches_production};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Severity {
    None,
    Low,
    Medium,
    /// No rule that allows it is enough.
    Guarded,
    Forbidden,
}

const SYSTEM_FOLDERS: &[&str] =
    &["", "~", "/bin", "/boot", "/etc", "/home", "/lib", "/root", "/sbin", "/usr", "/var"];
const DISKS: &[&str] = &["/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,mapper}*"];
const WIPERS: &[&str] = &["{mkfs*,wipefs}", "dd of=/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk}*"];
const PRIVILEGED: &[&str] = &["sudo", "doas", "su", "pkexec"];
const GITHUB: &[&str] =
    &["gh * delete", "gh api --method=delete", "gh api -X=delete", "gh pr merge"];

const SETTINGS: &[&str] = &[
    "~/.{bashrc,bash_profile,zshrc,zprofile,profile,*_history}",
    "~/.{claude,claude.json,codex,copilot,dsh,pi,omp}",
];
const SECRETS: &[&str] = &[SECRET_FILES];

const INSTALLERS: &[&str] = &[
    "{npm,pnpm,yarn,bun} {install,i,add,ci}",
    "{npx,pipx,uvx}",
    "{pip,pip3,cargo,go,gem,brew,apt,apt-get} install",
    "python* -m pip install",
    "uv {add,sync,pip}",
    "git {clone,fetch,pull}",
];

/// The gravest finding, as the rest of a sentence that begins with "This".
pub fn gravest(call: &Call) -> (Severity, &'static str) {
    let (workspace, touches, commands) =
        (Workspace::current(), Touch::all_in(call), call.commands());
    let runs = |list: &[&str]| commands.iter().any(|command| is_one_of(list, command));
    let names =
        |list: &[&str], touch: &Touch| workspace.find(list, touch, Reach::Wide) == Match::Yes;
    let is_outside = |touch: &Touch| {
        let is_inside = workspace.find(&[".", "/tmp"], touch, Reach::Narrow) == Match::Yes;
        touch.certain && !(touch.path.known && is_inside)
    };
    let is_systems =
        |touch: &Touch| workspace.find(&["/{usr,bin,lib}"], touch, Reach::Narrow) == Match::Yes;
    let changes = |test: &dyn Fn(&Touch) -> bool| touches.iter().any(|it| it.changes() && test(it));
    let is_privileged = |name: &str| PRIVILEGED.contains(&base_name(name));
    let mut programs = commands.iter().flat_map(|it| it.wrappers().into_iter().chain([it.name()]));
    let outflow = Outflow::of(call, &[]);

    let forbidden = [
        (runs(WIPERS) || changes(&|it| names(DISKS, it)), "would wipe a disk"),
        (touches.iter().any(removes_system), "would remove a system folder"),
        (call.scripts().iter().any(|script| is_fork_bomb(script)), "is a fork bomb"),
    ];
    let guarded = [
        (call.asks_for_rights(), "asks for rights beyond the sandbox"),
        (reads_credentials(call) || changes(&|it| names(SECRETS, it)), "touches credentials"),
        (programs.any(|name| is_privileged(&name)), "takes another user's privileges"),
        (touches.iter().any(|it| names(SETTINGS, it)), "touches a shell's or an agent's own files"),
        (runs(GITHUB), "changes GitHub for good"),
    ];
    let medium = [
        (is_destructive(call), "destroys something"),
        (touches_production(call), "touches production"),
        (outflow == Outflow::Data, "sends data out"),
        (changes(&is_outside), "may write outside the workspace"),
        (!call.unknowns().is_empty(), "runs something that cannot be read in advance"),
    ];
    let low = [
        (outflow == Outflow::Request, "uses the network"),
        (runs(INSTALLERS), "fetches code"),
        (
            runs(&["{rm,chmod,chown,kill,pkill,killall}"]),
            "removes a file, or changes rights or processes",
        ),
        (
            touches.iter().any(|it| it.path.known && is_outside(it) && !is_systems(it)),
            "reads outside the workspace",
        ),
        (call.name().contains("__"), "uses another program's tool"),
    ];
    let ranks = [
        (Severity::Forbidden, &forbidden[..]),
        (Severity::Guarded, &guarded),
        (Severity::Medium, &medium),
        (Severity::Low, &low),
    ];
    let found = ranks.into_iter().find_map(|(severity, findings)| {
        findings.iter().find(|(holds, _)| *holds).map(|(_, what)| (severity, *what))
    });
    found.unwrap_or((Severity::None, "needs approval in strict mode"))
}

fn removes_system(touch: &Touch) -> bool {
    let folder = touch.path.text.trim_end_matches(['*', '/']);
    touch.operation == Operation::RemoveTree
        && touch.path.known
        && touch.path.text.starts_with(['/', '~'])
        && SYSTEM_FOLDERS.contains(&folder)
}

/// A function that pipes itself into itself.
fn is_fork_bomb(script: &str) -> bool {
    let squeezed: String = script.split_whitespace().collect();
    squeezed.match_indices("(){").any(|(at, opening)| {
        let (before, body) = (&squeezed[..at], &squeezed[at + opening.len()..]);
        let (name, rest) = body.split_once('|').unwrap_or_default();
        !name.is_empty() && before.ends_with(name) && rest.starts_with(&format!("{name}&"))
    })
}
