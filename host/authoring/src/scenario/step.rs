//! One event of a scenario, and what is expected of it.

use std::time::Duration;

use checkrein_api::DecisionResponse;
use checkrein_model::{Decision, Scope, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::offline::{Line, parse_time};

const WORKSPACE: &str = "/work";

/// An event, written as `shell`, `tool`, `result`, `changes`, `request` or in full, and its answer.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    shell: Option<Value>,
    tool: Option<String>,
    arguments: Option<Value>,
    result: Option<Value>,
    /// Changed files, each as in a `file_change`. A relative path is in the workspace.
    changes: Option<Vec<Map<String, Value>>>,
    request: Option<Value>,
    event: Option<Map<String, Value>>,
    #[serde(default)]
    context: Map<String, Value>,
    session: Option<Value>,
    parent: Option<Value>,
    policies: Option<Value>,
    at: Option<String>,
    /// Seconds that pass before it.
    #[schemars(range(min = 0, max = 1_000_000_000))]
    wait: Option<f64>,
    approve: Option<bool>,
    #[schemars(with = "String", required, extend("enum" = ["ALLOW", "ASK", "DENY"]))]
    expect: Option<Decision>,
    /// Words that the reason holds. Only with them may a policy fail.
    reason: Option<String>,
    /// Words that it must not hold.
    lacks: Option<String>,
    data: Option<Value>,
    /// Exactly these.
    effects: Option<Vec<Effect>>,
    /// The model that an `llm_request` ends up with.
    model: Option<String>,
    #[serde(default)]
    state: Map<String, Value>,
    #[serde(default)]
    tree_state: Map<String, Value>,
    #[serde(default)]
    user_state: Map<String, Value>,
    #[serde(default)]
    team_state: Map<String, Value>,
    #[serde(default)]
    server_state: Map<String, Value>,
}

#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
enum Effect {
    Reminders,
    AnotherTurn,
    Stop,
    Permit,
}

/// One way in which an answer is not as expected.
pub struct Difference {
    /// The part of the answer.
    pub what: String,
    /// What the scenario says.
    pub expected: String,
    /// What came.
    pub actual: String,
}

impl Difference {
    /// None if the two are equal.
    pub fn between(what: &str, expected: &Value, actual: &Value) -> Option<Self> {
        let shown = |value: &Value| match value.to_string() {
            short if short.len() <= 60 => short,
            _ => format!("{value:#}"),
        };
        (expected != actual).then(|| Self::new(what, shown(expected), shown(actual)))
    }

    /// A difference between two texts.
    pub fn new(what: &str, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self { what: what.into(), expected: expected.into(), actual: actual.into() }
    }
}

impl Step {
    /// A step that expects nothing, to time a policy with.
    pub fn sample(event: &Value) -> Self {
        Self { event: event.as_object().cloned(), ..Self::default() }
    }

    /// Why it cannot be played, if it cannot.
    pub fn flaw(&self) -> Option<String> {
        let is_call = self.shell.is_some() || self.tool.is_some() || self.result.is_some();
        let forms =
            [is_call || self.changes.is_some(), self.request.is_some(), self.event.is_some()];
        if forms.into_iter().filter(|given| *given).count() != 1 {
            return Some("a step is one event. Give `shell` or `tool` (either may have a `result` or `changes`), `changes`, `request` or `event`.".into());
        }
        if self.arguments.is_some() && (self.shell.is_some() || !is_call) {
            return Some(
                "`arguments` belongs to a `tool`. Remove it, or name one in place of the rest."
                    .into(),
            );
        }
        self.line(Timestamp::UNIX_EPOCH).err()
    }

