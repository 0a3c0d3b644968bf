//! What a finished pass amounts to: a final decision or a question, and what to commit.

use std::collections::BTreeSet;
use std::sync::Arc;

use checkrein_model::{
    Decision, Directives, EventData, FinalDecision, Json, Objection, Origin, Usage, Verdict,
};
use checkrein_runtime::StateWrite;
use checkrein_store::{AuditRecord, StateKey, Step, StoreError, StoredValue};
use serde::Serialize;
use serde_json::json;

use super::asks::Asks;
use super::{Pass, PolicyEvaluation};
use crate::approval::Consent;
use crate::snapshot::SandboxList;
use crate::{ChainDecision, always};

/// A pass's result, not yet committed.
pub struct StagedDecision {
    pub chain_decision: ChainDecision,
    pub record: AuditRecord,
    /// In order. None is a deletion.
    pub writes: Vec<(StateKey, Option<StoredValue>)>,
}

/// The `context` of a recorded event.
#[derive(Serialize)]
struct RecordedContext<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    turn_final: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    charged: Option<Charged>,
}

#[derive(Serialize)]
struct Charged {
    cost_usd: f64,
    assumed_usd: f64,
    unpriced_tokens: u64,
}

impl Pass {
    pub async fn into_staged(mut self, consent: &Consent) -> Result<StagedDecision, StoreError> {
        let mut steps = std::mem::take(&mut self.steps);
        let Asks { open, to_remember, always, standing } =
            if self.denial.is_some() { Asks::default() } else { self.asks(consent).await? };
        let asked = |link| {
            self.evaluations.iter().any(|evaluation| evaluation.link == link && evaluation.asked)
        };
        let counts = |evaluation: &&PolicyEvaluation| {
            open.is_empty() && (self.denial.is_none() || !asked(evaluation.link))
        };
        let effective: Vec<&PolicyEvaluation> = self.evaluations.iter().filter(counts).collect();

        let links = &self.snapshot.chain.links;
        let (mut writes, mut labels) = (Vec::new(), Vec::new());
        for (_, migration) in self.snapshot.migrations.lock().drain() {
            writes.extend(migration.writes);
        }
        let write = |at, bytes: Option<Vec<u8>>, version: Option<&String>| {
            (at, bytes.map(|bytes| StoredValue { bytes, version: version.cloned(), sealed: false }))
        };
        for evaluation in &effective {
            let link = &links[evaluation.link];
            for StateWrite { scope, key, value } in &evaluation.output.writes {
                let at = self.snapshot.policy_key(&link.owner, link.team.as_ref(), *scope, key);
                writes.push(write(at, value.clone(), Some(&link.policy.description().version)));
            }
            labels.extend(evaluation.output.effects.labels.iter().cloned());
        }
        if !labels.is_empty() {
            let (at, labels) = self.snapshot.label_write(labels).await?;
            writes.push(write(at, labels, None));
        }

        if let (EventData::TurnStart(turn), Origin::User) = (&self.event.data, self.event.origin) {
            for (list, paths) in [
                (SandboxList::Hidden, Some(&turn.hidden).filter(|it| !it.is_empty())),
                (SandboxList::Unsaved, turn.unsaved.as_ref()),
                (SandboxList::Writable, turn.writable.as_ref()),
            ] {
                let bytes = paths.map(|it| json!(it).to_string().into_bytes());
                writes.push(write(self.snapshot.sandbox_key(list), bytes, None));
            }
        }
        writes.extend(to_remember.into_iter().map(|at| write(at, Some(Vec::new()), None)));

        writes.extend(
            always
                .map(|all| (always::key(&self.snapshot.context.user), Some(always::encode(&all)))),
        );
        let approved = !standing.is_empty() || consent.is_for(&self.event);
        let chain_decision = if open.is_empty() {
            ChainDecision::Final(self.final_decision(&effective, approved, consent).into())
        } else {
            ChainDecision::Asked(self.question(open, consent).into())
        };
        for (link, scope) in &standing {
            let policy = &links[*link].policy;
            let is_own =
                |step: &&mut Step| step.policy == policy.name && step.level == policy.level;
            steps
                .iter_mut()
                .filter(is_own)
                .for_each(|step| step.standing_approval = Some(scope.clone()));
        }
        let record = self.record(&chain_decision, steps, approved);
        let vault = self.snapshot.session.vault();
        for value in writes.iter_mut().filter_map(|(_, value)| value.as_mut()) {
            value.sealed |= vault.is_exposed_by(&value.bytes);
        }
        Ok(StagedDecision { chain_decision, record, writes })
    }

