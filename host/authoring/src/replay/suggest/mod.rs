//! Finds the narrowest entries that would remove questions which people have always approved.
//!
//! The recorded questions give candidates (`candidates`). What an entry does is never reasoned about: it is replayed.

mod candidates;
mod questions;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use checkrein_config::{CommandError, PolicyEntry, Preset};
use checkrein_engine::{Candidate, Report};
use checkrein_model::{Decision, Level};
use serde::Serialize;
use serde_json::{Value, json};

use self::candidates::{Addition, candidates};
use self::questions::{Key, Questions};
use super::{History, LoadedCandidate};

/// What to add to a configuration, and what a replay showed of it.
#[derive(Serialize)]
pub struct Suggestions {
    /// How many questions the sessions raised.
    pub questions: usize,
    /// How many of those would go.
    pub removed: usize,
    /// How many denials and refused questions were replayed. None of them would pass.
    pub refusals: usize,
    /// The entries to add.
    pub additions: Vec<Addition>,
    /// The preset that the policies belong with.
    #[serde(skip)]
    preset: Option<Preset>,
    /// The policies that change, each in whole.
    pub policies: BTreeMap<String, Value>,
}

/// Looks at what people have approved at least `least` times. It changes nothing.
pub async fn suggest(
    history: &History,
    loaded: &LoadedCandidate,
    least: usize,
) -> Result<Suggestions, CommandError> {
    let questions = Questions::read(history).await?;
    let all = candidates(&questions, history, loaded, least);
    // The search replays only the records that were not plainly allowed. A policy that keeps state may need the others,
    // so it is done again on all records if they disagree.
    let whole = Trials::new(history, loaded, &questions, true).await?;
    let mut chosen =
        Trials::new(history, loaded, &questions, false).await?.choose(&all, least).await?;
    let mut removed = whole.removed_by(&chosen).await?;
    if removed.is_none() {
        chosen = whole.choose(&all, least).await?;
        removed = whole.removed_by(&chosen).await?;
    }
    let removed = removed.unwrap_or(0);
    chosen.retain(|_| removed > 0);
    Ok(Suggestions {
        questions: questions.count,
        removed,
        refusals: questions.refused.len(),
        preset: loaded.preset,
        policies: amended(loaded, &chosen),
        additions: chosen,
    })
}

/// The entries as they were written, with the additions.
fn amended(loaded: &LoadedCandidate, additions: &[Addition]) -> BTreeMap<String, Value> {
    let entries =
        loaded.entries.placed().filter(|(name, ..)| additions.iter().any(|it| it.policy == *name));
    let amend = |(name, entry, place): (&str, &PolicyEntry, &checkrein_config::Place)| {
        let mut written = place.value().clone();
        let keys = entry.handler.as_ref().map_or(&[][..], |it| &it.params_keys);
        let params = keys.iter().fold(&mut written, |value, key| &mut value[key]);
        for Addition { list, entry, .. } in additions.iter().filter(|it| it.policy == name) {
            // A parameter may hold a single value in place of a list of one.
            let mut items = match params[list].take() {
                Value::Array(items) => items,
                Value::Null => Vec::new(),
                one => vec![one],
            };
            items.push(json!(entry));
            params[list] = items.into();
        }
        (name.to_owned(), written)
    };
    entries.map(amend).collect()
}

struct Trials<'a> {
    history: &'a History,
    loaded: &'a LoadedCandidate,
    questions: &'a Questions,
    is_whole: bool,
    /// What passes under the configuration as it is, though it did not when it was recorded.
    passing: BTreeSet<Key>,
    not_comparable: u64,
}

impl<'a> Trials<'a> {
    async fn new(
        history: &'a History,
        loaded: &'a LoadedCandidate,
        questions: &'a Questions,
        is_whole: bool,
    ) -> Result<Self, CommandError> {
        let trials = Self {
            history,
            loaded,
            questions,
            is_whole,
            passing: BTreeSet::new(),
            not_comparable: 0,
        };
        let report = trials.replay(loaded.candidate.clone()).await?;
        Ok(Self { passing: passing(&report), not_comparable: report.not_comparable, ..trials })
    }

    /// Takes every candidate that is safe, since one question may need several. Then it drops, from the broadest on,
    /// each that the others do as well without.
    async fn choose(&self, all: &[Addition], least: usize) -> Result<Vec<Addition>, CommandError> {
        let (mut chosen, mut removed) = (Vec::new(), 0);
        for addition in all {
            chosen.push(addition.clone());
            match self.removed_by(&chosen).await? {
                Some(count) => removed = count,
                None => drop(chosen.pop()),
            }
        }
        for at in (0..chosen.len()).rev() {
            let dropped = chosen.remove(at);
            match self.removed_by(&chosen).await? {
                Some(count) if removed.saturating_sub(count) < least => removed = count,
                _ => chosen.insert(at, dropped),
            }
        }
        Ok(chosen)
    }

    /// How many approved questions would go. None if anything else would pass, or if that cannot be told.
    async fn removed_by(&self, additions: &[Addition]) -> Result<Option<usize>, CommandError> {
        let (mut candidate, mut changed) = (self.loaded.candidate.clone(), Vec::new());
        for (name, entry) in amended(self.loaded, additions) {
            let Ok(entry) = PolicyEntry::read(&entry) else { return Ok(None) };
            let Ok(policy) = candidate.rules.registry.attach(Level::Server, &name, &entry).await
            else {
                return Ok(None);
            };
            changed.push(policy);
        }
        candidate.rules.server =
            candidate.rules.server.with_replaced(&changed.into_iter().collect());
        let report = self.replay(candidate).await?;
        let new = &passing(&report) - &self.passing;
        let is_safe = new.is_disjoint(&self.questions.refused)
            && report.not_comparable <= self.not_comparable;
        Ok(is_safe.then(|| {
            self.questions.approved.iter().filter(|it| new.contains(&questions::key(it))).count()
        }))
    }

    async fn replay(&self, candidate: Candidate) -> Result<Report, CommandError> {
        if self.is_whole {
            return self.history.replay(candidate, usize::MAX, |_, _| ()).await;
        }
        let mut replay = self.history.open(candidate, usize::MAX).await?;
        for record in &self.questions.decisive {
            replay.take(record).await?;
        }
        Ok(replay.finish())
    }
}

fn passing(report: &Report) -> BTreeSet<Key> {
    let examples =
        report.changes.iter().filter(|it| it.to == Decision::Allow).flat_map(|it| &it.examples);
    examples.map(|it| questions::key_of(&it.session, it.at, &it.event)).collect()
}