    /// Its event, given the time of the step before.
    pub fn line(&self, before: Timestamp) -> Result<Line, String> {
        let at = self.at.as_deref().map_or(Ok(before), |at| parse_time("at", at))?;
        let at = at.checked_add(Duration::from_secs_f64(self.wait.unwrap_or(0.0)));
        let at = at.map_err(|_| "`wait` leads past the year 9999. Shorten it.")?;
        let arguments =
            self.shell.as_ref().map(|it| json!({"command": it})).or(self.arguments.clone());
        let call = json!({"name": self.tool.as_deref().unwrap_or("Bash"), "arguments": arguments});
        let mut event = match (&self.event, &self.request, &self.result) {
            (Some(event), ..) => event.clone().into(),
            (_, Some(request), _) => json!({"type": "request", "data": request}),
            _ if self.changes.is_some() => {
                let call = (self.shell.is_some() || self.tool.is_some()).then_some(call);
                json!({"type": "file_change", "data": {"changes": self.changes}, "request_data": call})
            }
            (.., Some(result)) => {
                json!({"type": "tool_result", "data": {"result": result}, "request_data": call})
            }
            _ => json!({"type": "tool_call", "data": call}),
        };
        let mut context = Map::from_iter([("workspace".into(), WORKSPACE.into())]);
        context.extend(
            event["context"]
                .as_object()
                .into_iter()
                .flatten()
                .chain(&self.context)
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        let workspace = context["workspace"].as_str();
        let changes = event
            .pointer_mut("/data/changes")
            .and_then(Value::as_array_mut)
            .filter(|_| self.changes.is_some());
        for (key, value) in changes.into_iter().flatten().filter_map(Value::as_object_mut).flatten()
        {
            if let ("path" | "from", Value::String(path)) = (key.as_str(), value) {
                *path = checkrein_shell::normalise(path, workspace);
            }
        }
        event["context"] = context.into();
        let Self { session, parent, policies, approve, .. } = self;
        Line::read(
            &json!({"event": event, "session": session, "parent": parent, "policies": policies, "at": at, "approve": approve}),
        )
    }

    /// The stored values that it expects, where null means none.
    pub fn states(&self) -> impl Iterator<Item = (&'static str, Scope, &String, &Value)> {
        let scopes = [
            ("state", Scope::Session, &self.state),
            ("tree_state", Scope::Tree, &self.tree_state),
            ("user_state", Scope::User, &self.user_state),
            ("team_state", Scope::Team, &self.team_state),
            ("server_state", Scope::Server, &self.server_state),
        ];
        scopes.into_iter().flat_map(|(name, scope, values)| {
            values.iter().map(move |(key, value)| (name, scope, key, value))
        })
    }

    /// How the answer to an event with the data `sent` differs from what is expected.
    pub fn differences(&self, sent: &Value, answer: &DecisionResponse) -> Vec<Difference> {
        let (reason, mut all) = (answer.reason.as_deref().unwrap_or_default(), Vec::new());
        let said = if reason.is_empty() { "no reason" } else { reason };
        let decided = [answer.decision.name(), reason].join(": ");
        if let Some(expected) = self.expect.filter(|expected| *expected != answer.decision) {
            all.push(Difference::new("decision", expected.name(), decided.trim_end_matches(": ")));
        } else if let Some(words) = self.reason.as_ref().filter(|words| !reason.contains(*words)) {
            all.push(Difference::new("reason", format!("… {words} …"), said));
        } else if self.expect.is_some()
            && self.reason.is_none()
            && reason.contains(checkrein_engine::FAILURE_PREFIX)
        {
            all.push(Difference::new("reason", "the policy's own", said));
        }
        if let Some(words) = self.lacks.as_ref().filter(|words| reason.contains(*words)) {
            all.push(Difference::new("reason", format!("without {words:?}"), said));
        }
        let data = answer.data.as_ref().map(|data| json!(data));
        let data = data.as_ref().unwrap_or(sent);
        all.extend(self.data.iter().filter_map(|it| Difference::between("data", it, data)));
        all.extend(
            self.model
                .iter()
                .filter_map(|it| Difference::between("model", &json!(it), &data["model"])),
        );
        if let Some(mut expected) = self.effects.clone() {
            let had = [
                (Effect::Reminders, !answer.reminders.is_empty()),
                (Effect::AnotherTurn, answer.another_turn.is_some()),
                (Effect::Stop, answer.stop.is_some()),
                (Effect::Permit, answer.permit),
            ];
            let had: Vec<_> =
                had.into_iter().filter_map(|(effect, has)| has.then_some(effect)).collect();
            expected.sort();
            all.extend(Difference::between("effects", &json!(expected), &json!(had)));
        }
        all
    }
}