    /// The changed files that these policies' verdicts are about. There are none if one of them is about all.
    pub(super) fn files_named_by(
        &self,
        objects: impl Fn(&PolicyEvaluation) -> bool,
    ) -> Vec<String> {
        let named: Vec<_> = self
            .evaluations
            .iter()
            .filter(|it| objects(it))
            .map(|it| &it.output.effects.refused_files)
            .collect();
        let all: BTreeSet<_> = named
            .iter()
            .copied()
            .flatten()
            .filter(|_| named.iter().all(|it| !it.is_empty()))
            .collect();
        all.into_iter().cloned().collect()
    }

    fn final_decision(
        &self,
        effective: &[&PolicyEvaluation],
        approved: bool,
        consent: &Consent,
    ) -> FinalDecision {
        let policy = |link: usize| &self.snapshot.chain.links[link].policy;
        let refused_files = self.files_named_by(|it| matches!(it.output.verdict, Verdict::Deny(_)));
        let mut directives = Directives { approved, refused_files, ..Directives::default() };
        if self.denial.is_none() && consent.is_for(&self.event) {
            directives.reminders.clone_from(&consent.notes);
        }
        for evaluation in effective {
            let effects = &evaluation.output.effects;
            for reminder in &effects.reminders {
                if !directives.reminders.contains(reminder) {
                    directives.reminders.push(reminder.clone());
                }
            }
            if evaluation.revision == self.versions.len() {
                let session = &self.snapshot.session;
                let bind = |cap| session.bind(&self.snapshot.chain.links[evaluation.link], cap);
                directives.caps.extend(effects.caps.iter().map(bind));
                directives.permit |= effects.permit && self.denial.is_none();
            }
            directives.another_turn =
                directives.another_turn.or_else(|| effects.another_turn.clone());
            directives.stop = directives
                .stop
                .or_else(|| Some(policy(evaluation.link).objection(effects.stop.as_ref()?)));
        }
        FinalDecision {
            event: Arc::clone(&self.event),
            rewritten: !self.versions.is_empty(),
            versions: self.versions.clone(),
            action: self.action.clone(),
            denial: self.denial.clone(),
            allowed_by: self
                .settled_by
                .filter(|_| self.denial.is_none())
                .map(|link| policy(link).identity()),
            directives,
        }
    }

    fn record(
        &self,
        chain_decision: &ChainDecision,
        mut steps: Vec<Step>,
        approved: bool,
    ) -> AuditRecord {
        let objecting = |decision, Objection { policy, reason }| (decision, policy, Some(reason));
        let (decision, policy, reason) = match chain_decision {
            ChainDecision::Asked(question) => objecting(Decision::Ask, question.summary()),
            ChainDecision::Final(decided) => match decided.denial.clone() {
                Some(denial) => objecting(Decision::Deny, denial),
                None => (Decision::Allow, decided.allowed_by.clone(), None),
            },
        };
        let context = &self.snapshot.context;
        let mut blank = self.snapshot.session.blank_record(&self.event, context.now);
        // The model and the charge are recorded for replays. They are no part of the action, and so not
        // of the digest.
        let model = context.model.as_ref().filter(|_| self.event.model().is_none());
        let model = model.map(|model| self.snapshot.session.vault().conceal(model));
        let charged =
            self.snapshot.charged.map(|Usage { cost, assumed, unpriced_tokens, .. }| Charged {
                cost_usd: cost.usd(),
                assumed_usd: assumed.usd(),
                unpriced_tokens,
            });
        if model.is_some() || charged.is_some() {
            let turn_final = match self.event.data {
                EventData::Response { turn_final, .. } => turn_final,
                _ => None,
            };
            let context =
                Json::of(&RecordedContext { turn_final, model: model.as_deref(), charged });
            blank.event = blank.event.with(&[("context", Some(context))]);
        }
        // An ASK's record has no gauges, since they count writes that are not committed until it is approved.
        steps.iter_mut().filter(|_| decision == Decision::Ask).for_each(|step| step.gauges.clear());
        AuditRecord {
            user: context.user.clone(),
            agent: context.agent.clone(),
            decision,
            policy: policy.map(|(name, _)| name),
            reason,
            approved,
            micros: self.started.elapsed().as_micros() as u64,
            steps,
            ..blank
        }
    }
}
