//! Keeping a session's masked originals, and keeping them out of what the engine hands on.

use std::sync::Arc;

use checkrein_model::{
    Digest, Event, EventData, Masked, Objection, Request, Ruling, Vault, Verdict,
};
use checkrein_runtime::{Answer, Failure};

use crate::pass::Pass;
use crate::snapshot::Snapshot;
use crate::view::unavailable;
use crate::{Occasion, Question, Session};

impl Session {
    /// What has been masked in the session's tree.
    pub fn vault(&self) -> &Arc<Vault> {
        &self.vault
    }

    /// Names the policies that mask, with their parameters, if there are any. Text that was
    /// screened under another name must be screened again.
    pub fn maskers(&self) -> Option<Digest> {
        let chain = self.chain();
        let maskers = chain.links.iter().map(|link| &link.policy).filter(|policy| policy.masks());
        let names: Vec<String> = maskers
            .map(|policy| {
                format!("{} {} {}", policy.module(), policy.description().name, policy.params)
            })
            .collect();
        (!names.is_empty()).then(|| Digest::of(names.join("\n")))
    }

    /// Shows text to the policies that mask, so that the vault learns what it holds. Nothing is
    /// judged, counted or recorded.
    pub async fn screen(self: &Arc<Self>, text: String) -> Result<(), Objection> {
        let request = Request { user_content: text, ..Request::default() };
        let event = Arc::new(Event::from_agent(EventData::Request(request)));
        Pass::new(Snapshot::new(self, &Occasion::default(), &Arc::default()), &event).scout().await
    }

    /// Values are stored before any placeholder for them exists.
    pub(crate) async fn keep_originals(&self, values: Vec<Masked>) -> Result<(), Failure> {
        let new = self.vault.unknown(values).map_err(Failure::Host)?;
        if !new.is_empty() {
            let keeping = self.engine.store.keep_originals(self.root().clone(), new.clone());
            keeping.await.map_err(unavailable)?;
            let vault = Arc::clone(&self.vault);
            let adding = tokio::task::spawn_blocking(move || vault.add(new));
            adding.await.map_err(|error| Failure::Host(error.to_string()))?;
        }
        Ok(())
    }

    /// Conceals all that a policy says to people, to the model and to other policies.
    pub(crate) fn conceal_answer(&self, Answer { verdict, effects, .. }: &mut Answer) {
        let reason = match verdict {
            Verdict::Ask(reason) | Verdict::Deny(reason) => Some(reason),
            Verdict::Abstain | Verdict::Allow => None,
        };
        let labels = effects.labels.iter_mut().flat_map(|(name, value)| [name, value]);
        let notes = effects
            .reminders
            .iter_mut()
            .chain(&mut effects.another_turn)
            .chain(&mut effects.approval_scope);
        let gauges = effects.gauges.iter_mut().map(|gauge| &mut gauge.name);
        for text in
            reason.into_iter().chain(gauges).chain(labels).chain(notes).chain(&mut effects.stop)
        {
            self.vault.conceal_text(text);
        }
    }

    /// Tells the overseer of a ruling.
    pub(crate) fn announce(&self, ruling: &Ruling) {
        if self.vault.is_empty() {
            return self.overseer.observe(ruling);
        }
        let event = self.vault.concealed(&ruling.event);
        let action = self.action(&event).map(Arc::new);
        self.overseer.observe(&Ruling { event, action, versions: Vec::new(), ..ruling.clone() });
    }

    /// A question as a person may be shown it.
    pub fn conceal_question(&self, question: &Question) -> Question {
        if self.vault.is_empty() {
            return question.clone();
        }
        let event = self.vault.concealed(&question.event);
        Question {
            action: self.action(&event).map(Arc::new),
            event: event.into(),
            ..question.clone()
        }
    }
}
