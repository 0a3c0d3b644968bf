//! What a finished pass amounts to: a ruling or a question, and what to commit.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{
    Decision, Digest, Directives, Event, Objection, Ruling, Scope, Usage, Verdict, random_hex,
};
use checkrein_runtime::StateWrite;
use checkrein_store::{AuditRecord, Commit, StateKey, Step, StoreError, Stored, Write};
use serde_json::json;

use super::{Look, Pass};
use crate::approval::{Ask, Consent};
use crate::{Finding, Question};

const DEFAULT_ASK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// A pass's result, not yet committed.
pub struct Outcome {
    pub finding: Finding,
    pub commit: Commit,
    /// Whether it writes state that other session trees share.
    pub writes_shared: bool,
}

/// The asks of one pass, by what covers them.
#[derive(Default)]
struct Asks {
    /// With the link that asked.
    open: Vec<(usize, Ask)>,
    /// Where to note those that a person has just approved for the session.
    to_remember: Vec<StateKey>,
    /// Whether a person has approved any, now or for the session.
    approved: bool,
}

impl Pass {
    pub async fn outcome(mut self, consent: &Consent) -> Result<Outcome, StoreError> {
        let steps = std::mem::take(&mut self.steps);
        let Asks { open, to_remember, approved } =
            if self.denial.is_some() { Asks::default() } else { self.asks(consent).await? };
        let asked = |link| self.looks.iter().any(|look| look.link == link && look.asked);
        let counts = |look: &&Look| open.is_empty() && (self.denial.is_none() || !asked(look.link));
        let effective: Vec<&Look> = self.looks.iter().filter(counts).collect();

        let links = &self.snapshot.chain.links;
        let (mut writes, mut labels, mut writes_shared) = (Vec::new(), Vec::new(), false);
        for (_, migration) in self.snapshot.migrations.lock().drain() {
            writes_shared |= is_shared(migration.scope);
            writes.extend(migration.writes);
        }
        let write = |at, bytes: Option<Vec<u8>>, version: Option<&String>| Write {
            at,
            value: bytes.map(|bytes| Stored { bytes, version: version.cloned(), sealed: false }),
        };
        for look in &effective {
            let link = &links[look.link];
            for StateWrite { scope, key, value } in &look.answer.writes {
                writes_shared |= is_shared(*scope);
                let at = self.snapshot.key(&link.owner, *scope, key);
                writes.push(write(at, value.clone(), Some(&link.policy.description().version)));
            }
            labels.extend(look.answer.effects.labels.iter().cloned());
        }
        if !labels.is_empty() {
            let (at, labels) = self.snapshot.label_write(labels).await?;
            writes.push(write(at, labels, None));
        }

        writes.extend(to_remember.into_iter().map(|at| write(at, Some(Vec::new()), None)));

        let finding = if open.is_empty() {
            Finding::Ruled(self.ruling(&effective).into())
        } else {
            Finding::Asked(self.question(open, consent).into())
        };
        let record = self.record(&finding, steps, approved || consent.is_for(&self.event));
        let vault = &self.snapshot.session.vault;
        for value in writes.iter_mut().filter_map(|write| write.value.as_mut()) {
            value.sealed |= vault.is_exposed_by(&value.bytes);
        }
        let commit = Commit { reads: self.snapshot.take_reads(), writes, record: record.into() };
        Ok(Outcome { finding, commit, writes_shared })
    }

    async fn asks(&self, consent: &Consent) -> Result<Asks, StoreError> {
        let mut asks = Asks::default();
        for look in &self.looks {
            let Verdict::Ask(reason) = &look.answer.verdict else { continue };
            let link = &self.snapshot.chain.links[look.link];
            let ask = (link.owner.clone(), reason.clone());
            let words = Digest::of_parts(&[&link.owner, reason]).hex();
            let standing = self.snapshot.key("approved", Scope::Session, &words);
            if consent.covers(&self.event, &ask) {
                asks.to_remember
                    .extend((link.policy.can_last && consent.lasts(&ask)).then_some(standing));
            } else if link.policy.can_last && self.snapshot.read(standing).await?.is_some() {
                asks.approved = true;
            } else if asks.open.iter().all(|(_, known)| *known != ask) {
                asks.open.push((look.link, ask));
            }
        }
        Ok(asks)
    }

    fn question(&self, open: Vec<(usize, Ask)>, consent: &Consent) -> Question {
        let (chain, record) = (&self.snapshot.chain, &self.snapshot.session.record);
        let policies = || open.iter().map(|(link, _)| &chain.links[*link].policy);
        let timeout = policies().filter_map(|policy| policy.ask_timeout).min();
        Question {
            id: random_hex::<16>(),
            session: record.id.clone(),
            user: record.user.clone(),
            event: Arc::clone(&self.event),
            rewritten: !self.versions.is_empty(),
            action: self.action.clone(),
            asks: policies()
                .zip(&open)
                .map(|(policy, (_, ask))| policy.objection(&ask.1))
                .collect(),
            timeout: timeout.or(chain.agent.ask_timeout).unwrap_or(DEFAULT_ASK_TIMEOUT),
            can_last: policies().all(|policy| policy.can_last),
            consent: consent.with(&self.event, open.iter().map(|(_, ask)| ask.clone()).collect()),
        }
    }

    fn ruling(&self, effective: &[&Look]) -> Ruling {
        let policy = |link: usize| &self.snapshot.chain.links[link].policy;
        let mut directives = Directives::default();
        for look in effective {
            let effects = &look.answer.effects;
            for reminder in &effects.reminders {
                if !directives.reminders.contains(reminder) {
                    directives.reminders.push(reminder.clone());
                }
            }
            if look.revision == self.versions.len() {
                let session = &self.snapshot.session;
                let bind = |cap| session.bind(&self.snapshot.chain.links[look.link], cap);
                directives.caps.extend(effects.caps.iter().map(bind));
                directives.permit |= effects.permit && self.denial.is_none();
            }
            directives.another_turn =
                directives.another_turn.or_else(|| effects.another_turn.clone());
            directives.stop = directives
                .stop
                .or_else(|| Some(policy(look.link).objection(effects.stop.as_ref()?)));
        }
        Ruling {
            event: Event::clone(&self.event),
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

    fn record(&self, finding: &Finding, mut steps: Vec<Step>, approved: bool) -> AuditRecord {
        let objecting = |decision, Objection { policy, reason }| (decision, policy, Some(reason));
        let (decision, policy, reason) = match finding {
            Finding::Asked(question) => objecting(Decision::Ask, question.summary()),
            Finding::Ruled(ruling) => match ruling.denial.clone() {
                Some(denial) => objecting(Decision::Deny, denial),
                None => (Decision::Allow, ruling.allowed_by.clone(), None),
            },
        };
        let context = &self.snapshot.context;
        let mut blank = self.snapshot.session.blank_record(&self.event, context.now);
        // For a replay. These are no part of the action, and so not of the digest.
        if let Some(model) = context.model.as_ref().filter(|_| self.event.model().is_none()) {
            blank.event["context"]["model"] = self.snapshot.session.vault.conceal(model).into();
        }
        if let Some(Usage { cost, unpriced_tokens, .. }) = self.snapshot.charged {
            blank.event["context"]["charged"] =
                json!({"cost_usd": cost.usd(), "unpriced_tokens": unpriced_tokens});
        }
        // A gauge counts the event's writes, which have yet to land.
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

fn is_shared(scope: Scope) -> bool {
    matches!(scope, Scope::User | Scope::Server)
}
