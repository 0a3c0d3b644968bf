//! Puts the event to one policy, and applies its entry's settings to the answer.

use std::sync::Arc;
use std::time::Instant;

use checkrein_model::Verdict;
use checkrein_model::config::{Mode, OnError};
use checkrein_runtime::{Answer, Effects, Failure, Inquiry};
use checkrein_store::Step;

use super::{Look, Pass, Walk};
use crate::Policy;
use crate::chain::Link;
use crate::snapshot::{View, unavailable};

impl Pass {
    /// Returns the verdict that the chain is to obey.
    pub(super) async fn consult(&mut self, index: usize, link: &Link, walk: Walk) -> Verdict {
        let (policy, started) = (&*link.policy, Instant::now());
        let view = View {
            snapshot: Arc::clone(&self.snapshot),
            owner: link.owner.clone(),
            attached_to: self.snapshot.session.attacher(link).clone(),
            policy: Arc::clone(&link.policy),
            exchanges: Arc::default(),
        };
        let exchanges = Arc::clone(&view.exchanges);
        let result = self.answer(link, view, walk).await;
        self.steps.push(Step {
            exchanges: std::mem::take(&mut exchanges.lock()),
            ..step(policy, &result, started)
        });

        let mut answer = result.unwrap_or_else(|failure| Answer {
            verdict: match policy.on_error {
                OnError::Deny => Verdict::Deny(format!("The policy failed: {failure}.")),
                OnError::Abstain => Verdict::Abstain,
            },
            effects: Effects::default(),
            writes: Vec::new(),
        });
        let asked = matches!(answer.verdict, Verdict::Ask(_));
        if policy.mode == Mode::Shadow {
            // Its own state is kept, or a shadow limit could never be seen to fill up.
            (answer.verdict, answer.effects) = (Verdict::Abstain, Effects::default());
        }
        if answer.verdict == Verdict::Allow && !policy.can_settle() {
            answer.verdict = Verdict::Abstain;
        }
        if let Some(event) = answer.effects.rewritten.take() {
            self.action = self.snapshot.action(&event).map(Arc::new);
            self.event = Arc::new(event);
            self.versions.push(Arc::clone(&self.event));
        }
        let verdict = answer.verdict.clone();
        self.looks.push(Look { link: index, revision: self.versions.len(), asked, answer });
        verdict
    }

    async fn answer(&self, link: &Link, view: View, walk: Walk) -> Result<Answer, Failure> {
        let snapshot = &self.snapshot;
        let inquiry = Inquiry {
            event: Arc::clone(&self.event),
            action: self.action.clone(),
            context: Arc::clone(&snapshot.context),
            patience: view.patience(),
            attached_to: view.attached_to.clone(),
            records: Box::new(view),
        };
        let mut answer = snapshot.session.engine.instances.evaluate(&link.policy, inquiry).await?;
        let effects = &mut answer.effects;
        snapshot.admit_labels(link, &mut effects.labels).await?;

        effects.rewritten.take_if(|event| event == &*self.event);
        if walk == Walk::FinalCall && effects.rewritten.take().is_some() {
            // Letting it through would undo this policy's change, and going round again might never end.
            answer.verdict = Verdict::Deny(
                "A later policy changed this call, and this one would change it again.".into(),
            );
        }
        for cap in &effects.caps {
            let spent = snapshot
                .spent(snapshot.session.attacher(link), cap.account)
                .await
                .map_err(unavailable)?
                .cost;
            if spent >= cap.limit && !matches!(answer.verdict, Verdict::Deny(_)) {
                answer.verdict = Verdict::Deny(format!(
                    "The spend cap of {} is reached ({spent} spent).",
                    cap.limit
                ));
            }
        }
        Ok(answer)
    }
}

fn step(policy: &Policy, result: &Result<Answer, Failure>, started: Instant) -> Step {
    let (verdict, reason) = match result.as_ref().map(|answer| &answer.verdict) {
        Ok(Verdict::Abstain) => ("abstain", None),
        Ok(Verdict::Allow) => ("allow", None),
        Ok(Verdict::Ask(reason)) => ("ask", Some(reason.clone())),
        Ok(Verdict::Deny(reason)) => ("deny", Some(reason.clone())),
        Err(failure) => ("error", Some(failure.to_string())),
    };
    Step {
        policy: policy.name.clone(),
        level: policy.level,
        handler: policy.description().name.clone(),
        module: policy.module().to_string(),
        verdict: verdict.into(),
        reason,
        exchanges: Vec::new(),
        shadow: policy.mode == Mode::Shadow,
        micros: started.elapsed().as_micros() as u64,
    }
}
