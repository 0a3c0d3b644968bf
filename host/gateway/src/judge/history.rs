//! Judging the messages of a request, each once.

use std::borrow::Cow;

use checkrein_engine::EventContext;
use checkrein_model::json::Edits;
use checkrein_model::{Digest, FinalDecision, LastUserMessage, Objection, Vault, prefix};
use checkrein_wire::{Call, Content, Format, Part, Revision, Role, mask};

use super::Judge;
use super::decoy::DecoyResult;
use super::memo::Memo;
use super::pairing::Pairing;
use super::part::{event_of_new_part, is_request, key, screen};
use crate::error::ExchangeError;

/// How many characters of a turn an `llm_request` shows.
const TURN_PREVIEW: usize = 1000;
const REMINDER_TAG: &str = "<system-reminder>";

/// A conversation's parts, each with what was decided about it.
pub struct History<'c, 'a> {
    judged: Vec<JudgedPart<'c, 'a>>,
    /// Calls that came as decoys, with their originals.
    restored: Vec<(&'c Part<'a>, Call)>,
    /// Why the request must not go on, if it must not.
    pub refusal: Option<Objection>,
}

struct JudgedPart<'c, 'a> {
    part: &'c Part<'a>,
    /// The part's place among all parts.
    index: usize,
    key: Digest,
    memo: Memo,
    /// The original call, if the part is the result of its decoy.
    answers: Option<Call>,
}

impl<'c, 'a> History<'c, 'a> {
    pub async fn judge(
        judge: &Judge<'_>,
        event_context: &EventContext,
        parts: &'c [Part<'a>],
    ) -> Result<Self, ExchangeError> {
        let newest = parts.iter().rfind(|part| is_request(part) && part.at.role == Role::User);
        let newest_turn = newest.map(|part| part.at.turn);
        let newest_key = newest.map(|part| key(judge, part, None).hex()).unwrap_or_default();

        let maskers = judge.session.maskers().map(|digest| digest.hex());
        let mut history = Self { judged: Vec::new(), restored: Vec::new(), refusal: None };
        let mut pairing = Pairing::default();
        for (index, part) in parts.iter().enumerate() {
            let answered = match &part.content {
                Content::Call { call, .. } => {
                    pairing.note_call(judge, part, call)?;
                    if maskers.is_some() {
                        let key = key(judge, part, None);
                        let memo = judge.load(key)?.unwrap_or_default();
                        screen(judge, part, key, &memo, &maskers).await?;
                    }
                    continue;
                }
                Content::Result { id, .. } => pairing.call_of(judge, part, id)?,
                Content::Text { text, .. } if text.is_empty() => continue,
                _ => None,
            };
            let answers = answered
                .as_ref()
                .and_then(|(call, outcome)| outcome.as_ref().map(|_| call.clone()));
            let (call, outcome) = answered.map_or((None, None), |(c, end)| (Some(c), end));
            let key = key(judge, part, call.as_ref());
            let mut memo = match judge.memo_or_claim(key).await? {
                Ok(memo) => memo,
                Err(_claim) => {
                    let data = match &outcome {
                        Some(_) => None,
                        None => {
                            Box::pin(event_of_new_part(judge, part, call.map(|it| it.parse())))
                                .await?
                        }
                    };
                    let blank = || Memo { screened_by: maskers.clone(), ..Memo::default() };
                    let keep = |decided: &FinalDecision| {
                        let (denial, is_changed) =
                            (decided.denial.clone(), decided.rewritten && decided.denial.is_none());
                        let denied_at = denial.as_ref().map(|_| newest_key.clone());
                        let text = is_changed.then(|| decided.event.texts().concat());
                        let text =
                            text.filter(|it| !is_only_masked(judge.session.vault(), part, it));
                        judge.save(key, &Memo { denial, denied_at, text, ..blank() });
                    };
                    match data {
                        Some(data) => {
                            _ = judge.judge_event(data.into(), event_context, &keep).await?
                        }
                        None => judge.save(
                            key,
                            &Memo { text: super::part::without_notices(part), ..blank() },
                        ),
                    }
                    judge.load(key)?.ok_or(ExchangeError::Overtaken)?
                }
            };
            screen(judge, part, key, &memo, &maskers).await?;
            match outcome {
                Some(DecoyResult::Denied(objection)) => memo.denial = Some(objection),
                Some(DecoyResult::Served(result)) => memo.text = Some(result),
                None => {}
            }

            let is_current = part.at.role == Role::System || Some(part.at.turn) == newest_turn;
            if is_request(part) && is_current && memo.denied_at.as_ref() == Some(&newest_key) {
                history.refusal = history.refusal.or_else(|| memo.denial.clone());
            }
            history.judged.push(JudgedPart { part, index, key, memo, answers });
        }
        Ok(Self { restored: pairing.restored, ..history })
    }

    /// The texts of one role, as the model will read them.
    pub fn texts(&self, role: Role) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
        self.judged.iter().filter_map(move |judged| match &judged.part.content {
            Content::Text { text, .. } if judged.part.at.role == role => {
                Some(judged.replacement().map_or(Cow::Borrowed(&**text), Cow::Owned))
            }
            _ => None,
        })
    }

    /// The newest user message that is more than tool results and reminders.
    pub fn turn(&self, vault: &Vault) -> Option<LastUserMessage> {
        let users: Vec<_> = self.judged.iter().filter(|j| j.part.at.role == Role::User).collect();
        let mut messages = users.chunk_by(|a, b| a.part.at.message == b.part.at.message).rev();
        messages.find_map(|message| {
            let (mut texts, mut attachments) = (Vec::new(), 0);
            for judged in message {
                match &judged.part.content {
                    Content::Text { text, .. } if text.trim_start().starts_with(REMINDER_TAG) => {}
                    Content::Text { text, .. } => {
                        texts.push(judged.replacement().unwrap_or_else(|| text.to_string()))
                    }
                    Content::Attachment { .. } => attachments += 1,
                    Content::Call { .. } | Content::Result { .. } => return None,
                }
            }
            let text = texts.join("\n");
            let id = Digest::of_parts(&[
                &message.first()?.part.at.message.to_string(),
                &vault.restore(&text),
            ]);
            let text = vault.conceal(&text);
            let (length, text) = (text.chars().count(), prefix(&text, TURN_PREVIEW).into());
            (length + attachments > 0).then(|| LastUserMessage {
                id: prefix(&id.hex(), 16).into(),
                text,
                length,
                attachments,
            })
        })
    }

    /// Gives the waiting reminders to the newest tool result or user message, for good, so that
    /// later requests keep the same bytes and the provider's cache keeps hitting.
    pub fn remind(&mut self, judge: &Judge<'_>, offers_tools: bool) -> Result<(), ExchangeError> {
        let carrier = self.judged.iter_mut().rfind(|judged| judged.part.at.role == Role::User);
        let Some(carrier) = carrier else { return Ok(()) };
        let reminders = judge.update(|progress| progress.take_reminders(offers_tools));
        if !reminders.is_empty() {
            let add = |memo: &mut Memo| {
                let new =
                    Vec::from_iter(reminders.into_iter().filter(|it| !memo.reminders.contains(it)));
                memo.reminders.extend(new);
            };
            carrier.memo.reminders = judge.change_memo(carrier.key, add)?.reminders;
        }
        Ok(())
    }

    /// The messages of `signed` before which more is masked now than when the model wrote them.
    /// `counts` is from [`checkrein_wire::binding::placeholders_before`].
    pub fn stale_messages(
        &self,
        judge: &Judge<'_>,
        signed: &[(usize, usize)],
        counts: &[usize],
    ) -> Result<Vec<usize>, ExchangeError> {
        let last_before = |parts: usize| {
            let earlier = &self.judged[..self.judged.partition_point(|it| it.index < parts)];
            earlier.iter().rfind(|judged| judged.part.at.role == Role::User)
        };
        if let Some((last, count)) = last_before(usize::MAX).zip(counts.last())
            && last.memo.placeholders != *count
        {
            judge.change_memo(last.key, |memo| memo.placeholders = *count)?;
        }
        let is_stale = |(message, parts): &&(usize, usize)| {
            counts[*message] != last_before(*parts).map_or(0, |last| last.memo.placeholders)
        };
        Ok(signed.iter().filter(is_stale).map(|(message, _)| *message).collect())
    }

    pub fn write(
        &self,
        vault: &Vault,
        format: &dyn Format,
        edits: &mut Edits<'a>,
    ) -> Result<(), ExchangeError> {
        for (part, original) in &self.restored {
            if let Content::Call { holder, .. } = &part.content {
                format.restore_call(holder, original, edits);
            }
        }
        for judged in &self.judged {
            let wrap = |note| format!("\n\n{REMINDER_TAG}\n{note}\n</system-reminder>");
            let revision = Revision {
                text: judged.revised_text(vault),
                denied: judged.memo.denial.is_some(),
                suffix: judged.memo.reminders.iter().map(wrap).collect(),
                answers: judged.answers.clone(),
            };
            judged.part.revise(revision, format, edits).map_err(ExchangeError::bad_request)?;
        }
        Ok(())
    }
}

