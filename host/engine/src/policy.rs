//! A handler with its parameters, attached at a level.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use checkrein_config::{
    AnswerRule, Grants, Handler, HttpGrant, Limits, Mode, OnError, PolicyEntry,
};
use checkrein_model::{Digest, Level, Objection, Phase};
use checkrein_runtime::{Description, GuestError, PolicyInstance, PolicyModule};
use checkrein_store::StepSource;

/// One attached policy, checked and ready to run.
pub struct Policy {
    /// The name of its entry.
    pub name: String,
    /// Who attached it.
    pub level: Level,
    /// Its parameters, as JSON.
    pub params: String,
    /// Whether its verdicts are enforced.
    pub mode: Mode,
    /// What its failure means.
    pub on_error: OnError,
    /// The labels that must hold for it to run, each with the values that will do.
    pub condition: Vec<(String, Vec<String>)>,
    /// What it may reach.
    pub grants: Grants,
    /// Those of its endpoints that the environment completes.
    pub endpoints: BTreeMap<String, HttpGrant>,
    /// The id of its record, if it was attached while the host ran.
    pub(crate) id: Option<String>,
    /// Whether an admin attached it to a session whose user may attach others.
    pub(crate) locked: bool,
    /// Whether its question may be approved for the rest of a session.
    pub(crate) allow_for_session: bool,
    /// Whether its question may be approved for good.
    pub(crate) allow_always: bool,
    pub(crate) answer_rule: AnswerRule,
    /// Whether it is skipped while a subscription covers the model.
    pub(crate) paid_only: bool,
    pub(crate) can_rewrite: bool,
    pub(crate) set_labels: Option<Vec<String>>,
    pub(crate) ask_timeout: Option<Duration>,
    /// Tells this attachment from every other in the process, whatever their names.
    pub(crate) serial: u64,
    /// How its steps name it.
    pub(crate) source: Arc<StepSource>,
    is_final: bool,
    limits: Limits,
    module: Arc<PolicyModule>,
    index: usize,
}

impl Policy {
    pub(crate) fn new(
        name: &str,
        level: Level,
        entry: &PolicyEntry,
        handler: &Handler,
        module: Arc<PolicyModule>,
        index: usize,
    ) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            name: name.into(),
            level,
            params: handler.params.to_string(),
            mode: entry.mode.unwrap_or_default(),
            on_error: entry.on_error.unwrap_or_default(),
            condition: entry.condition.clone(),
            grants: Grants::default(),
            endpoints: BTreeMap::new(),
            id: None,
            locked: false,
            allow_for_session: entry.allow_for_session.unwrap_or(true),
            allow_always: entry.allow_for_session != Some(false)
                && entry.allow_always != Some(false),
            answer_rule: entry.answer_rule(),
            paid_only: entry.paid_only == Some(true),
            can_rewrite: entry.rewrite.unwrap_or(true),
            set_labels: entry.set_labels.clone(),
            ask_timeout: entry.ask_timeout.map(Duration::from_secs),
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            source: StepSource::new(
                name,
                level,
                &module.descriptions()[index].name,
                module.digest().to_string(),
            )
            .with_params(&handler.params.to_string()),
            is_final: handler.is_final,
            limits: entry.limits.unwrap_or_default(),
            module,
            index,
        }
    }

    /// What its component says of it.
    pub fn description(&self) -> &Description {
        &self.module.descriptions()[self.index]
    }

    /// The digest of its component.
    pub fn module(&self) -> Digest {
        self.module.digest()
    }

    pub(crate) fn wants(&self, phase: Phase) -> bool {
        self.description().phases.contains(&phase)
    }

    /// Whether its ALLOW is more than an abstention.
    pub(crate) fn can_settle(&self) -> bool {
        self.is_final && self.mode == Mode::Enforce && !self.description().objects_only
    }

    /// Whether it masks text. In shadow mode it does not.
    pub(crate) fn masks(&self) -> bool {
        self.description().masks && self.mode == Mode::Enforce
    }

    pub(crate) fn calls_out(&self) -> bool {
        ["llm", "http"].iter().any(|capability| self.grants.includes(capability))
    }

    pub(crate) fn identity(&self) -> (String, Level) {
        (self.name.clone(), self.level)
    }

    pub(crate) fn objection(&self, reason: &str) -> Objection {
        Objection { policy: Some(self.identity()), reason: reason.into() }
    }

    pub(crate) async fn migrate(
        &self,
        from: &str,
        key: &str,
        value: &[u8],
    ) -> Result<Option<Vec<u8>>, GuestError> {
        let configured = (&*self.description().name, &*self.params, self.limits);
        self.module.migrate(configured, from, key, value).await
    }

    pub(crate) fn instantiate(
        &self,
    ) -> impl Future<Output = Result<PolicyInstance, GuestError>> + use<> {
        let (module, index, params, limits) =
            (Arc::clone(&self.module), self.index, self.params.clone(), self.limits);
        async move { module.instantiate(&module.descriptions()[index].name, &params, limits).await }
    }
}

/// The policies of one level, in order. Clones share them.
#[derive(Clone, Default)]
pub struct Policies(pub(crate) Arc<[Arc<Policy>]>);

impl FromIterator<Policy> for Policies {
    fn from_iter<I: IntoIterator<Item = Policy>>(policies: I) -> Self {
        Self(policies.into_iter().map(Arc::new).collect())
    }
}

impl Policies {
    /// These, and then the others.
    pub fn followed_by(&self, later: &Self) -> Self {
        Self(self.0.iter().chain(&*later.0).cloned().collect())
    }

    /// These, with each of the others in the place of the one that has its name.
    pub fn with_replaced(&self, others: &Self) -> Self {
        Self(
            self.0
                .iter()
                .map(|own| others.0.iter().find(|it| it.name == own.name).unwrap_or(own))
                .cloned()
                .collect(),
        )
    }

    /// Each policy, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Policy> {
        self.0.iter().map(Arc::as_ref)
    }

    /// Each policy, with the earlier ones whose ALLOW would skip it.
    pub fn with_skippers(&self) -> impl Iterator<Item = (&Policy, Vec<&Policy>)> {
        self.0.iter().enumerate().map(|(index, policy)| {
            let Description { always, phases, .. } = policy.description();
            let skips = |earlier: &&Policy| {
                !always && earlier.can_settle() && phases.iter().any(|phase| earlier.wants(*phase))
            };
            (&**policy, self.0[..index].iter().map(|earlier| &**earlier).filter(skips).collect())
        })
    }
}
