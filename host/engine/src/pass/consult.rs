//! Puts the event to one policy, and applies its entry's settings to its verdict and effects.

use std::sync::Arc;
use std::time::Instant;

use checkrein_config::{Mode, OnError};
use checkrein_model::{Gauge, Phase, Verdict};
use checkrein_runtime::{Effects, GuestError, PolicyInput, PolicyOutput};
use checkrein_store::{Step, StepVerdict};

use super::{Pass, PolicyEvaluation, Traversal};
use crate::Policy;
use crate::chain::Link;
use crate::view::{View, unavailable};

/// One policy's output, or why it failed, with every original concealed.
pub(super) struct PolicyResult {
    pub result: Result<PolicyOutput, String>,
    pub step: Step,
}

impl Pass {
    /// Returns the verdict that the chain is to obey.
    pub(super) async fn consult(
        &mut self,
        index: usize,
        link: &Link,
        traversal: Traversal,
    ) -> Verdict {
        let policy = &*link.policy;
        let ran_early = self.masker_results.iter().position(|(at, _)| *at == index);
        let PolicyResult { result, step } = match ran_early.filter(|_| self.versions.is_empty()) {
            Some(at) => self.masker_results.swap_remove(at).1,
            None => self.run_policy(link, traversal).await,
        };
        self.steps.push(step);
        if let Some(recording) = &self.snapshot.overrides.recording {
            recording.consulted.lock().insert(policy.name.clone());
        }

        let mut output = result.unwrap_or_else(|cause| PolicyOutput {
            verdict: match policy.on_error {
                OnError::Deny => Verdict::Deny(failure_reason(&cause)),
                OnError::Abstain => Verdict::Abstain,
            },
            effects: Effects::default(),
            writes: Vec::new(),
        });
        let asked = matches!(output.verdict, Verdict::Ask(_));
        if policy.mode == Mode::Shadow {
            // Its own state is kept, or a shadow limit could never be seen to fill up.
            (output.verdict, output.effects) = (Verdict::Abstain, Effects::default());
        }
        if output.verdict == Verdict::Allow && !policy.can_settle() {
            output.verdict = Verdict::Abstain;
        }
        let (vault, mut rewritten) =
            (self.snapshot.session.vault(), output.effects.rewritten.take().map(|it| *it));
        if policy.masks() && Phase::MASKED.contains(&self.event.phase()) && !vault.is_empty() {
            rewritten = Some(vault.concealed(rewritten.as_ref().unwrap_or(&self.event)));
        }
        if let Some(event) = rewritten.filter(|event| *event != *self.event) {
            self.revise(event);
        }
        let verdict = output.verdict.clone();
        self.evaluations.push(PolicyEvaluation {
            link: index,
            revision: self.versions.len(),
            asked,
            output,
        });
        verdict
    }

    pub(super) async fn run_policy(&self, link: &Link, traversal: Traversal) -> PolicyResult {
        let (session, started) = (&self.snapshot.session, Instant::now());
        let view = View {
            snapshot: Arc::clone(&self.snapshot),
            owner: link.owner.clone(),
            team: link.team.clone(),
            attached_to: session.attaching_session(link).clone(),
            policy: Arc::clone(&link.policy),
            exchanges: Arc::default(),
            migrations: Arc::default(),
        };
        let (exchanges, migrations) = (Arc::clone(&view.exchanges), Arc::clone(&view.migrations));
        let result = self.evaluate(link, view, traversal).await;
        if result.is_ok() {
            self.snapshot.migrations.lock().extend(migrations.lock().drain());
        }
        let result = result.map_err(|failure| session.vault().conceal(&failure.to_string()).into());
        let exchanges = std::mem::take(&mut *exchanges.lock());
        PolicyResult { step: Step { exchanges, ..step(&link.policy, &result, started) }, result }
    }

