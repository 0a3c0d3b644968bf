//! Components of the world `policy`.

mod catalog;
mod context;
mod effects;
mod event;
mod grants;
mod input;
mod migration;
mod registry;
mod shell;
mod state;
mod tools;

use std::sync::Arc;

use bindings::checkrein::plugin as wit;
use bindings::exports::checkrein::plugin::judge;
use checkrein_config::{Limits, Signer};
use checkrein_model::{Digest, Verdict, prefix};
pub use input::{Context, PolicyHost, PolicyInput};
use wasmtime::Store;
use wasmtime::component::{Component, ComponentExportIndex, HasSelf, Instance, InstancePre};

use crate::guest::{Guest, Listeners, SharedMemory, finish_call, start_call, wrong_world};
use crate::{GuestError, LoadError, Outline, Runtime, World};
pub use effects::Effects;
pub use registry::Description;
pub use state::StateWrite;

const REASON_CHARS: usize = 4000;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "policy",
        imports: {
            "checkrein:plugin/state": async | trappable,
            "checkrein:plugin/context.labels": async | trappable,
            "checkrein:plugin/context.is-hidden": async | trappable,
            "checkrein:plugin/context.can-restore": async | trappable,
            "checkrein:plugin/context.writable-paths": async | trappable,
            "checkrein:plugin/context.time-waited": async | trappable,
            "checkrein:plugin/context.spent": async | trappable,
            "checkrein:plugin/context.team-spent": async | trappable,
            "checkrein:plugin/context.recent-calls": async | trappable,
            "checkrein:plugin/llm": async | trappable,
            "checkrein:plugin/http.send": async | trappable,
            "checkrein:plugin/http.post": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "checkrein:plugin/tools.call": crate::policy::tools::Call,
            "checkrein:plugin/shell.command": crate::policy::shell::Command,
        },
    });
}

/// What a policy instance is in the middle of.
#[derive(Default)]
enum Job {
    #[default]
    Idle,
    Describing(Vec<registry::Draft>),
    Evaluating(Box<Evaluation>),
}

struct Evaluation {
    input: PolicyInput,
    effects: Effects,
    state: state::Pending,
}

type PolicyGuest = Guest<Job>;

impl PolicyGuest {
    fn evaluation(&mut self) -> Result<&mut Evaluation, GuestError> {
        match &mut self.job {
            Job::Evaluating(evaluation) => Ok(evaluation),
            _ => Err(GuestError::malformed(
                "it used the event, context, state or effects outside `evaluate`",
            )),
        }
    }
}

impl wit::types::Host for PolicyGuest {}

impl wit::log::Host for PolicyGuest {
    fn debug(&mut self, message: String) -> wasmtime::Result<()> {
        Guest::debug(self, &message)
    }

    fn panicked(&mut self, message: String) -> wasmtime::Result<()> {
        Guest::panicked(self, message)
    }
}

/// Inside an async function, all the host's functions would be compiled anew in each crate that awaits it, and most of
/// those are built for size.
fn link(component: &Component) -> wasmtime::Result<InstancePre<PolicyGuest>> {
    Guest::link(component, |linker| {
        bindings::Policy::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
    })
}

/// A compiled component, and what it says of its policies.
pub struct PolicyModule {
    digest: Digest,
    signer: Option<Signer>,
    descriptions: Vec<Description>,
    pre: InstancePre<PolicyGuest>,
    exports: bindings::PolicyIndices,
    migration: Option<ComponentExportIndex>,
}

impl PolicyModule {
    /// Compiles a component, checks it against the world, and has it describe itself.
    pub async fn load(runtime: &Runtime, bytes: &[u8]) -> Result<Self, LoadError> {
        let (digest, Outline { signer, .. }, component) =
            runtime.compile(bytes, World::Policy).await?;
        let pre = link(&component).map_err(wrong_world("policy"))?;
        let exports = bindings::PolicyIndices::new(&pre).map_err(wrong_world("policy"))?;
        let migration = migration::export(&component);
        let mut module = Self { digest, signer, descriptions: Vec::new(), pre, exports, migration };

        let mut instance = module.start(Limits::default()).await?;
        if let Some(export) = &module.migration {
            instance.migrate(export).map_err(wrong_world("migrating-policy"))?;
        }
        let PolicyInstance { mut store, exports, .. } = instance;
        store.data_mut().job = Job::Describing(Vec::new());
        let result = start_call(&mut store)
            .run(exports.checkrein_plugin_judge().call_describe(&mut store))
            .await;
        finish_call(&store, result.map(Ok))?;
        if let Job::Describing(drafts) = store.into_data().job {
            module.descriptions = registry::check(drafts)?;
        }
        Ok(module)
    }

    /// The digest of the component's bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Who signed it.
    pub fn signer(&self) -> Option<&Signer> {
        self.signer.as_ref()
    }

    /// The policies that it holds.
    pub fn descriptions(&self) -> &[Description] {
        &self.descriptions
    }

