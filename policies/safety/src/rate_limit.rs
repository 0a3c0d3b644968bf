use checkrein_sdk::prelude::*;

/// Denies a tool call when `limit` of them were made in the last `window_seconds`.
///
/// The window slides: a call stops counting exactly `window_seconds` after it was made. The denial
/// says how many seconds remain until the next call can pass.
///
/// With `tools` or `kinds`, only the calls that match either list are counted and limited, and they
/// share one allowance. For separate allowances, add the policy more than once. A call that this
/// policy denies does not count, nor does one whose question is refused. One that a later policy
/// denies does.
///
/// ```yaml
/// limit: 30
/// window_seconds: 60
/// kinds: [fetch, search]
/// per: user
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RateLimit {
    /// How many calls may be made within one window, from 1 to 10,000.
    #[schemars(range(min = 1, max = 10_000))]
    limit: usize,
    /// The length of the window, in seconds.
    #[schemars(range(min = 1, max = u32::MAX))]
    window_seconds: u32,
    /// The tools to limit, by exact name. A name that ends in `*` matches every tool that starts
    /// so, as in `mcp__github__*`.
    #[schemars(length(min = 1))]
    tools: Option<Vec<String>>,
    /// The kinds of tool to limit.
    #[schemars(length(min = 1))]
    kinds: Option<Vec<ToolKind>>,
    /// Who has the allowance: each `session`, child sessions too, or each `user` over all the
    /// sessions that this entry governs.
    #[serde(default)]
    per: Per,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Per {
    #[default]
    Session,
    User,
}

impl Policy for RateLimit {
    const NAME: &str = "safety.rate_limit";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["tools"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        // A provider's tool is only offered, and is offered again with every request.
        if call.provider_side() || !self.covers(&call) {
            return Ok(Verdict::Abstain);
        }
        let (scope, holder) = match self.per {
            Per::Session => (Scope::Session, "session"),
            Per::User => (Scope::User, "user"),
        };
        let state = State::<Vec<i64>>::new(scope, "calls");
        let (now, window) = (context::now(), i64::from(self.window_seconds) * 1000);
        let mut calls = state.get()?;
        // After the clock is put back, calls from its future count as made now, and so for one window more.
        if calls.last().is_some_and(|made| *made > now) {
            calls.iter_mut().for_each(|made| *made = now.min(*made));
            state.set(&calls)?;
        }
        calls.retain(|made| made + window > now);

        // There can be more than `limit` if the limit was lowered.
        if let Some(blocking) = calls.iter().rev().nth(self.limit.saturating_sub(1)) {
            let wait = (blocking + window - now).unsigned_abs().div_ceil(1000);
            return Ok(Verdict::deny(format!(
                "This {holder} has reached its rate limit of {} in {} s for such calls. \
                 Retry in {wait} s.",
                self.limit, self.window_seconds
            )));
        }
        calls.push(now);
        state.set(&calls)?;
        Ok(Verdict::Abstain)
    }
}

impl RateLimit {
    fn covers(&self, call: &Call) -> bool {
        let name = call.name();
        let names_it = |tool: &String| match tool.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => *tool == name,
        };
        (self.tools.is_none() && self.kinds.is_none())
            || self.tools.iter().flatten().any(names_it)
            || self.kinds.iter().flatten().any(|kind| call.kind() == *kind)
    }
}
