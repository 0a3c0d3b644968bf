//! What a finished pass amounts to: a final decision or a question, and what to commit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{
    Decision, Digest, Directives, EventData, FinalDecision, Json, Objection, Origin, Phase, Scope,
    Usage, Verdict, headline, random_hex,
};
use checkrein_runtime::StateWrite;
use checkrein_store::{AuditRecord, StateKey, Step, StoreError, StoredValue};
use serde::Serialize;
use serde_json::json;

use super::{Pass, PolicyEvaluation};
use crate::approval::{Ask, Consent, EXACT_SCOPE};
use crate::chain::Link;
use crate::snapshot::SandboxList;
use crate::{AlwaysApproval, ChainDecision, Policy, Question, always};

const DEFAULT_ASK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// A pass's result, not yet committed.
pub struct StagedDecision {
    pub chain_decision: ChainDecision,
    pub record: AuditRecord,
    /// In order. None is a deletion.
    pub writes: Vec<(StateKey, Option<StoredValue>)>,
}

/// The asks of one pass, by what covers them.
#[derive(Default)]
struct Asks {
    open: Vec<OpenAsk>,
    /// Where to note those that a person has just approved for the session.
    to_remember: Vec<StateKey>,
    /// All of the user's approvals that last for good, if a person has just added to them.
    always: Option<Vec<AlwaysApproval>>,
    /// Each link whose ask an earlier approval for the session covers, with that approval's scope.
    standing: Vec<(usize, String)>,
}

/// An ask that nothing covers yet.
struct OpenAsk {
    link: usize,
    reason: String,
    scope: String,
    ask: Ask,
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

/// Names a policy with those who answer it, so that no approval outlasts a change of them.
fn asker(link: &Link) -> String {
    match link.answer_rule() {
        rule if rule.is_usual() => link.owner.to_string(),
        rule => json!([link.owner, rule]).to_string(),
    }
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

    async fn asks(&self, consent: &Consent) -> Result<Asks, StoreError> {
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
    fn question(&self, mut open: Vec<OpenAsk>, consent: &Consent) -> Question {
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

    /// The changed files that these policies' verdicts are about. There are none if one of them is about all.
    fn files_named_by(&self, objects: impl Fn(&PolicyEvaluation) -> bool) -> Vec<String> {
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