    async fn evaluate(
        &self,
        link: &Link,
        view: View,
        traversal: Traversal,
    ) -> Result<PolicyOutput, GuestError> {
        let (snapshot, session) = (&self.snapshot, &self.snapshot.session);
        let input = PolicyInput {
            event: Arc::clone(&self.event),
            action: self.action.clone(),
            restored: Arc::clone(&self.restored),
            vault: Arc::clone(session.vault()),
            context: Arc::clone(&snapshot.context),
            is_allowed: self.is_settled(link),
            probe: snapshot.overrides.probe.clone(),
            extra_time: view.max_call_time(),
            attached_to: view.attached_to.clone(),
            host: Box::new(view),
        };
        let mut output =
            session.engine.instances.evaluate(&link.policy, &session.share, input).await?;
        let masked = std::mem::take(&mut output.effects.masked);
        if !masked.is_empty() && !link.policy.description().masks {
            return Err(GuestError::Malformed(
                "it used `mask`, and was not declared with `masks`".into(),
            ));
        }
        if link.policy.masks() {
            session.keep_originals(masked).await?;
        }
        session.conceal_output(&mut output);
        let effects = &mut output.effects;
        snapshot.admit_labels(link, &mut effects.labels).await?;

        // A policy that would change the event again is not obeyed, or the pass might never end. For a
        // model request, the later policy's choice of model stands. A tool call is denied, since
        // letting it through would undo this policy's change.
        effects.rewritten.take_if(|event| **event == *self.event);
        if traversal == Traversal::Final
            && effects.rewritten.take().is_some()
            && self.event.phase() == Phase::ToolCall
        {
            output.verdict = Verdict::Deny(
                "A later policy changed this call, and this one would change it again.".into(),
            );
        }
        // Even a policy with `rewrite: false` may be the first to choose a model. That undoes no other
        // policy's change, and every other policy judges the choice.
        let is_first_choice = self.event.phase() == Phase::LlmRequest && self.versions.is_empty();
        if !link.policy.can_rewrite && !is_first_choice && effects.rewritten.take().is_some() {
            output.verdict =
                Verdict::Deny("It would change this action, and has `rewrite: false`.".into());
        }
        effects.caps.retain(|cap| snapshot.chain.spends_from(cap.account, link.team.as_ref()));
        for cap in effects.caps.iter().filter(|cap| cap.otherwise.is_none()) {
            let spent = snapshot.spent(session.attaching_session(link), cap.account).await;
            let spent = spent.map_err(unavailable)?.cost;
            effects.gauges.push(Gauge {
                name: "spend".into(),
                value: spent.usd(),
                limit: Some(cap.limit.usd()),
                is_usd: true,
                account: Some(cap.account),
            });
            if spent >= cap.limit
                && !snapshot.is_free(&self.event)
                && !matches!(output.verdict, Verdict::Deny(_))
            {
                output.verdict = Verdict::Deny(format!(
                    "The spend cap of {} is reached ({spent} spent).",
                    cap.limit
                ));
            }
        }
        Ok(output)
    }
}

/// How the reason begins when a policy's failure denies. A decision over HTTP has no other sign of that.
pub const FAILURE_PREFIX: &str = "The policy failed: ";

/// The reason for the denial that a failure means.
pub(crate) fn failure_reason(cause: &str) -> String {
    format!("{FAILURE_PREFIX}{}.", cause.trim_end_matches('.'))
}

fn step(policy: &Policy, result: &Result<PolicyOutput, String>, started: Instant) -> Step {
    let (verdict, reason) = match result.as_ref().map(|output| &output.verdict) {
        Ok(Verdict::Abstain) => (StepVerdict::Abstain, None),
        Ok(Verdict::Allow) => (StepVerdict::Allow, None),
        Ok(Verdict::Ask(reason)) => (StepVerdict::Ask, Some(reason.clone())),
        Ok(Verdict::Deny(reason)) => (StepVerdict::Deny, Some(reason.clone())),
        Err(cause) => (StepVerdict::Error, Some(cause.clone())),
    };
    Step {
        source: Arc::clone(&policy.source),
        verdict,
        reason,
        exchanges: Vec::new(),
        gauges: result.as_ref().map(|output| output.effects.gauges.clone()).unwrap_or_default(),
        standing_approval: None,
        shadow: policy.mode == Mode::Shadow,
        micros: started.elapsed().as_micros() as u64,
    }
}
