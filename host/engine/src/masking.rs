//! Keeping a session's masked originals, and keeping them out of what the engine hands on.

use std::sync::Arc;

use checkrein_model::{
    Digest, Event, EventData, FinalDecision, Masked, Objection, Request, Vault, Verdict,
};
use checkrein_runtime::{GuestError, PolicyOutput};
use checkrein_store::StoreError;

use crate::pass::Pass;
use crate::snapshot::Snapshot;
use crate::{EventContext, Question, Session, Transaction};

impl Transaction {
    /// Shows text to the policies that mask, so that the vault learns what it holds. Nothing is
    /// judged, counted or recorded. The inner error is a policy's failure.
    pub async fn screen(&self, text: String) -> Result<Result<(), Objection>, StoreError> {
        self.enter().await?;
        let request = Request { user_content: text, ..Request::default() };
        let event = Arc::new(Event::from_agent(EventData::Request(request)));
        let mut pass =
            Pass::new(Snapshot::new(self, &EventContext::default(), &Arc::default()), &event);
        let screened = Box::pin(pass.run_maskers()).await;
        self.enter().await.map(|()| screened)
    }
}

impl Session {
    /// What has been masked in the session's tree.
    pub fn vault(&self) -> &Arc<Vault> {
        &self.tree.vault
    }

    /// A digest of the policies that mask, with their parameters, if there are any. Text that was
    /// screened under another digest must be screened again.
    pub fn maskers(&self) -> Option<Digest> {
        self.chain().maskers
    }

    /// [`Transaction::screen`], committed.
    pub async fn screen(self: &Arc<Self>, text: &str) -> Result<(), Objection> {
        let transaction = Transaction::new(self);
        let screened = transaction.run(|| transaction.screen(text.into())).await;
        screened
            .map_err(|error| Objection::by_host(format!("The text cannot be masked: {error}.")))?
    }

    /// Adds masked values to the vault. They are stored with the tree's next batch, and so no later
    /// than any placeholder for them.
    pub(crate) async fn keep_originals(&self, values: Vec<Masked>) -> Result<(), GuestError> {
        let new = self.vault().unknown(values).map_err(GuestError::Host)?;
        if !new.is_empty() {
            self.tree.memory.lock().unsaved.extend(new.clone());
            self.tree.add_to_vault(new).await;
        }
        Ok(())
    }

    /// Conceals all that a policy says to people, to the model and to other policies.
    pub(crate) fn conceal_output(&self, PolicyOutput { verdict, effects, .. }: &mut PolicyOutput) {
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
            self.vault().conceal_text(text);
        }
    }

    /// Tells the observer of a final decision.
    pub(crate) fn announce(&self, decided: &FinalDecision) {
        if !self.engine.observer().wants_decisions() {
            return;
        }
        if self.vault().is_empty() {
            return self.engine.observer().decided(decided);
        }
        let event = Arc::new(self.vault().concealed(&decided.event));
        let action = self.action(&event).map(Arc::new);
        self.engine.observer().decided(&FinalDecision {
            event,
            action,
            versions: Vec::new(),
            ..decided.clone()
        });
    }

    /// A question as a person may be shown it.
    pub fn conceal_question(&self, question: &Question) -> Question {
        if self.vault().is_empty() {
            return question.clone();
        }
        let event = self.vault().concealed(&question.event);
        Question {
            model: question.model.as_deref().map(|model| self.vault().conceal(model).into_owned()),
            action: self.action(&event).map(Arc::new),
            event: event.into(),
            ..question.clone()
        }
    }
}
