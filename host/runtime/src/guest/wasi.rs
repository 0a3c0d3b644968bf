//! WASI 0.2 with no files, sockets or environment.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use checkrein_model::Timestamp;
use wasmtime::component::{Linker, Val};
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};

use super::{Guest, Output};
use crate::GuestError;

/// The release of WASI that wasmtime defines. Guests built for other 0.2 releases resolve to it.
const WASI: &str = "0.2.12";

const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// Every way to get hold of a socket or a network.
const SOCKET_FUNCTIONS: [(&str, &str); 3] = [
    ("instance-network", "instance-network"),
    ("tcp-create-socket", "create-tcp-socket"),
    ("udp-create-socket", "create-udp-socket"),
];

pub fn context(clock: &Clock, output: &Output) -> WasiCtx {
    WasiCtx::builder()
        .stdout(output.clone())
        .stderr(output.clone())
        .wall_clock(clock.clone())
        .max_random_size(MAX_RANDOM_BYTES)
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .build()
}

/// The context already refuses files and sockets. The functions replaced here only let a failure
/// name the attempt as its cause.
pub fn add_to_linker<Job: Send>(linker: &mut Linker<Guest<Job>>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    for (interface, function) in SOCKET_FUNCTIONS {
        let mut instance = linker.instance(&format!("wasi:sockets/{interface}@{WASI}"))?;
        instance.func_new(function, |_, _, _, _| Err(GuestError::Socket.into()))?;
    }
    // Language runtimes list the folders as they start, so asking is not yet an offence.
    let mut preopens = linker.instance(&format!("wasi:filesystem/preopens@{WASI}"))?;
    preopens.func_new("get-directories", |mut store, _, _, results| {
        store.data_mut().sought_files = true;
        results.fill(Val::List(Vec::new()));
        Ok(())
    })?;
    linker.allow_shadowing(false);
    Ok(())
}

impl<Job: Send> WasiView for Guest<Job> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// A wall clock that shows the event's time, so that a decision can be repeated.
#[derive(Clone, Default)]
pub struct Clock(Arc<AtomicU64>);

impl Clock {
    pub fn set(&self, now: Timestamp) {
        self.0.store(now.as_millisecond().try_into().unwrap_or(0), Ordering::Relaxed);
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        Duration::from_millis(self.0.load(Ordering::Relaxed))
    }
}
