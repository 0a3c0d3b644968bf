use checkrein_sdk::prelude::*;

/// Asks before a connection to a host that the sandbox's settings do not list.
///
/// An approval for the session or the project covers that host: on ports 80 and 443, or else on the one port.
/// `agent.sandbox.network.unlisted: ask` attaches this policy, and is the default in an interactive run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnlistedHosts {}

#[derive(Deserialize)]
struct Connection {
    host: String,
    port: u16,
    #[serde(default)]
    listed: bool,
}

/// One command makes many connections, so a plain yes covers the next ones too.
const GRACE_MS: i64 = 60_000;

/// The destinations that were approved lately, each with when that ends.
const RECENT: State<Vec<(String, i64)>> = State::new(Scope::Tree, "recent");

impl Policy for UnlistedHosts {
    const NAME: &str = "access.unlisted_hosts";
    const PHASES: &[Phase] = &[Phase::Network];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Connection { host, port, listed } = event.data()?;
        if listed {
            return Ok(Verdict::Abstain);
        }
        let name = if matches!(port, 80 | 443) {
            format!("`{host}`")
        } else {
            format!("`{host}` on port {port}")
        };
        let (now, mut recent) = (context::now(), RECENT.get()?);
        recent.retain(|(_, until)| now < *until);
        if recent.iter().any(|(known, _)| *known == name) {
            return Ok(Verdict::Abstain);
        }
        let verdict = Verdict::ask_within(
            format!(
                "A program wants to reach {name}, which could be sent anything in the workspace. A yes holds for a minute."
            ),
            &format!("every connection to {name}"),
        );
        recent.push((name, now + GRACE_MS));
        RECENT.set(&recent)?;
        Ok(verdict)
    }
}
