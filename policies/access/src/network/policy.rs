use checkrein_sdk::prelude::*;

use super::mention::mentioned_by;
use super::{Host, HostPattern, contacted_in};
use crate::lists::{Lists, Match, Otherwise, Subject};

/// Allows, asks about or denies network hosts by list.
///
/// It judges the URLs of tools, `network` events, and the hosts that shell commands name: those of
/// curl, wget, git, ssh, scp, rsync, nc and their like, with their proxies and jump hosts, and any
/// URL that another program is given. The strictest answer for any host holds: `deny` beats `ask`,
/// which beats `allow`. Another policy's ALLOW never skips this one.
///
/// - A pattern is a name, an IP address, `*` for every host, or `*.example.com` for every name
///   under that domain but not the domain itself. Ports are not compared.
/// - Letter case, a trailing dot, a user name (`https://good.example@evil.example`) and other spellings of
///   an IP address make no difference.
/// - `ask` and `deny` also match any argument shaped like a host, as in `psql -h db.example.com` or
///   `docker pull example.com/app`, unless the program is plainly local, such as `echo`, `grep` or
///   `cat`. Such a word may as well be a file's name, so `*` and `otherwise` do not apply to it.
/// - ALLOW is only given to a fetch tool or a `network` event. A shell call never gets it, since a
///   host says nothing about the rest of the line.
/// - It asks about a host that cannot be known: `curl "$URL"`, `curl -K FILE`, or a name with
///   backslashes, escapes or letters outside ASCII.
///
/// Names are not resolved. A redirect, a git remote given by name, and a host that a program picks
/// by itself are seen only as `network` events.
///
/// ```yaml
/// allow: [example.com, "*.example.com"]
/// deny: [paste.example.com]
/// otherwise: ask
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hosts {
    /// Hosts that are allowed.
    allow: Vec<HostPattern>,
    /// Hosts that a person must approve.
    ask: Vec<HostPattern>,
    /// Hosts that are refused.
    deny: Vec<HostPattern>,
    /// The answer for a host that no list covers.
    otherwise: Otherwise,
}

impl Hosts {
    fn lists(&self) -> Lists<'_, HostPattern> {
        let Self { allow, ask, deny, otherwise } = self;
        let advice = "Use a permitted host, named in full, or leave this step to the user.";
        Lists { allow, ask, deny, otherwise: *otherwise, advice }
    }
}

impl Policy for Hosts {
    const NAME: &str = "access.hosts";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::Network];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["allow", "ask", "deny"];
    const ALWAYS: bool = true;

    fn check(&self) -> Result<()> {
        self.lists().check(HostPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if let Some((name, _)) = event.destination() {
            return Ok(self.lists().judge(&[Target::Contacted(Host::of_name(&name))], None, true));
        }
        let call = event.require_tool_call()?;
        let hosts = contacted_in(&call);
        let whole = call.kind() == ToolKind::Fetch && hosts.len() == call.urls().len();
        let mut targets: Vec<Target> = hosts.into_iter().map(Target::Contacted).collect();
        targets.extend(call.commands().iter().flat_map(mentioned_by).map(Target::Mentioned));
        Ok(self.lists().judge(&targets, Some(&call), whole))
    }
}

enum Target {
    Contacted(Host),
    /// A word that may be no host at all.
    Mentioned(Host),
}

impl Subject for Target {
    type Pattern = HostPattern;

    fn describe(&self) -> String {
        let (Self::Contacted(host) | Self::Mentioned(host)) = self;
        match host {
            Host::Named(name) => format!("Contacting `{name}`"),
            Host::Unknown => "Contacting a host that cannot be known".into(),
        }
    }

    fn scope(&self) -> Option<String> {
        match self {
            Self::Contacted(Host::Named(name)) => Some(format!("every connection to `{name}`")),
            _ => None,
        }
    }

    fn named_by(&self, list: &[HostPattern]) -> Match {
        match self {
            Self::Mentioned(host) => Match::when(list.iter().any(|entry| entry.singles_out(host))),
            Self::Contacted(host) if host.is_in(list) => Match::Yes,
            Self::Contacted(Host::Unknown) if !list.is_empty() => Match::Maybe,
            Self::Contacted(_) => Match::No,
        }
    }

    fn covered_by(&self, list: &[HostPattern]) -> Match {
        match self {
            // Only a shell call has these, and it is never allowed as a whole.
            Self::Mentioned(_) => Match::Yes,
            Self::Contacted(host) if host.is_in(list) => Match::Yes,
            Self::Contacted(Host::Unknown) => Match::Maybe,
            Self::Contacted(_) => Match::No,
        }
    }
}
