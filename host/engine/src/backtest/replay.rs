//! Recorded events, decided again under other rules. Nothing outside is called.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use checkrein_config::{Grants, HttpGrant};
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse};
use checkrein_model::{Decision, Event, EventData, Level, Money, Usage, has_placeholder};
use checkrein_store::{AuditRecord, RecordKind, Step, StepVerdict, Store};

use super::report::Tally;
use super::{OpenQuestions, Report, recorded_decision};
use crate::proposal::GATE;
use crate::{
    ADD_POLICY, Answer, Approver, Catalog, ChainDecision, ContextOverrides, Engine, EventContext,
    GrantedServices, OpenError, Question, Recording, Rules, Session, SessionSpec,
};

/// The rules whose effect a replay reports.
#[derive(Clone)]
pub struct Candidate {
    /// The agent and server levels that decide anew.
    pub rules: Rules,
    /// Whether the rules take the place of a recorded step's policy. Any other step is kept as it was
    /// recorded, as are all of the session level.
    pub replaces: Arc<dyn Fn(&Step) -> bool + Send + Sync>,
    /// Whether the rules run before the server policies whose recorded steps are kept, or else after them.
    pub runs_first: bool,
    /// The facts of models.
    pub catalog: Catalog,
}

/// Takes sessions, and then their records in the order of the trail.
pub struct Replay {
    engine: Arc<Engine>,
    replaces: Arc<dyn Fn(&Step) -> bool + Send + Sync>,
    runs_first: bool,
    catalog: Catalog,
    /// By recorded id.
    sessions: HashMap<String, Arc<Session>>,
    questions: OpenQuestions,
    tally: Tally,
}

/// A decision, who made it, and why.
#[derive(Clone)]
struct AttributedDecision {
    decision: Decision,
    policy: String,
    reason: String,
}

/// What the candidate made of one event.
struct Rerun {
    attributed: AttributedDecision,
    /// The names of the policies that ran.
    consulted: BTreeSet<String>,
    /// Whether it depends on something that was not recorded, such as an answer from outside.
    is_unknown: bool,
    /// Whether a server policy's ALLOW settled that level.
    has_settled: bool,
}

impl Replay {
    /// `scratch` is an empty store for the candidate's state. Each change gets `examples` at most.
    pub fn new(candidate: Candidate, scratch: Arc<dyn Store>, examples: usize) -> Self {
        let Candidate { rules, replaces, runs_first, catalog } = candidate;
        Self {
            engine: Engine::new(scratch, Arc::new(Offline), rules),
            replaces,
            runs_first,
            catalog,
            sessions: HashMap::new(),
            questions: OpenQuestions::default(),
            tally: Tally::new(examples),
        }
    }

    /// Adds the session that was recorded under `id`. One whose parent is not yet added is a root.
    pub async fn open(
        &mut self,
        id: &str,
        parent: Option<&str>,
        spec: SessionSpec,
    ) -> Result<(), OpenError> {
        let parent = parent.and_then(|parent| self.sessions.get(parent)).cloned();
        let session = self.engine.open(SessionSpec { parent, ..spec }, Arc::new(Offline)).await?;
        self.sessions.insert(id.into(), session);
        Ok(())
    }

    /// Takes the next record. Changes, and the records of other sessions, are passed over.
    pub async fn take(&mut self, record: &AuditRecord) -> Result<(), OpenError> {
        let session = self.sessions.get(&record.session).cloned();
        let Some(session) = session.filter(|_| record.phase != RecordKind::Change) else {
            return Ok(());
        };
        let is_outcome = self.questions.is_outcome(record);
        let is_refusal = record.steps.is_empty() && record.decision == Decision::Deny;
        let Some(event) = Event::from_json(&record.event).ok().filter(|_| !is_refusal) else {
            self.tally.report.not_comparable += u64::from(!is_outcome);
            return Ok(());
        };
        if let Some(usage) = charged(record, &event).filter(|_| !is_outcome) {
            session.charge_at(usage, record.at).await?;
        }

        let is_proposal = event.tool_call().is_some_and(|call| call.name == ADD_POLICY);
        let is_sessions =
            |step: &Step| step.level == Level::Session || is_proposal && step.policy == GATE;
        let (replaced, kept): (Vec<_>, Vec<_>) =
            record.steps.iter().partition(|step| !is_sessions(step) && (self.replaces)(step));
        let kept_decision = strictest(record, &kept);
        let is_servers = kept
            .iter()
            .any(|step| step.level == Level::Server && step.policy == kept_decision.policy);
        let is_ahead = !replaced.is_empty()
            || self.runs_first && (is_servers || kept_decision.decision != Decision::Deny);
        let mut rerun = match is_ahead || !self.is_cut_short(record, &kept, &kept_decision) {
            true => Some(self.rerun(&session, event, record).await),
            false => None,
        };
        // The record does not say whether an ALLOW would skip the policy that objected.
        rerun.iter_mut().for_each(|it| {
            it.is_unknown |= it.has_settled
                && is_ahead
                && is_servers
                && !replaced.iter().any(|step| step.verdict == StepVerdict::Allow)
        });
        if !is_outcome {
            self.compare(record, kept_decision, rerun);
        }
        Ok(())
    }

    /// What would change.
    pub fn finish(self) -> Report {
        self.tally.finish()
    }

    /// Whether a kept step would end the chain before it reached a policy that was added at its end.
    fn is_cut_short(
        &self,
        record: &AuditRecord,
        kept: &[&Step],
        kept_decision: &AttributedDecision,
    ) -> bool {
        let settles = |step: &&Step| {
            step.level == Level::Server
                && step.verdict == StepVerdict::Allow
                && record.policy.as_ref() == Some(&step.policy)
        };
        let always_runs = || self.engine.rules().server.iter().any(|it| it.description().always);
        kept_decision.decision == Decision::Deny || kept.iter().any(settles) && !always_runs()
    }

