//! What is said of a record, under the names of OpenTelemetry's conventions where they have one.

use checkrein_model::{Phase, prefix};
use checkrein_store::{AuditRecord, RecordKind};
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};

/// Longer text is cut, so that no one record can be too large for a collector.
const MAX_CHARS: usize = 64 << 10;
/// What a change is to. Its other keys may hold a person's words or a policy's parameters.
const CHANGE_KEYS: [&str; 12] = [
    "id",
    "name",
    "user",
    "role",
    "handler",
    "status",
    "for_session",
    "always",
    "ran",
    "action_digest",
    "share",
    "of",
];

#[derive(Default)]
pub struct Attributes(pub Vec<KeyValue>);

pub fn text(text: &str) -> AnyValue {
    AnyValue { value: Some(Value::StringValue(prefix(text, MAX_CHARS).into())) }
}

impl Attributes {
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.0.push(KeyValue {
            key: key.into(),
            value: Some(AnyValue { value: Some(value) }),
            ..KeyValue::default()
        });
        self
    }

    /// Text that is absent or empty is left out.
    pub fn text<'a>(self, key: &str, value: impl Into<Option<&'a str>>) -> Self {
        match value.into().filter(|it| !it.is_empty()).and_then(|it| text(it).value) {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    pub fn count(self, key: &str, count: u64) -> Self {
        self.with(key, Value::IntValue(count.try_into().unwrap_or(i64::MAX)))
    }

    /// Whose session something happened in.
    pub fn of_session(session: &str, user: &str, team: Option<&str>, agent: Option<&str>) -> Self {
        Self::default()
            .text("gen_ai.conversation.id", session)
            .text("gen_ai.agent.name", agent)
            .text("user.name", user)
            .text("checkrein.team", team)
    }

    /// Only `with_content` does it have the event, and the reason, which may quote that.
    pub fn of_record(record: &AuditRecord, with_content: bool) -> Self {
        let AuditRecord {
            session,
            user,
            team,
            agent,
            phase,
            event,
            digest,
            decision,
            policy,
            reason,
            ..
        } = record;
        let mut all = Self::of_session(session, user, team.as_deref(), agent.as_deref())
            .text("checkrein.phase", phase.name())
            .text("checkrein.digest", digest.as_str())
            .text("checkrein.decision", decision.name())
            .text("checkrein.policy", policy.as_deref())
            .with("checkrein.approved", Value::BoolValue(record.approved));
        let data = |key| event.node().at(&["data", key]);
        let mut copy = |name: &str, key| {
            let value = data(key)
                .filter(|it| it.raw() != "null")
                .map(|it| it.string().unwrap_or(it.raw().into()));
            all = std::mem::take(&mut all).text(name, value.as_deref());
        };
        match phase {
            RecordKind::Event(Phase::ToolCall) => {
                copy("gen_ai.tool.name", "name");
                with_content.then(|| copy("gen_ai.tool.call.arguments", "arguments"));
            }
            RecordKind::Event(Phase::LlmRequest | Phase::LlmResponse) => {
                copy("gen_ai.request.model", "model")
            }
            RecordKind::Event(_) => {}
            RecordKind::Change => CHANGE_KEYS
                .into_iter()
                .for_each(|key| copy(&format!("checkrein.change.{key}"), key)),
        }
        match with_content {
            true => all
                .text("checkrein.reason", reason.as_deref())
                .text("checkrein.event", event.as_str()),
            false => all,
        }
    }
}
