use std::collections::BTreeMap;

use checkrein_sdk::prelude::*;

use super::credentials::reads_credentials;
use super::damage::{is_destructive, touches_production};
use super::labels::labels_in;
use super::names::names_tool;
use super::outflow::Outflow;

const LABEL_KEYS: [&str; 5] =
    ["label_classification", "classification", "sensitivity", "sensitivity_label", "dlp_label"];

type Points = BTreeMap<String, i64>;

/// Adds up the risk of what a session does, and holds risky calls for a person once the score
/// reaches a threshold.
///
/// The score never decays, and an approval does not reset it. Points come from two places.
///
/// **Built-in signals** are on when none of `tool_points`, `sensitive_labels`, `guarded_tools`,
/// `initial_scores_by_actor` and `label_keys` is given, or when `signals` is. A call earns 20 points
/// for each of these:
///
/// - `credentials`: reading `.env`, a key file, `~/.aws`, the environment or a secret store.
/// - `production`: naming `prod` or `production` in a host, or to a deployment tool, a database
///   client or an MCP tool.
/// - `destructive`: `rm -r` of anything but build output, a forced push, `git reset --hard`,
///   `kubectl delete`, `terraform destroy`, `DROP TABLE` and their like.
///
/// The call that would take the score to the threshold escalates. From then on so does each call
/// that shows a signal, sends data out or cannot be known, while ordinary work goes on. With
/// signals on, a session and its sub-agents share one score.
///
/// **Your own tables** work as in Omnigent, with a score for each session. A call earns the sum of
/// its `tool_points`, and a JSON result earns the highest of its `sensitive_labels`. Once the score
/// is at the threshold, `guarded_tools` escalate and earn nothing. A tool name also matches after
/// an MCP server's `__`.
///
/// ```yaml
/// threshold: 60
/// signals: {production: 30}
/// sensitive_labels: {confidential: 30}
/// guarded_tools: [send_email]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RiskScore {
    /// The score at which calls escalate.
    threshold: i64,
    /// Points for the built-in signals: `credentials`, `production` and `destructive`. Each is 20
    /// unless given, and 0 turns it off.
    signals: Option<Signals>,
    /// Points for each call of a tool, by its name.
    tool_points: Option<Points>,
    /// Points for a result that carries a label, in any letter case.
    sensitive_labels: Option<Points>,
    /// The score that a user starts with.
    initial_scores_by_actor: Option<Points>,
    /// Tools that escalate once the score is at the threshold.
    guarded_tools: Option<Vec<String>>,
    /// The keys that hold a result's labels, to a depth of 20. By default `label_classification`,
    /// `classification`, `sensitivity`, `sensitivity_label` and `dlp_label`.
    label_keys: Option<Vec<String>>,
    /// `ASK` or `DENY`, in any letter case.
    #[schemars(extend("x-choices" = ["ASK", "DENY"]))]
    escalate_action: String,
    /// Accepted for Omnigent's sake. Each attached policy keeps its own score, whatever this is.
    #[serde(rename = "state_key")]
    _state_key: Option<String>,
    /// Text that opens the reason.
    reason: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(inline)]
struct Signals {
    /// Points for reading credentials.
    credentials: u32,
    /// Points for touching production.
    production: u32,
    /// Points for a destructive command.
    destructive: u32,
}

impl Default for Signals {
    fn default() -> Self {
        Self { credentials: 20, production: 20, destructive: 20 }
    }
}

impl Default for RiskScore {
    fn default() -> Self {
        Self {
            threshold: 50,
            signals: None,
            tool_points: None,
            sensitive_labels: None,
            initial_scores_by_actor: None,
            guarded_tools: None,
            label_keys: None,
            escalate_action: "ASK".into(),
            _state_key: None,
            reason: None,
        }
    }
}

