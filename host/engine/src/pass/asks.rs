//! Works out which of a pass's asks still need a person's approval.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{Digest, Phase, Scope, Verdict, headline, random_hex};
use checkrein_store::{StateKey, StoreError};
use serde_json::json;

use super::Pass;
use crate::approval::{Ask, Consent, EXACT_SCOPE};
use crate::chain::Link;
use crate::{AlwaysApproval, Policy, Question, always};

const DEFAULT_ASK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// The asks of one pass, by what covers them.
#[derive(Default)]
pub(super) struct Asks {
    pub open: Vec<OpenAsk>,
    /// Where to note those that a person has just approved for the session.
    pub to_remember: Vec<StateKey>,
    /// All of the user's approvals that last for good, if a person has just added to them.
    pub always: Option<Vec<AlwaysApproval>>,
    /// Each link whose ask an earlier approval for the session covers, with that approval's scope.
    pub standing: Vec<(usize, String)>,
}

/// An ask that nothing covers yet.
pub(super) struct OpenAsk {
    link: usize,
    reason: String,
    scope: String,
    ask: Ask,
}

/// Names a policy with those who answer it, so that no approval outlasts a change of them.
fn asker(link: &Link) -> String {
    match link.answer_rule() {
        rule if rule.is_usual() => link.owner.to_string(),
        rule => json!([link.owner, rule]).to_string(),
    }
}

impl Pass {
    pub(super) async fn asks(&self, consent: &Consent) -> Result<Asks, StoreError> {
        let mut asks = Asks::default();
        for evaluation in &self.evaluations {
            let Verdict::Ask(reason) = &evaluation.output.verdict else { continue };
            let link = &self.snapshot.chain.links[evaluation.link];
            let stated = evaluation.output.effects.approval_scope.as_deref();
            let scope = stated.unwrap_or(EXACT_SCOPE).to_owned();
            let asker = asker(link);
            let ask = (
                asker.clone(),
                stated.map_or(reason.clone(), |it| json!([reason, it]).to_string()),
            );
            let covered = match stated {
                Some(words) => Digest::of_parts(&["scope", &asker, words]),
                None => Digest::of_parts(&["action", &asker, reason, &self.identity().hex()]),
            };
            let standing = self.snapshot.key(&"approved".into(), Scope::Session, &covered.hex());
            let always = self.always_approval(link, stated, reason);
            if consent.covers(&self.event, &ask) {
                if let Some(new) = always.filter(|_| consent.is_always(&ask)) {
                    let mut all = match asks.always.take() {
                        Some(all) => all,
                        None => self.always_approvals().await?,
                    };
                    all.retain(|it| it.id != new.id);
                    all.push(new);
                    asks.always = Some(all);
                }
                asks.to_remember.extend(
                    (link.policy.allow_for_session && consent.lasts(&ask)).then_some(standing),
                );
            } else if link.policy.allow_for_session && self.snapshot.read(standing).await?.is_some()
            {
                asks.standing.push((evaluation.link, scope));
            } else if let Some(wanted) = always
                && self.always_approvals().await?.iter().any(|it| it.id == wanted.id)
            {
                asks.standing.push((evaluation.link, format!("{scope}, always in this project")));
            } else if asks.open.iter().all(|open| open.ask != ask) {
                asks.open.push(OpenAsk {
                    link: evaluation.link,
                    reason: reason.clone(),
                    scope,
                    ask,
                });
            }
        }
        Ok(asks)
    }

    /// Names the action as it would go ahead.
    fn identity(&self) -> Digest {
        let vault = self.snapshot.session.vault();
        match self.action.as_ref().filter(|_| self.event.phase() == Phase::ToolCall) {
            Some(action) => action.identity(vault),
            None => vault.concealed(&self.event).digest(),
        }
    }

    /// The workspace in which a policy's question may be approved for good, if it may. Only actions recur.
    fn workspace_for_always(&self, policy: &Policy) -> Option<&str> {
        let is_action =
            matches!(self.event.phase(), Phase::ToolCall | Phase::Network | Phase::HttpRequest);
        self.snapshot.context.workspace.as_deref().filter(|_| is_action && policy.allow_always)
    }

    /// What approving a policy's question for good would store. `stated` is the scope that it gives, if any.
    fn always_approval(
        &self,
        link: &Link,
        stated: Option<&str>,
        reason: &str,
    ) -> Option<AlwaysApproval> {
        let policy = &link.policy;
        let (workspace, session) = (self.workspace_for_always(policy)?, &self.snapshot.session);
        let covered =
            stated.map_or_else(|| json!([reason, self.identity().hex()]), |words| json!([words]));
        let is_plain = link.team.is_none() && policy.answer_rule.is_usual();
        let name = if is_plain { policy.name.clone() } else { asker(link) };
        let id =
            Digest::of_parts(&[workspace, policy.level.name(), &name, &covered.to_string()]).hex();
        let exactly = || {
            let event = session.vault().concealed(&self.event);
            format!("exactly {}", headline(&event, self.snapshot.action(&event).as_ref()))
        };
        let covers = stated.map_or_else(exactly, String::from);
        Some(AlwaysApproval {
            id,
            workspace: workspace.into(),
            policy: policy.name.clone(),
            covers,
            at: session.now(),
        })
    }

    async fn always_approvals(&self) -> Result<Vec<AlwaysApproval>, StoreError> {
        Ok(always::parse(self.snapshot.stored(&always::key(&self.snapshot.context.user)).await?))
    }

    /// The question for those who answer the first of the asks. Any others are asked once they have accepted.
    pub(super) fn question(&self, mut open: Vec<OpenAsk>, consent: &Consent) -> Question {
        let (chain, record) = (&self.snapshot.chain, &self.snapshot.session.record);
        let answer_rule = chain.links[open[0].link].answer_rule();
        open.retain(|ask| chain.links[ask.link].answer_rule() == answer_rule);
        let policies = || open.iter().map(|ask| &chain.links[ask.link].policy);
        let scopes: BTreeSet<_> = open.iter().map(|ask| ask.scope.as_str()).collect();
        let timeout = policies().filter_map(|policy| policy.ask_timeout).min();
        Question {
            id: random_hex::<16>(),
            session: record.id.clone(),
            user: record.user.clone(),
            team: chain.team.as_deref().map(String::from),
            model: self.event.model().map(String::from).or(self.snapshot.context.model.clone()),
            answer_rule,
            event: Arc::clone(&self.event),
            rewritten: !self.versions.is_empty(),
            action: self.action.clone(),
            asks: policies()
                .zip(&open)
                .map(|(policy, ask)| policy.objection(&ask.reason))
                .collect(),
            timeout: timeout.or(chain.agent.ask_timeout).unwrap_or(DEFAULT_ASK_TIMEOUT),
            session_scope: policies()
                .all(|policy| policy.allow_for_session)
                .then(|| Vec::from_iter(scopes).join(", and ")),
            allows_always: policies().all(|policy| self.workspace_for_always(policy).is_some()),
            consent: consent
                .with(&self.event, open.iter().map(|open| open.ask.clone()).collect())
                .asked_at(self.snapshot.session.now())
                .about(self.files_named_by(|it| open.iter().any(|ask| ask.link == it.link))),
        }
    }
}
