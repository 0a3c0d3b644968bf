//! What people were asked in some sessions, and what they answered.

use std::collections::{BTreeSet, HashMap};

use checkrein_config::CommandError;
use checkrein_engine::{AuditRecord, OpenQuestions};
use checkrein_model::{Decision, Digest, Json, Phase, Timestamp};
use checkrein_store::RecordKind;
use futures_util::TryStreamExt;

use super::super::History;

/// Tells one record from the others.
pub type Key = (Timestamp, String);

pub fn key(record: &AuditRecord) -> Key {
    key_of(&record.session, record.at, &record.event)
}

pub fn key_of(session: &str, at: Timestamp, event: &Json) -> Key {
    (at, Digest::of_parts(&[session, event.as_str()]).hex())
}

#[derive(Default)]
pub struct Questions {
    pub count: usize,
    /// The records of the questions that a person approved.
    pub approved: Vec<AuditRecord>,
    /// The denials, and the questions that got no yes.
    pub refused: BTreeSet<Key>,
    /// The records of all those, of their outcomes and of turns' starts, in order.
    pub decisive: Vec<AuditRecord>,
}

impl Questions {
    pub async fn read(history: &History) -> Result<Self, CommandError> {
        let (mut all, mut outcomes, mut waiting) =
            (Self::default(), OpenQuestions::default(), HashMap::new());
        let sessions: BTreeSet<_> = history.sessions.iter().map(|it| &it.id).collect();
        let (mut records, _) = history.records().await?;
        while let Some((_, record)) = records.try_next().await? {
            if !sessions.contains(&record.session) || record.phase == RecordKind::Change {
                continue;
            }
            let action = (record.session.clone(), record.digest.clone());
            let asked: Option<AuditRecord> =
                outcomes.is_outcome(&record).then(|| waiting.remove(&action)).flatten();
            match (asked, record.decision) {
                (Some(question), Decision::Allow) => all.approved.push(question),
                (Some(question), Decision::Deny) => drop(all.refused.insert(key(&question))),
                // The answer led to another question, which has the last word.
                (Some(question), Decision::Ask) => drop(waiting.insert(action, question)),
                (None, Decision::Ask) => {
                    all.count += 1;
                    all.refused.extend(waiting.insert(action, record.clone()).as_ref().map(key));
                }
                (None, Decision::Deny) => drop(all.refused.insert(key(&record))),
                (None, Decision::Allow) if record.phase == RecordKind::Event(Phase::TurnStart) => {}
                (None, Decision::Allow) => continue,
            }
            all.decisive.push(record);
        }
        all.refused.extend(waiting.values().map(key));
        Ok(all)
    }
}
