//! Signs that a call can carry data out of the sandbox.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};

use super::names::has_word;
use crate::command::is_one_of;
use crate::network::{Host, HostPattern, contacted_by};

/// Commands that send to a place which the line need not name.
const PUBLISHERS: &[&str] = &[
    "aws s3 {cp,mv,sync}",
    "gcloud storage {cp,mv,rsync}",
    "gh * {create,comment,edit,review,upload}",
    "gh api --{field,raw-field,input}",
    "gh api -F",
    "gh api -f",
    "gsutil {cp,mv,rsync}",
    "rclone {copy*,move*,sync}",
    "python* -m twine upload",
    "twine upload",
    "yarn npm publish",
    "{docker,podman} --push",
    "{docker,podman} {image,manifest,compose} push",
    "{git,docker,podman,gem} push",
    "{mail,mailx,mutt,sendmail}",
    "{npm,pnpm,yarn,cargo,poetry,uv} publish",
];

/// Programs that open a channel of their own to a host.
const CHANNELS: &[&str] = &[
    "ftp", "http", "https", "nc", "ncat", "netcat", "rsync", "scp", "sftp", "socat", "ssh",
    "telnet", "xh",
];

/// How the long options of curl and wget start that give a request a body.
const BODY_OPTIONS: &[&str] = &["--body", "--data", "--form", "--json", "--post", "--upload"];

const SENDING_VERBS: &[&str] = &[
    "comment", "create", "forward", "post", "publish", "push", "reply", "send", "share", "upload",
];

/// How much a call can carry out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outflow {
    None,
    /// It only retrieves something, though the address itself reaches the other side.
    Request,
    /// It has a body, a query string or a channel of its own.
    Data,
}

impl Outflow {
    /// What a call can carry to anywhere but this machine and the `trusted` hosts.
    pub fn of(call: &Call, trusted: &[HostPattern]) -> Self {
        let by_kind = match call.kind() {
            ToolKind::Search => Self::Request,
            ToolKind::Fetch if call.urls().is_empty() => Self::Request,
            ToolKind::Shell | ToolKind::Fetch | ToolKind::Spawn => Self::None,
            // A tool such as `upload_file` is taken for a file tool, since it has a path.
            ToolKind::Read | ToolKind::Write if !call.name().contains("__") => {
                if has_word(&call.name(), &["send", "upload"]) { Self::Data } else { Self::None }
            }
            _ if is_local_task(&call.name()) => Self::None,
            _ if has_word(&call.name(), SENDING_VERBS) => Self::Data,
            _ => Self::None,
        };
        let urls = call.urls().into_iter();
        let urls =
            urls.filter(|url| Host::of_url(url).is_some_and(|host| is_outside(&host, trusted)));
        let by_url = urls.map(|url| if url.contains('?') { Self::Data } else { Self::Request });
        let by_command = call.commands().into_iter().map(|command| Self::by(&command, trusted));
        by_url.chain(by_command).fold(by_kind, Self::max)
    }

    fn by(command: &Command, trusted: &[HostPattern]) -> Self {
        let hosts = contacted_by(command);
        if hosts.is_empty() {
            return if is_one_of(PUBLISHERS, command) { Self::Data } else { Self::None };
        }
        if !hosts.iter().any(|host| is_outside(host, trusted)) {
            return Self::None;
        }
        let (name, args) = (command.name(), command.args());
        let options = Options::parse(&args, &["-o", "-H", "-X"]);
        let is_body = |option: &str| BODY_OPTIONS.iter().any(|start| option.starts_with(start));
        let carries = CHANNELS.contains(&&*name)
            || name == "curl" && options.has(&["-d", "-F", "-T"])
            || options.options.iter().any(|(option, _)| is_body(option))
            || args.iter().any(|arg| !arg.known || arg.text.contains('?'))
            || command.writes().iter().any(|path| path.text.starts_with("/dev/"))
            || is_one_of(PUBLISHERS, command);
        if carries { Self::Data } else { Self::Request }
    }
}

/// Whether a host is neither this machine nor trusted.
pub fn is_outside(host: &Host, trusted: &[HostPattern]) -> bool {
    !host.is_loopback() && !host.is_in(trusted)
}

/// An agent's own to-do tools, such as `TaskCreate`, send nothing.
fn is_local_task(tool: &str) -> bool {
    !tool.contains("__") && has_word(tool, &["task", "todo"])
}