    /// Decides a recorded event under the candidate's rules. The record of an ASK is a dry run, since
    /// its action changes no state until it has its outcome. If the record is an ALLOW, any new
    /// question is approved.
    async fn rerun(&self, session: &Arc<Session>, event: Event, record: &AuditRecord) -> Rerun {
        let exchanges = record.steps.iter().flat_map(|step| step.exchanges.clone()).collect();
        let recording = Arc::new(Recording { exchanges, ..Recording::default() });
        let event_context = EventContext {
            model: event
                .model()
                .or(record.text_at(&["context", "model"]).as_deref())
                .map(String::from),
            catalog: Some(Arc::clone(&self.catalog)),
            charged: None,
            trace: None,
            overrides: ContextOverrides {
                at: Some(record.at),
                recording: Some(Arc::clone(&recording)),
                is_dry: record.decision == Decision::Ask,
                ..ContextOverrides::default()
            },
        };
        let event = Arc::new(event);
        let mut chain_decision = session.decide(&event, &event_context, None).await;
        let attributed = AttributedDecision::of(&chain_decision);
        let has_settled = matches!(
            &chain_decision,
            ChainDecision::Final(it) if matches!(it.allowed_by, Some((_, Level::Server)))
        );
        while let (ChainDecision::Asked(question), Decision::Allow) =
            (&chain_decision, record.decision)
        {
            chain_decision = session
                .decide(&event, &event_context, Some(&question.answered(Answer::Approved)))
                .await;
        }
        let consulted = std::mem::take(&mut *recording.consulted.lock());
        Rerun {
            attributed,
            consulted,
            has_settled,
            is_unknown: recording.has_missed.load(Ordering::Relaxed),
        }
    }

    fn compare(
        &mut self,
        record: &AuditRecord,
        kept_decision: AttributedDecision,
        rerun: Option<Rerun>,
    ) {
        let (was, mut now) = (recorded_decision(record), kept_decision);
        if let Some(Rerun { attributed, consulted, is_unknown, .. }) = rerun {
            now = if attributed.decision > now.decision { attributed } else { now };
            // The policy that objected saw the original, which a placeholder now stands for.
            let lacks_original = now.decision < was && has_placeholder(record.event.as_str());
            if is_unknown || lacks_original {
                self.tally.report.not_comparable += 1;
                return;
            }
            consulted.iter().for_each(|policy| self.tally.judged_by(policy));
        }
        self.tally.compared(record);
        if now.decision != was {
            let recorded = || strictest(record, &record.steps.iter().collect::<Vec<_>>());
            let AttributedDecision { policy, reason, .. } =
                if now.decision > was { now.clone() } else { recorded() };
            self.tally.changed(record, now.decision, &policy, &reason);
        }
    }
}

impl AttributedDecision {
    const ALLOW: Self =
        Self { decision: Decision::Allow, policy: String::new(), reason: String::new() };

    fn of(chain_decision: &ChainDecision) -> Self {
        let (decision, objection) = match chain_decision {
            ChainDecision::Asked(question) => (Decision::Ask, Some(question.summary())),
            ChainDecision::Final(decided) => (Decision::Deny, decided.denial.clone()),
        };
        objection.map_or(Self::ALLOW, |objection| Self {
            decision,
            policy: objection.policy.map_or("checkrein".into(), |(name, _)| name),
            reason: objection.reason,
        })
    }
}

/// The strictest decision that follows from some of a record's steps.
fn strictest(record: &AuditRecord, steps: &[&Step]) -> AttributedDecision {
    let denier = record.policy.as_ref().filter(|_| record.decision == Decision::Deny);
    let denies = |step: &&&Step| {
        denier == Some(&step.policy)
            && [StepVerdict::Deny, StepVerdict::Error].contains(&step.verdict)
    };
    let asks = |step: &&&Step| step.verdict == StepVerdict::Ask && !step.shadow;
    let attributed = |decision, step: &Step| AttributedDecision {
        decision,
        policy: step.policy.clone(),
        reason: step.reason.clone().unwrap_or_default(),
    };
    let denial = steps.iter().find(denies).map(|step| attributed(Decision::Deny, step));
    denial
        .or(steps.iter().find(asks).map(|step| attributed(Decision::Ask, step)))
        .unwrap_or(AttributedDecision::ALLOW)
}

/// What the gateway charged for the reply that a record is of.
fn charged(record: &AuditRecord, event: &Event) -> Option<Usage> {
    let EventData::LlmResponse(reply) = &event.data else { return None };
    Some(Usage {
        tokens: reply.usage?,
        cost: Money::from_usd(record.number_at(&["context", "charged", "cost_usd"])?),
        unpriced_tokens: record.number_at(&["context", "charged", "unpriced_tokens"])?,
        ..Usage::default()
    })
}

/// Stands in for the approver and the granted services. It is never called, since the recording answers
/// every call and a replay asks nobody.
struct Offline;

#[async_trait::async_trait]
impl Approver for Offline {
    async fn ask(&self, _: &Question) -> Answer {
        Answer::Unattended
    }
}

#[async_trait::async_trait]
impl GrantedServices for Offline {
    async fn complete(
        &self,
        _: &Arc<Session>,
        _: Option<&str>,
        _: &Completion,
        _: &mut Usage,
    ) -> Result<String, String> {
        Err("a replay calls no model".into())
    }

    async fn send(
        &self,
        _: &Grants,
        _: &HttpGrant,
        _: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        Err("a replay calls no server".into())
    }
}
