//! What a finished pass amounts to: a ruling or a question, and what to commit.

use std::sync::Arc;

use checkrein_model::{Decision, Digest, Directives, Event, Objection, Ruling, Scope, Verdict};
use checkrein_store::{AuditRecord, Commit, StoreError, Write};

use super::{Look, Pass};
use crate::Question;
use crate::approval::{Approval, Ask};

/// A pass's result, not yet committed.
pub struct Outcome {
    pub conclusion: Conclusion,
    pub commit: Commit,
    /// Whether it writes state that other session trees share.
    pub writes_shared: bool,
}

pub enum Conclusion {
    Ruled(Box<Ruling>),
    /// With the action's digest, and the asks that an approval would cover.
    Asked(Question, Digest, Vec<Ask>),
}

impl Pass {
    pub async fn outcome(self, approval: &Approval) -> Result<Outcome, StoreError> {
        let digest = self.event.digest();
        let open =
            if self.denial.is_some() { Vec::new() } else { self.open_asks(approval, digest) };
        let asked = |link| self.looks.iter().any(|look| look.link == link && look.asked);
        let counts = |look: &&Look| open.is_empty() && (self.denial.is_none() || !asked(look.link));
        let effective: Vec<&Look> = self.looks.iter().filter(counts).collect();

        let links = &self.snapshot.session.links;
        let (mut writes, mut labels, mut writes_shared) = (Vec::new(), Vec::new(), false);
        for look in &effective {
            for write in &look.answer.writes {
                writes_shared |= matches!(write.scope, Scope::User | Scope::Server);
                writes.push((
                    self.snapshot.key(&links[look.link].owner, write.scope, &write.key),
                    write.value.clone(),
                ));
            }
            labels.extend(look.answer.effects.labels.iter().cloned());
        }
        if !labels.is_empty() {
            writes.push(self.snapshot.label_write(labels).await?);
        }

        let conclusion = if open.is_empty() {
            Conclusion::Ruled(self.ruling(&effective).into())
        } else {
            Conclusion::Asked(self.question(&open), digest, open)
        };
        let record = self.record(&conclusion, approval.is_for(digest));
        let vault = &self.snapshot.session.vault;
        let write = |(at, value): (_, Option<Vec<u8>>)| {
            let sealed = value.as_deref().is_some_and(|bytes| vault.is_exposed_by(bytes));
            Write { at, value, sealed }
        };
        let writes = writes.into_iter().map(write).collect();
        let commit = Commit { reads: self.snapshot.take_reads(), writes, record };
        Ok(Outcome { conclusion, commit, writes_shared })
    }

    fn open_asks(&self, approval: &Approval, digest: Digest) -> Vec<Ask> {
        let mut open = Vec::new();
        for look in &self.looks {
            if let Verdict::Ask(reason) = &look.answer.verdict {
                let ask = (look.link, reason.clone());
                if !approval.covers(digest, &ask) && !open.contains(&ask) {
                    open.push(ask);
                }
            }
        }
        open
    }

    fn question(&self, open: &[Ask]) -> Question {
        let session = &self.snapshot.session;
        let policy = |link: usize| &session.links[link].policy;
        Question {
            event: Arc::clone(&self.event),
            rewritten: !self.versions.is_empty(),
            action: self.action.clone(),
            asks: open.iter().map(|(link, reason)| policy(*link).objection(reason)).collect(),
            timeout: open
                .iter()
                .filter_map(|(link, _)| policy(*link).ask_timeout)
                .min()
                .unwrap_or(session.ask_timeout),
        }
    }

    fn ruling(&self, effective: &[&Look]) -> Ruling {
        let policy = |link: usize| &self.snapshot.session.links[link].policy;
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
                let bind = |cap| session.bind(&session.links[look.link], cap);
                directives.caps.extend(effects.caps.iter().map(bind));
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

    fn record(&self, conclusion: &Conclusion, approved: bool) -> AuditRecord {
        let objecting = |decision, Objection { policy, reason }| (decision, policy, Some(reason));
        let (decision, policy, reason) = match conclusion {
            Conclusion::Asked(question, ..) => objecting(Decision::Ask, question.summary()),
            Conclusion::Ruled(ruling) => match ruling.denial.clone() {
                Some(denial) => objecting(Decision::Deny, denial),
                None => (Decision::Allow, ruling.allowed_by.clone(), None),
            },
        };
        let context = &self.snapshot.context;
        let mut event = self.event.to_json();
        self.snapshot.session.vault.conceal_json(&mut event);
        AuditRecord {
            at: context.now,
            session: context.session.to_string(),
            user: context.user.clone(),
            agent: context.agent.clone(),
            phase: self.event.phase().name().into(),
            digest: Digest::of(event.to_string()).to_string(),
            event,
            decision,
            policy: policy.map(|(name, _)| name),
            reason,
            approved,
            micros: self.started.elapsed().as_micros() as u64,
            steps: self.steps.clone(),
        }
    }
}
