use checkrein_sdk::OutgoingRequest;
use checkrein_sdk::prelude::*;

use super::credentials::{holds_credentials, reads_any, reads_credentials};
use super::names::names_tool;
use super::outflow::{Outflow, is_outside};
use crate::file::PathPattern;
use crate::network::{Host, HostPattern, contacted_in};

/// Asks before data is sent out, once a session has read secret or untrusted content.
///
/// The mark is shared by a session and all its sub-agents, and never wears off. It is set when the
/// call is made, so `cat .env | curl -d @- …` asks too.
///
/// - **Secret** content is a usual credential file (`.env`, `*.pem`, `~/.ssh`, `~/.aws` and so on),
///   the environment, a secret store (`gh auth token`, `vault read`), or a tool result that holds a
///   private key or a well-known kind of token. After it, every contact with the outside asks,
///   since even an address or a search can carry a secret. Connections, and requests on
///   those that were already open, ask once for each host. A filtered environment, as in `env | grep PATH`, counts only if the filter names a
///   secret, the line also writes or sends, or the result holds such a key or token.
/// - **Untrusted** content is a web search, or anything retrieved from a host that is not trusted.
///   After it, plain downloads go on, and sending asks: a request with a body or a query string,
///   ssh, scp, `git push`, publishing a package, mail, and tools named for sending, posting,
///   creating or sharing. An `http_request` that sends asks once for each host.
///
/// After either, a command that cannot be known asks. This machine is always trusted. Place the
/// policy after those that deny, so that a read which they refuse leaves no mark.
///
/// ```yaml
/// secret_paths: [customers/**]
/// untrusted_tools: [read_email]
/// trusted_hosts: ["*.corp.example.com"]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Taint {
    /// Which kinds of content mark a session.
    #[schemars(length(min = 1))]
    sources: Vec<Source>,
    /// More files that are secret, as patterns of `access.paths`.
    secret_paths: Vec<PathPattern>,
    /// Tools whose results are secret. A name also matches after an MCP server's `__`.
    secret_tools: Vec<String>,
    /// Tools whose results are untrusted.
    untrusted_tools: Vec<String>,
    /// More tools that send data out.
    sending_tools: Vec<String>,
    /// Hosts that may be read from and sent to freely, as patterns of `access.hosts`.
    trusted_hosts: Vec<HostPattern>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Source {
    Secret,
    Untrusted,
}

impl Default for Taint {
    fn default() -> Self {
        Self {
            sources: vec![Source::Secret, Source::Untrusted],
            secret_paths: Vec::new(),
            secret_tools: Vec::new(),
            untrusted_tools: Vec::new(),
            sending_tools: Vec::new(),
            trusted_hosts: Vec::new(),
        }
    }
}

/// What the session tree has read.
#[derive(Clone, Copy, Default, Deserialize, Serialize, PartialEq)]
struct Marks {
    secret: bool,
    untrusted: bool,
}

const MARKS: State<Marks> = State::new(Scope::Tree, "marks");

/// The hosts of the `network` events that a person has approved, oldest first.
const APPROVED: State<Vec<String>> = State::new(Scope::Tree, "approved");
const MAX_APPROVED: usize = 256;

impl Policy for Taint {
    const NAME: &str = "access.taint";
    const PHASES: &[Phase] =
        &[Phase::ToolCall, Phase::ToolResult, Phase::Network, Phase::HttpRequest];
    const REUSABLE: bool = true;
    const LISTS: &[&str] =
        &["secret_paths", "secret_tools", "untrusted_tools", "sending_tools", "trusted_hosts"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.secret_paths.iter().try_for_each(PathPattern::check)?;
        self.trusted_hosts.iter().try_for_each(HostPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let before = MARKS.get()?;
        if let Some((name, _)) = event.destination() {
            let sends =
                event.phase() == Phase::HttpRequest && event.data::<OutgoingRequest>()?.sends;
            return self.connection(&name, before, sends);
        }
        let call = event.tool_call();
        let is_result = event.phase() == Phase::ToolResult;
        let shows_secret = || is_result && event.texts().iter().any(|text| holds_credentials(text));
        let reads = |source| call.as_ref().is_some_and(|call| self.reads(source, call));
        let watches = |source| self.sources.contains(&source);
        let after = Marks {
            secret: before.secret
                || watches(Source::Secret) && (reads(Source::Secret) || shows_secret()),
            untrusted: before.untrusted || watches(Source::Untrusted) && reads(Source::Untrusted),
        };
        if after != before {
            MARKS.set(&after)?;
        }
        // A call can send the secret that it reads, but cannot be steered by its own answer.
        let marks = Marks { secret: after.secret, untrusted: before.untrusted };
        Ok(match call {
            Some(call) if !is_result && marks != Marks::default() => self.sending(&call, marks),
            _ => Verdict::Abstain,
        })
    }
}

impl Taint {
    fn reads(&self, source: Source, call: &Call) -> bool {
        match source {
            Source::Secret => {
                is_listed(call, &self.secret_tools)
                    || reads_credentials(call)
                    || !self.secret_paths.is_empty() && reads_any(call, &self.secret_paths)
            }
            Source::Untrusted => {
                is_listed(call, &self.untrusted_tools)
                    || call.kind() == ToolKind::Search
                    || contacted_in(call).iter().any(|host| is_outside(host, &self.trusted_hosts))
            }
        }
    }

    fn sending(&self, call: &Call, marks: Marks) -> Verdict {
        let outflow = match is_listed(call, &self.sending_tools) {
            true => Outflow::Data,
            false => Outflow::of(call, &self.trusted_hosts),
        };
        if marks.secret && outflow != Outflow::None {
            question("secret", "this call")
        } else if outflow == Outflow::Data {
            question("untrusted", "this call")
        } else {
            call.ask_about_unknowns().unwrap_or(Verdict::Abstain)
        }
    }

    fn connection(&self, name: &str, marks: Marks, sends: bool) -> Result<Verdict> {
        let host = Host::of_name(name);
        let content = if marks.secret { "secret" } else { "untrusted" };
        if !(marks.secret || marks.untrusted && sends) || !is_outside(&host, &self.trusted_hosts) {
            return Ok(Verdict::Abstain);
        }
        let Host::Named(name) = host else { return Ok(question(content, "this connection")) };
        let mut approved = APPROVED.get()?;
        // A yes that was given before any secret had been read does not hold after.
        let entry = if marks.secret { name.clone() } else { format!("untrusted {name}") };
        if approved.contains(&entry) {
            return Ok(Verdict::Abstain);
        }
        let verdict = question(content, &format!("connections to `{name}`"));
        effects::approval_scope(&format!("every connection to `{name}`"));
        approved.drain(..(approved.len() + 1).saturating_sub(MAX_APPROVED));
        approved.push(entry);
        APPROVED.set(&approved)?;
        Ok(verdict)
    }
}

fn is_listed(call: &Call, tools: &[String]) -> bool {
    tools.iter().any(|name| names_tool(name, &call.name()))
}

fn question(content: &str, channel: &str) -> Verdict {
    Verdict::ask(format!(
        "This session has read {content} content, and {channel} could send data out."
    ))
}
