//! Components of the world `adapter`.

mod launch;
mod run;

use bindings::checkrein::plugin as wit;
use checkrein_config::Limits;
use wasmtime::component::{Component, HasSelf};

use crate::guest::{Guest, finish_call, start_call, wrong_world};
use crate::{GuestError, LoadError, Outline, Runtime};
pub use launch::{Capture, Delivery, EnvValue, Launch, ManifestEntry};
pub use run::ResolvedRun;

/// A launch holds the whole prompt, so an adapter may say more than a policy.
const OUTPUT_KB: u32 = 32 << 10;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "adapter",
        imports: { default: trappable },
        exports: { default: async },
    });
}

struct Job {
    pack: String,
    settings: String,
    run: Option<ResolvedRun>,
    launch: Launch,
}

type AdapterGuest = Guest<Job>;

impl wit::types::Host for AdapterGuest {}

impl wit::log::Host for AdapterGuest {
    fn debug(&mut self, message: String) -> wasmtime::Result<()> {
        Guest::debug(self, &message)
    }

    fn panicked(&mut self, message: String) -> wasmtime::Result<()> {
        Guest::panicked(self, message)
    }
}

/// A compiled adapter component.
#[derive(Clone)]
pub struct Adapter {
    pre: bindings::AdapterPre<AdapterGuest>,
    /// The pack that it carries, as JSON.
    pub pack: Option<String>,
}

impl Adapter {
    /// Compiles a component and checks it against the world.
    pub async fn load(runtime: &Runtime, bytes: &[u8]) -> Result<Self, LoadError> {
        let (_, outline, component) = runtime.compile(bytes, crate::World::Adapter).await?;
        Self::link(&component, outline).map_err(wrong_world("adapter"))
    }

    /// It is no part of `load`, so that it is compiled only once.
    fn link(component: &Component, outline: Outline) -> wasmtime::Result<Self> {
        let pre = Guest::link(component, |linker| {
            bindings::Adapter::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
        })?;
        Ok(Self { pre: bindings::AdapterPre::new(pre)?, pack: outline.pack })
    }

    /// The program and wires of the agent that `pack` configures. It and `settings` are JSON.
    pub async fn describe(&self, pack: &str, settings: &str) -> Result<Launch, GuestError> {
        self.call(pack, settings, None).await
    }

    /// How to start that agent for one run. The caller must check the result.
    pub async fn render(
        &self,
        pack: &str,
        settings: &str,
        run: ResolvedRun,
    ) -> Result<Launch, GuestError> {
        self.call(pack, settings, Some(run)).await
    }

    async fn call(
        &self,
        pack: &str,
        settings: &str,
        run: Option<ResolvedRun>,
    ) -> Result<Launch, GuestError> {
        let rendering = run.is_some();
        let job =
            Job { pack: pack.into(), settings: settings.into(), run, launch: Launch::default() };
        let mut store = Guest::store(
            self.pre.engine(),
            job,
            Limits { output_kb: OUTPUT_KB, ..Limits::default() },
        );
        let deadline = start_call(&mut store);
        let call = async {
            let exports = self.pre.instantiate_async(&mut store).await?;
            let renderer = exports.checkrein_plugin_renderer();
            if rendering {
                renderer.call_render(&mut store).await
            } else {
                renderer.call_describe(&mut store).await
            }
        };
        let result = deadline.run(call).await;
        finish_call(&store, result)?;
        Ok(store.into_data().job.launch)
    }
}
