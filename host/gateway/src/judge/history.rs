//! Judging the messages of a request, each once.

use std::collections::{HashMap, VecDeque};

use checkrein_model::{Digest, EventData, Objection, Request, ToolCall};

use super::decoy;
use super::memo::Memo;
use crate::Tenant;
use crate::failure::Failure;
use crate::json::Edits;
use crate::wire::{Call, Content, Format, Part, Revision, Role};

/// A conversation's parts with their verdicts.
pub struct History<'c, 'a> {
    judged: Vec<Judged<'c, 'a>>,
    /// Calls that came as decoys, with their originals.
    restored: Vec<(&'c Part<'a>, Call)>,
    /// Why the request must not go on, if it must not.
    pub refusal: Option<Objection>,
}

struct Judged<'c, 'a> {
    part: &'c Part<'a>,
    key: Digest,
    memo: Memo,
}

/// A call that awaits its result, and why it was denied if it was.
type Awaiting = (Call, Option<Objection>);

impl<'c, 'a> History<'c, 'a> {
    pub async fn judge(
        tenant: &Tenant,
        model: &str,
        parts: &'c [Part<'a>],
    ) -> Result<Self, Failure> {
        let newest = parts.iter().rfind(|part| is_request(part) && part.at.role == Role::User);
        let newest_turn = newest.map(|part| part.at.turn);
        let newest_key = newest.map(|part| key(part, None).hex()).unwrap_or_default();

        let mut history = Self { judged: Vec::new(), restored: Vec::new(), refusal: None };
        // Servers repeat ids, so results answer the calls of their own turn in order.
        let mut awaiting: HashMap<(usize, &str), VecDeque<Awaiting>> = HashMap::new();
        for part in parts {
            let answered = match &part.content {
                Content::Call { call, .. } => {
                    let entry = match decoy::recognise(&tenant.memos, call).await? {
                        Some(denied) => {
                            history.restored.push((part, denied.call.clone()));
                            (denied.call, Some(denied.objection))
                        }
                        None => (call.clone(), None),
                    };
                    awaiting.entry((part.at.turn, &call.id)).or_default().push_back(entry);
                    continue;
                }
                Content::Result { id, .. } => {
                    awaiting.get_mut(&(part.at.turn, id.as_str())).and_then(VecDeque::pop_front)
                }
                Content::Text { text, .. } if text.is_empty() => continue,
                _ => None,
            };
            let (call, denial) = answered.map_or((None, None), |(c, why)| (Some(c.parse()), why));
            let key = key(part, call.as_ref());
            let judging = async {
                let memo = match &denial {
                    Some(_) => Memo::default(),
                    None => first_sight(tenant, model, part, call).await?,
                };
                Ok(Memo { denied_at: memo.denial.as_ref().map(|_| newest_key.clone()), ..memo })
            };
            let mut memo = tenant.memos.once(key, judging).await?;
            memo.denial = denial.or(memo.denial);

            let is_current = part.at.role == Role::System || Some(part.at.turn) == newest_turn;
            if is_request(part) && is_current && memo.denied_at.as_ref() == Some(&newest_key) {
                history.refusal = history.refusal.or_else(|| memo.denial.clone());
            }
            history.judged.push(Judged { part, key, memo });
        }
        Ok(history)
    }

    /// The texts of one role, as the model will read them.
    pub fn texts(&self, role: Role) -> impl DoubleEndedIterator<Item = String> {
        self.judged.iter().filter_map(move |judged| match &judged.part.content {
            Content::Text { text, .. } if judged.part.at.role == role => {
                Some(judged.replacement().unwrap_or_else(|| text.clone()))
            }
            _ => None,
        })
    }

    /// Gives the waiting reminders to the newest tool result or user message, for good, so that
    /// later requests keep the same bytes and the provider's cache keeps hitting.
    pub async fn remind(&mut self, tenant: &Tenant, offers_tools: bool) -> Result<(), Failure> {
        let carrier = self.judged.iter_mut().rfind(|judged| judged.part.at.role == Role::User);
        let Some(carrier) = carrier else { return Ok(()) };
        let reminders = tenant.take_reminders(offers_tools);
        if !reminders.is_empty() {
            carrier.memo.reminders = tenant.memos.remind(carrier.key, reminders).await?.reminders;
        }
        Ok(())
    }

    pub fn write(&self, format: &dyn Format, edits: &mut Edits<'a>) -> Result<(), Failure> {
        for (part, original) in &self.restored {
            if let Content::Call { holder, .. } = &part.content {
                format.restore_call(holder, original, edits);
            }
        }
        for judged in &self.judged {
            let wrap = |note| format!("\n\n<system-reminder>\n{note}\n</system-reminder>");
            let revision = Revision {
                text: judged.replacement(),
                denied: judged.memo.denial.is_some(),
                suffix: judged.memo.reminders.iter().map(wrap).collect(),
            };
            judged.part.revise(revision, format, edits).map_err(Failure::bad_request)?;
        }
        Ok(())
    }
}

