//! What every guest gets, policy or adapter: limits, a log, and WASI with nothing granted.

mod memory;
mod output;
mod probe;
mod wasi;

use std::time::Duration;

use checkrein_config::Limits;
use checkrein_model::Timestamp;
use futures_util::TryFutureExt;
use wasmtime::component::{Component, InstancePre, Linker, ResourceTable};
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::WasiCtx;

use crate::{GuestError, LoadError};
use memory::Memory;
pub use memory::SharedMemory;
pub use output::Listeners;
use output::Output;
pub use probe::Probe;
use wasi::Clock;

/// How often a running guest is interrupted, to be charged for its time and to let others run.
pub const TICK: Duration = Duration::from_millis(10);

/// A guest that sleeps uses no ticks, so a call is also cut off by the wall clock. The margin
/// keeps a busy machine from failing a guest that has hardly run.
const WALL_CLOCK_MARGIN: Duration = Duration::from_secs(10);

const MAX_HANDLES: usize = 65_536;

/// The host's side of one instance. `job` is what its world's interfaces read and write.
pub struct Guest<Job> {
    pub job: Job,
    pub table: ResourceTable,
    pub limits: Limits,
    pub output: Output,
    wasi: WasiCtx,
    clock: Clock,
    pub memory: Memory,
    ticks: u32,
    panic: Option<String>,
    sought_files: bool,
}

impl<Job: Send + 'static> Guest<Job> {
    /// Resolves a component's imports against WASI and the interfaces that `add_world` adds.
    pub fn link(
        component: &Component,
        add_world: impl FnOnce(&mut Linker<Self>) -> wasmtime::Result<()>,
    ) -> wasmtime::Result<InstancePre<Self>> {
        let mut linker = Linker::new(component.engine());
        wasi::add_to_linker(&mut linker)?;
        add_world(&mut linker)?;
        linker.instantiate_pre(component)
    }

    pub fn store(engine: &Engine, job: Job, limits: Limits) -> Store<Self> {
        let (clock, output) = (Clock::default(), Output::new(limits.output_kb));
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let wasi = wasi::context(&clock, &output);
        let memory = Memory::new(limits.memory_mb);
        let guest = Self {
            job,
            table,
            limits,
            output,
            wasi,
            clock,
            memory,
            ticks: 0,
            panic: None,
            sought_files: false,
        };

        let mut store = Store::new(engine, guest);
        store.limiter(|guest| &mut guest.memory);
        store.epoch_deadline_callback(|mut store| {
            let guest = store.data_mut();
            guest.ticks += 1;
            if TICK * guest.ticks > guest.limits.time() {
                return Err(GuestError::Time(guest.limits.time_ms).into());
            }
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }

    /// Sets the moment that the guest's wall clock shows.
    pub fn set_time(&self, now: Timestamp) {
        self.clock.set(now);
    }

    pub fn debug(&mut self, message: &str) -> wasmtime::Result<()> {
        Ok(self.output.log(message.as_bytes())?)
    }

    pub fn panicked(&mut self, message: String) -> wasmtime::Result<()> {
        self.output.spend(message.len())?;
        self.panic = Some(message);
        Ok(())
    }

    fn explain_failure(&self, failure: GuestError) -> GuestError {
        match failure {
            GuestError::Trap(_) | GuestError::Reported(_) if self.sought_files => {
                GuestError::Files(failure.into())
            }
            other => other,
        }
    }
}

/// Renews a guest's allowance of time and output, and gives the wall-clock limit on the next call.
pub fn start_call<Job>(store: &mut Store<Guest<Job>>) -> Deadline {
    // The next tick may come at once. It is charged, but does not interrupt a call that has hardly begun.
    store.set_epoch_deadline(2);
    let guest = store.data_mut();
    guest.output.reset();
    (guest.ticks, guest.panic, guest.sought_files) = (1, None, false);
    Deadline { time_ms: guest.limits.time_ms, wall: guest.limits.time() + WALL_CLOCK_MARGIN }
}

/// The wall-clock limit on one call.
pub struct Deadline {
    time_ms: u32,
    wall: Duration,
}

impl Deadline {
    pub fn extended(self, by: Duration) -> Self {
        Self { wall: self.wall + by, ..self }
    }

    pub fn run<T>(
        self,
        call: impl Future<Output = wasmtime::Result<T>>,
    ) -> impl Future<Output = wasmtime::Result<T>> {
        let late = move |_| Err(GuestError::Time(self.time_ms).into());
        tokio::time::timeout(self.wall, call).unwrap_or_else(late)
    }
}

/// Turns a trap, or an error that the guest returned, into its cause.
pub fn finish_call<Job: Send + 'static, T>(
    store: &Store<Guest<Job>>,
    result: wasmtime::Result<Result<T, String>>,
) -> Result<T, GuestError> {
    let guest = store.data();
    guest.output.listeners().probe.as_ref().inspect(|probe| probe.note_memory(guest.memory.used()));
    result.as_ref().err().and_then(probe::backtrace).inspect(|text| guest.output.show(text));
    result
        .map_err(|error| GuestError::from_trap(&error, guest.panic.as_deref()))
        .and_then(|returned| returned.map_err(|message| GuestError::reported(&message)))
        .map_err(|failure| guest.explain_failure(failure))
}

pub fn wrong_world(world: &'static str) -> impl Fn(wasmtime::Error) -> LoadError {
    move |error| LoadError::WrongWorld { world, cause: format!("{error:#}") }
}
