//! The threads that serve connections. Each connection stays on one, with all the tasks that it starts,
//! since waking another core takes longer than most steps of a request.

use std::io;
use std::sync::Arc;

use tokio::runtime::{Builder, Handle, Runtime};

pub struct Threads(Vec<Arc<Thread>>);

pub struct Thread {
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Threads {
    /// One for each core.
    pub fn start() -> io::Result<Self> {
        let start = |_| {
            let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
            Ok(Arc::new(Thread { handle: runtime.handle().clone(), runtime: Some(runtime) }))
        };
        (0..std::thread::available_parallelism()?.get())
            .map(start)
            .collect::<io::Result<_>>()
            .map(Self)
    }

    /// The thread with the fewest connections. The result counts as one more until it is dropped.
    pub fn least_busy(&self) -> Arc<Thread> {
        Arc::clone(self.0.iter().min_by_key(|it| Arc::strong_count(it)).expect("there is a core"))
    }
}

impl Thread {
    pub fn handle(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Thread {
    /// A runtime that is simply dropped waits for its threads, which a task must not do.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