impl Judged<'_, '_> {
    fn replacement(&self) -> Option<String> {
        self.memo.denial.as_ref().map(Objection::to_string).or_else(|| self.memo.text.clone())
    }
}

/// Whether a part is judged as a `request`.
fn is_request(part: &Part<'_>) -> bool {
    match &part.content {
        Content::Text { text, .. } => part.at.role != Role::Assistant && !text.is_empty(),
        Content::Attachment { .. } => true,
        Content::Call { .. } | Content::Result { .. } => false,
    }
}

/// Names a part by its position and content. The bytes around it, such as a `cache_control` mark
/// that moves with each request, play no part.
fn key(part: &Part<'_>, answered: Option<&ToolCall>) -> Digest {
    let role = match part.at.role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    };
    let (message, ordinal) = (part.at.message.to_string(), part.at.ordinal.to_string());
    let of = |content: &[&str]| Digest::of_parts(&[&[role, &message, &ordinal], content].concat());
    match &part.content {
        Content::Text { text, .. } => of(&["text", text]),
        Content::Attachment { identity, .. } => of(&["attachment", &identity.hex()]),
        Content::Call { call, .. } => of(&["call", &call.id]),
        Content::Result { id, text, .. } => {
            let name = answered.map_or("", |call| &call.name);
            let arguments = answered.map(ToolCall::arguments_json).unwrap_or_default();
            of(&["result", id, name, &arguments, text])
        }
    }
}

async fn first_sight(
    tenant: &Tenant,
    model: &str,
    part: &Part<'_>,
    answered: Option<ToolCall>,
) -> Result<Memo, Failure> {
    let request = Request { system: part.at.role == Role::System, ..Request::default() };
    let data = match (&part.content, part.at.role) {
        (Content::Text { text, .. }, Role::Assistant) => {
            if tenant.memos.was_released(text).await? {
                return Ok(Memo::default());
            }
            EventData::Response { text: text.clone(), turn_final: None }
        }
        (Content::Text { text, .. }, role) => {
            if role == Role::User && tenant.claim_prompt(text) {
                return Ok(Memo::default());
            }
            EventData::Request(Request { user_content: text.clone(), ..request })
        }
        (Content::Attachment { attachment, .. }, _) => {
            EventData::Request(Request { attachments: vec![attachment.clone()], ..request })
        }
        (Content::Result { text, .. }, _) => {
            EventData::ToolResult { result: text.clone(), call: answered }
        }
        (Content::Call { .. }, _) => return Ok(Memo::default()),
    };
    let ruling = tenant.judge(data, model).await;
    let text = (ruling.rewritten && ruling.denial.is_none()).then(|| ruling.event.texts().concat());
    Ok(Memo { denial: ruling.denial, text, ..Memo::default() })
}