    /// The policies that all these modules hold, by name.
    pub fn descriptions_in(modules: &[Arc<Self>]) -> Vec<&Description> {
        let mut all = Vec::from_iter(modules.iter().flat_map(|module| &module.descriptions));
        all.sort_by_key(|description| &description.name);
        all
    }

    /// A new instance of one of its policies.
    pub async fn instantiate(
        &self,
        handler: &str,
        params: &str,
        limits: Limits,
    ) -> Result<PolicyInstance, GuestError> {
        let PolicyInstance { mut store, instance, exports, first_sizes } =
            self.start(limits).await?;
        let judge = exports.checkrein_plugin_judge();
        let result = start_call(&mut store)
            .run(judge.call_configure(&mut store, handler, &params.to_owned()))
            .await;
        finish_call(&store, result)?;
        let first_sizes = (first_sizes.0, store.data().memory.used());
        Ok(PolicyInstance { store, instance, exports, first_sizes })
    }

    async fn start(&self, limits: Limits) -> Result<PolicyInstance, GuestError> {
        let mut store = Guest::store(self.pre.engine(), Job::Idle, limits);
        let result = start_call(&mut store).run(self.pre.instantiate_async(&mut store)).await;
        let instance = finish_call(&store, result.map(Ok))?;
        let exports = self.exports.load(&mut store, &instance);
        let exports = finish_call(&store, exports.map(Ok))?.into();
        let size = store.data().memory.used();
        Ok(PolicyInstance { store, instance, exports, first_sizes: (size, size) })
    }
}

/// One configured policy, with a memory of its own.
pub struct PolicyInstance {
    store: Store<PolicyGuest>,
    instance: Instance,
    exports: Box<bindings::Policy>,
    /// Its memory when it had been made, and when it had been configured.
    first_sizes: (usize, usize),
}

/// A policy's verdict, and all that comes with it. Nothing in it has taken effect yet.
#[derive(Debug)]
pub struct PolicyOutput {
    /// The verdict.
    pub verdict: Verdict,
    /// Its effects.
    pub effects: Effects,
    /// Its writes to the policy's own state.
    pub writes: Vec<StateWrite>,
}

impl PolicyInstance {
    /// How many bytes of memory it has taken since it was made. What it began with is shared with its
    /// component's other instances until it is written.
    pub fn own_memory(&self) -> usize {
        self.store.data().memory.used() - self.first_sizes.0
    }

    /// How many of those it has taken to judge events.
    pub fn growth(&self) -> usize {
        self.store.data().memory.used() - self.first_sizes.1
    }

    /// Judges one event. An instance that fails is not given back, since it may be in any state.
    pub async fn evaluate(
        self,
        input: PolicyInput,
        memory: SharedMemory,
    ) -> Result<(PolicyOutput, Self), GuestError> {
        let Self { mut store, instance, exports, first_sizes } = self;
        store.data().set_time(input.context.now);
        *store.data().output.listeners() =
            Listeners { vault: Some(Arc::clone(&input.vault)), probe: input.probe.clone() };
        store.data_mut().memory.shared = Some(memory);
        let extra_time = input.extra_time;
        let evaluation =
            Evaluation { input, effects: Effects::default(), state: state::Pending::default() };
        store.data_mut().job = Job::Evaluating(evaluation.into());

        let result = start_call(&mut store)
            .extended(extra_time)
            .run(exports.checkrein_plugin_judge().call_evaluate(&mut store))
            .await;
        let verdict = finish_call(&store, result)?;
        let guest = store.data_mut();
        let vault = Arc::clone(&guest.evaluation()?.input.vault);
        // Concealed first, since the cut could leave half an original that no longer matches.
        let reason = |text: String| {
            guest.output.spend(text.len()).map(|()| shortened(&vault.conceal(&text)))
        };
        let verdict = match verdict {
            judge::Verdict::Abstain => Verdict::Abstain,
            judge::Verdict::Allow => Verdict::Allow,
            judge::Verdict::Ask(text) => Verdict::Ask(reason(text)?),
            judge::Verdict::Deny(text) => Verdict::Deny(reason(text)?),
        };
        let evaluation = guest.evaluation()?;
        let effects = std::mem::take(&mut evaluation.effects);
        let writes = std::mem::take(&mut evaluation.state).into_writes();
        (guest.job, guest.memory.shared) = (Job::Idle, None);
        *guest.output.listeners() = Listeners::default();
        Ok((
            PolicyOutput { verdict, effects, writes },
            Self { store, instance, exports, first_sizes },
        ))
    }
}

/// Cuts a long reason, and adds a digest of all of it. An approval covers one reason, so two that
/// differ only after the cut must still differ.
fn shortened(reason: &str) -> String {
    match prefix(reason, REASON_CHARS) {
        whole if whole == reason => whole.into(),
        start => format!("{start}… (reason {})", &Digest::of(reason).hex()[..16]),
    }
}
