//! What disturbs the machine's other work. A sandbox has its own processes, and can do none of it.

use checkrein_command_line::words::is_among;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};

use super::listed::{heading, invocations, words_of};
use super::surroundings::Surroundings;
use crate::command::base_name;
use crate::file::variables;

pub fn harm(command: &Command, around: &Surroundings) -> Option<Verdict> {
    let (name, args) = (command.name(), command.args());
    let split = |valued| Options::parse(&args, valued);
    let is_given = |options: &str| args.iter().any(|it| is_among(&it.text, options));
    let privileged = command
        .wrappers()
        .into_iter()
        .chain([name.clone()])
        .find(|it| is_among(base_name(it), "doas pkexec su sudo"));
    let what = match name.as_str() {
        _ if let Some(wrapper) = privileged => {
            let action =
                if base_name(&wrapper) == name { String::new() } else { format!(" {name}") };
            format!("Running `{}{action}` takes another user's privileges.", base_name(&wrapper))
        }
        "pkill" | "killall" | "killall5"
            if !is_given("-0 -P --parent -F --pidfile -l -V --help --version") =>
        {
            format!("`{name}` ends every process of that name, also the user's own.")
        }
        "kill" if is_given("-0 -l") => return None,
        "kill" if args.len() > 1 && args.last().is_some_and(|it| it.text == "-1") => {
            "`kill -1` ends all of the user's processes.".into()
        }
        "kill" if is_found_by_name(command, around) => {
            "This ends every process of that name, also the user's own.".into()
        }
        "crontab" if !split(&["-u"]).has(&["-l", "-T", "-V"]) => {
            "This `crontab` command replaces or removes the user's scheduled jobs.".into()
        }
        "docker" | "podman"
            if is_given("kill rm stop")
                && args.iter().any(|it| !it.known)
                && lists_all_containers(around) =>
        {
            "This stops or removes every container, also the user's own.".into()
        }
        _ if heading((&name, &args)) == Some("machine")
            || name == "ssh" && prunes_elsewhere(command) =>
        {
            format!("This `{name}` command ends or removes the user's other work.")
        }
        _ => return None,
    };
    (!around.is_sandboxed()).then(|| Verdict::ask(what))
}

fn prunes_elsewhere(ssh: &Command) -> bool {
    invocations(&words_of(ssh))
        .any(|it| is_among(it.0, "docker podman") && heading(it) == Some("machine"))
}

fn is_found_by_name(kill: &Command, around: &Surroundings) -> bool {
    let searches = |text: &str| {
        (text.contains("pgrep")
            || text.contains("pidof")
            || text.contains("ps ") && text.contains('|'))
            && !text.contains("-P ")
    };
    let is_piped = || kill.wrappers().iter().any(|it| it == "xargs") || around.runs(&["read"]);
    kill.args().iter().filter(|it| !it.known).any(|arg| {
        searches(&arg.text)
            || variables(&arg.text)
                .any(|name| around.values_of(name).any(|value| searches(&value.text)))
            || is_piped() && around.runs(&["pgrep", "pidof", "ps"]) && !around.runs(&["lsof"])
    })
}

fn lists_all_containers(around: &Surroundings) -> bool {
    around.commands.iter().any(|it| {
        let split = Options::parse(&it.args(), &[]);
        is_among(&it.name(), "docker podman")
            && match &Vec::from_iter(split.operands.iter().map(|it| &*it.text))[..] {
                ["ps", ..] => true,
                ["container", action, ..] => is_among(action, "list ls ps"),
                _ => false,
            }
            && split.has(&["-q", "--quiet"])
            && !split.has(&["-f", "--filter"])
    })
}
