//! Writes a decision in the agent's dialect.

use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::dialect::{AgentEvent, EventKind, Field, ReplyKind};
use crate::payload::{Payload, texts};
use crate::template::{fill, merge};

/// Begins each prompt that a gate gives, so that it is recognised if the agent submits it as the user's.
const GATE_PROMPT_PREFIX: &str = "[Checkrein]";

/// The server's final decision, or the hook's own refusal.
pub enum HookDecision {
    Allow {
        /// The action may go ahead only with this as the event's data.
        change: Option<Value>,
        reminders: Vec<String>,
        another_turn: Option<String>,
    },
    Deny(String),
    /// A denial of this and of all that follows.
    Stop(String),
}

impl HookDecision {
    pub const PLAIN_ALLOW: Self =
        Self::Allow { change: None, reminders: Vec::new(), another_turn: None };

    /// Why it refuses, if it does.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Allow { .. } => None,
            Self::Deny(reason) | Self::Stop(reason) => Some(reason),
        }
    }
}

/// Writes the replies to one payload.
pub struct Replier<'a> {
    pub event: AgentEvent<'a>,
    /// None if it could not be read.
    pub payload: Option<&'a Payload>,
}

impl Replier<'_> {
    /// The reply to a prompt, a call or a result. An error is a refusal that the dialect cannot express.
    pub fn to_action(&self, agent: &str, decision: HookDecision) -> Result<Option<Value>, String> {
        let refuse = |reason: &str| {
            self.reply(ReplyKind::Deny, &[("reason", reason.into())])
                .map(Some)
                .ok_or(reason.to_owned())
        };
        match decision {
            HookDecision::Allow { change, reminders, .. } => {
                let reply = match change.map(|data| self.changed(&data)) {
                    None => self.reply(ReplyKind::Allow, &[]),
                    Some(Some(reply)) => Some(reply),
                    Some(None) => {
                        return refuse(&format!(
                            "Denied by Checkrein: a policy changed this, and the hook cannot pass that change to {agent}. Use the gateway for that policy."
                        ));
                    }
                };
                let reminder = (!reminders.is_empty()).then(|| {
                    self.reply(ReplyKind::Reminder, &[("reminder", reminders.join("\n\n").into())])
                });
                Ok(merged(reply, reminder.flatten()))
            }
            HookDecision::Deny(reason) => refuse(&reason),
            HookDecision::Stop(reason) => Ok(merged(
                refuse(&reason)?,
                self.reply(ReplyKind::Stop, &[("reason", reason.into())]),
            )),
        }
    }

    /// Only a gate's prompt makes the agent go on. A refusal lets it stop, and is for the user.
    pub fn to_turn_end(&self, decision: HookDecision) -> Option<Value> {
        match decision {
            HookDecision::Allow { another_turn: Some(prompt), reminders, .. } => {
                let prompt = format!(
                    "{GATE_PROMPT_PREFIX} {}",
                    [reminders, vec![prompt]].concat().join("\n\n")
                );
                self.reply(ReplyKind::AnotherTurn, &[("prompt", prompt.into())])
            }
            HookDecision::Allow { .. } => self.reply(ReplyKind::Allow, &[]),
            HookDecision::Deny(reason) | HookDecision::Stop(reason) => {
                self.reply(ReplyKind::Deny, &[("reason", reason.into())])
            }
        }
    }

    /// None if the agent cannot take this as the event's data.
    fn changed(&self, data: &Value) -> Option<Value> {
        let payload = self.payload?;
        let new = match (self.event.kind, &payload.text_argument) {
            (EventKind::ToolCall, Some(name)) => {
                data["arguments"].get(name).filter(|new| new.is_string())?
            }
            (EventKind::ToolCall, None) => data.get("arguments").filter(|new| new.is_object())?,
            (EventKind::ToolResult, _) => data.get("result").filter(|new| new.is_string())?,
            _ => data.get("user_content").filter(|new| new.is_string())?,
        };
        let changed_result = self.event.pointer(Field::ResultText).and_then(|pointer| {
            let mut result = payload.result.clone();
            *result.pointer_mut(pointer)? = new.clone();
            Some(("changed_result", result))
        });
        self.reply(
            ReplyKind::Changed,
            &Vec::from_iter(changed_result.into_iter().chain([("changed", new.clone())])),
        )
    }

    /// A template that is a list holds alternatives, of which the first that can be filled in is used.
    fn reply(&self, kind: ReplyKind, given: &[(&str, Value)]) -> Option<Value> {
        let variables = |name: &str| match name {
            "event" => Some(self.event.name.into()),
            "emptied_result" => {
                let mut result = Some(self.payload?.result.clone()).filter(|it| !it.is_null())?;
                texts(&mut result).into_iter().for_each(String::clear);
                Some(result)
            }
            "heard" => {
                let heard = self
                    .payload?
                    .earlier
                    .as_ref()?
                    .iter()
                    .filter(|it| it.is_heard.load(Ordering::Relaxed));
                Some(heard.map(|prompt| prompt.id.as_str()).collect())
            }
            _ => given.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone()),
        };
        let template = self.event.reply(kind)?;
        let alternatives =
            template.as_array().map_or(std::slice::from_ref(template), Vec::as_slice);
        alternatives.iter().find_map(|template| fill(template, &variables))
    }
}

fn merged(reply: Option<Value>, more: Option<Value>) -> Option<Value> {
    reply.into_iter().chain(more).reduce(|mut reply, more| {
        merge(&mut reply, more);
        reply
    })
}