/// Whether the final masking of the whole request makes this change by itself, so that no memo need
/// hold the text.
fn is_only_masked(vault: &Vault, part: &Part<'_>, changed: &str) -> bool {
    match &part.content {
        Content::Text { text, .. } | Content::Result { text, is_one_string: true, .. } => {
            vault.conceal(text) == changed
        }
        _ => false,
    }
}

impl JudgedPart<'_, '_> {
    fn replacement(&self) -> Option<String> {
        self.memo.denial.as_ref().map(Objection::to_string).or_else(|| self.memo.text.clone())
    }

    /// What is to be written in the part's place. Text that has only been masked is left to the
    /// final masking of the whole request, which keeps a block's images and files.
    fn revised_text(&self, vault: &Vault) -> Option<String> {
        let (text, block) = match &self.part.content {
            _ if self.memo.denial.is_some() || vault.is_empty() => return self.replacement(),
            Content::Attachment { attachment, block, .. } => (&*attachment.text, block),
            // An original cannot run from one string into the next if there is only one.
            Content::Result { is_one_string: true, .. } if self.memo.text.is_none() => return None,
            Content::Result { text, holder, .. } => (&**text, holder),
            Content::Text { .. } | Content::Call { .. } => return self.replacement(),
        };
        let concealed = vault.conceal(text);
        match &self.memo.text {
            Some(rewritten) if vault.conceal(rewritten) != concealed => Some(rewritten.clone()),
            _ if concealed == text || mask::can_conceal(vault, block) => None,
            _ => Some(concealed.into_owned()),
        }
    }
}
