//! The Wasm engine, and compiling for it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use checkrein_config::Trust;
use checkrein_model::Digest;
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use crate::cache::Cache;
use crate::guest::TICK;
use crate::{LoadError, Outline, World};

/// Compiles components. Clones share one engine.
#[derive(Clone)]
pub struct Runtime {
    engine: Engine,
    cache: Option<Arc<Cache>>,
    in_background: bool,
    trust: Arc<Trust>,
}

impl Runtime {
    /// The largest component that is loaded.
    pub const MAX_COMPONENT_BYTES: usize = 128 << 20;

    /// Starts an engine that keeps compiled code in the folder `cache`, if that can be used.
    pub fn new(cache: Option<&Path>) -> Result<Self, LoadError> {
        let mut config = Config::new();
        config.epoch_interruption(true).cranelift_nan_canonicalization(true);
        // A panic's own frames would fill most of the usual twenty.
        config.wasm_backtrace_max_frames(std::num::NonZeroUsize::new(48));
        let engine = Engine::new(&config).map_err(|error| LoadError::Engine(error.to_string()))?;

        let weak = engine.weak();
        let tick = move || {
            while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(TICK);
            }
        };
        let ticker = thread::Builder::new().name("wasm-clock".into()).spawn(tick);
        ticker.map_err(|error| LoadError::Engine(error.to_string()))?;

        let cache = cache.and_then(|folder| {
            let warn = |error: &_| {
                tracing::warn!("not caching compiled components in {}: {error}", folder.display())
            };
            Cache::open(folder, &engine).inspect_err(warn).ok().map(Arc::new)
        });
        Ok(Self { engine, cache, in_background: false, trust: Arc::default() })
    }

    /// The same engine, for compiling while decisions are being made: one component at a time, on
    /// half of the cores.
    pub fn in_background(&self) -> Self {
        Self { in_background: true, ..self.clone() }
    }

    /// The same engine, which loads only what `trust` admits.
    pub fn trusting(&self, trust: &Trust) -> Self {
        Self { trust: trust.clone().into(), ..self.clone() }
    }

    /// Whose components it loads.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    /// Compiles on a thread of its own, so that decisions go on meanwhile.
    pub(crate) async fn compile(
        &self,
        bytes: &[u8],
        world: World,
    ) -> Result<(Digest, Outline, Component), LoadError> {
        let (runtime, bytes) = (self.clone(), bytes.to_vec());
        let compiled = tokio::task::spawn_blocking(move || {
            let outline = Outline::read(&bytes)?;
            runtime.trust.admit(outline.signer.as_ref()).map_err(LoadError::Untrusted)?;
            match outline.world()? {
                found if found == world => {
                    runtime.compile_here(&bytes).map(|(digest, it)| (digest, outline, it))
                }
                other => Err(LoadError::OtherWorld(other)),
            }
        });
        compiled.await.map_err(|error| LoadError::Engine(error.to_string()))?
    }

    fn compile_here(&self, bytes: &[u8]) -> Result<(Digest, Component), LoadError> {
        let digest = Digest::of(bytes);
        if let Some(component) = self.cache.as_ref().and_then(|cache| cache.get(digest)) {
            return Ok((digest, component));
        }
        let compile = || Component::from_binary(&self.engine, bytes);
        let component = if self.in_background { on_half_the_cores(compile)? } else { compile() }
            .map_err(|error| LoadError::Invalid(error.root_cause().to_string()))?;
        if let Some(Err(error)) = self.cache.as_ref().map(|cache| cache.put(digest, &component)) {
            tracing::warn!("could not cache the compiled component {digest}: {error}");
        }
        Ok((digest, component))
    }
}

/// Compiles one component at a time, in a pool of half the cores. Wasmtime spreads its work over the
/// threads of the pool that it is called in.
fn on_half_the_cores<T: Send>(compile: impl FnOnce() -> T + Send) -> Result<T, LoadError> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let threads = thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).max(1));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    Ok(pool.map_err(|error| LoadError::Engine(error.to_string()))?.install(compile))
}