impl Policy for RiskScore {
    const NAME: &str = "risk_score.risk_score_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::ToolResult];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["guarded_tools", "label_keys"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        if !self.denies() && !self.escalate_action.eq_ignore_ascii_case("ask") {
            return Err("escalate_action must be ASK or DENY".into());
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let scope = if self.signals().is_some() { Scope::Tree } else { Scope::Session };
        let stored = State::<i64>::new(scope, "score");
        let (verdict, points) = if event.phase() == Phase::ToolResult {
            (Verdict::Abstain, self.label_points(event))
        } else {
            let score = stored.get()?.saturating_add(self.start());
            let call = event.require_tool_call()?;
            let (verdict, points) = self.judge(&call, score);
            // A provider's tool is only offered, and is offered again with every request.
            (verdict, if call.provider_side() { 0 } else { points })
        };
        if points > 0 && !matches!(verdict, Verdict::Deny(_)) {
            let earned = stored.get()?.saturating_add(points);
            stored.set(&earned)?;
            effects::gauge(
                "risk score",
                earned.saturating_add(self.start()) as f64,
                Some(self.threshold as f64),
            );
        }
        Ok(verdict)
    }
}

impl RiskScore {
    fn signals(&self) -> Option<Signals> {
        let tables = [&self.tool_points, &self.sensitive_labels, &self.initial_scores_by_actor];
        let has_own = tables.iter().any(|table| table.is_some())
            || self.guarded_tools.is_some()
            || self.label_keys.is_some();
        self.signals.or_else(|| (!has_own).then(Signals::default))
    }

    fn start(&self) -> i64 {
        self.initial_scores_by_actor
            .as_ref()
            .and_then(|all| all.get(&context::user()).copied())
            .unwrap_or(0)
    }

    fn denies(&self) -> bool {
        self.escalate_action.eq_ignore_ascii_case("deny")
    }

    /// The verdict on a call, and the points that it earns if it runs.
    fn judge(&self, call: &Call, score: i64) -> (Verdict, i64) {
        let tool = call.name();
        let at_threshold = score >= self.threshold;
        if at_threshold && self.guarded_tools.iter().flatten().any(|name| names_tool(name, &tool)) {
            return (self.escalate(&format!("uses the guarded tool `{tool}`")), 0);
        }
        let listed = self.tool_points.iter().flatten().filter(|(name, _)| names_tool(name, &tool));
        let points = listed.map(|(_, points)| *points).fold(0, i64::saturating_add).max(0);
        let Some(signals) = self.signals() else { return (Verdict::Abstain, points) };

        let shown = signals.shown_by(call);
        let points = shown.iter().map(|(_, points)| *points).fold(points, i64::saturating_add);
        let verdict = if !shown.is_empty() && score.saturating_add(points) >= self.threshold {
            self.escalate(&shown.iter().map(|(what, _)| *what).collect::<Vec<_>>().join(" and "))
        } else if at_threshold && Outflow::of(call, &[]) == Outflow::Data {
            self.escalate("sends data out")
        } else if at_threshold && !call.unknowns().is_empty() {
            self.escalate("runs something that cannot be known")
        } else {
            Verdict::Abstain
        };
        (verdict, points)
    }

    fn label_points(&self, event: &Event) -> i64 {
        let Some(table) = &self.sensitive_labels else { return 0 };
        let keys = self.label_keys.clone().unwrap_or_else(|| LABEL_KEYS.map(String::from).into());
        let labels: Vec<_> = event.texts().iter().flat_map(|text| labels_in(text, &keys)).collect();
        let found = table.iter().filter(|(label, _)| labels.contains(&label.trim().to_lowercase()));
        found.map(|(_, points)| *points).max().unwrap_or(0)
    }

    fn escalate(&self, what: &str) -> Verdict {
        let opening = self.reason.as_ref().map(|reason| format!("{reason} ")).unwrap_or_default();
        let reason = format!(
            "{opening}This call {what}, and the session's risk score reaches its threshold of {}.",
            self.threshold
        );
        match self.denies() {
            true => Verdict::deny(format!(
                "{reason} Go on with safer work, or leave this step to the user."
            )),
            false => Verdict::ask(reason),
        }
    }
}

impl Signals {
    /// What the call does that earns points, and how many.
    fn shown_by(self, call: &Call) -> Vec<(&'static str, i64)> {
        let signals = [
            ("reads credentials", self.credentials, reads_credentials as fn(&Call) -> bool),
            ("touches production", self.production, touches_production),
            ("is destructive", self.destructive, is_destructive),
        ];
        let shown = signals.into_iter().filter(|(_, points, shows)| *points > 0 && shows(call));
        shown.map(|(what, points, _)| (what, points.into())).collect()
    }
}
