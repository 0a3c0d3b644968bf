//! Getting the write-ahead log onto the disk. One sync serves every commit before it.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::watch;

use crate::{Result, StoreError};

/// How long a commit that nobody waits for may stay off the disk before its sync begins.
const DELAY: Duration = Duration::from_millis(50);

pub struct Syncer {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    commits: AtomicU64,
    /// Whether a commit has been made since the last sync began.
    is_due: AtomicBool,
    is_awaited: AtomicBool,
    is_closing: AtomicBool,
    /// How many commits the last sync covered, and why it failed if it did.
    synced: watch::Sender<(u64, Option<String>)>,
}

impl Syncer {
    /// SQLite locks the database and its index, and not the log, so closing `log` releases no lock.
    pub fn start(log: File) -> std::io::Result<Self> {
        Self::syncing_with(move || log.sync_data())
    }

    fn syncing_with(
        sync: impl Fn() -> std::io::Result<()> + Send + 'static,
    ) -> std::io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let own = Arc::clone(&shared);
        let thread =
            thread::Builder::new().name("store-sync".into()).spawn(move || own.run(sync))?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub fn note_commit(&self) {
        self.shared.commits.fetch_add(1, SeqCst);
        if !self.shared.is_due.swap(true, SeqCst) {
            self.wake();
        }
    }

    /// Resolves when every commit so far is on the disk.
    pub async fn sync(&self) -> Result<()> {
        let mut synced = self.shared.synced.subscribe();
        let wanted = self.shared.commits.fetch_add(1, SeqCst) + 1;
        self.shared.is_awaited.store(true, SeqCst);
        self.wake();
        let failure =
            synced.wait_for(|(count, _)| *count >= wanted).await.ok().and_then(|it| it.1.clone());
        failure.map_or(Ok(()), |cause| {
            Err(StoreError::Database(format!("its log cannot be synced: {cause}")))
        })
    }

    fn wake(&self) {
        self.thread.iter().for_each(|it| it.thread().unpark());
    }
}

impl Shared {
    fn run(&self, sync: impl Fn() -> std::io::Result<()>) {
        let is_urgent = || self.is_awaited.load(SeqCst) || self.is_closing.load(SeqCst);
        loop {
            while !self.is_due.load(SeqCst) && !is_urgent() {
                thread::park();
            }
            if !is_urgent() {
                thread::park_timeout(DELAY);
            }
            let is_last = self.is_closing.load(SeqCst);
            if self.is_due.swap(false, SeqCst) | self.is_awaited.swap(false, SeqCst) {
                let count = self.commits.load(SeqCst);
                let failure = sync().err().map(|error| error.to_string());
                failure
                    .iter()
                    .for_each(|cause| tracing::error!("the store's log cannot be synced: {cause}"));
                self.synced.send_replace((count, failure));
            }
            if is_last {
                return;
            }
        }
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, SeqCst);
        self.wake();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_commit_is_synced_unasked_and_a_waiter_hears_of_a_failure() {
        let ((began, syncs), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let syncer = Syncer::syncing_with(move || {
            began.send(()).unwrap();
            answers.recv().unwrap()
        });
        let syncer = syncer.unwrap();
        syncer.note_commit();
        syncs.recv().unwrap();

        // These come while that sync is under way, so it cannot serve them. One more serves them all.
        let mut waiters = Box::pin(futures_util::future::join_all((0..8).map(|_| syncer.sync())));
        assert!(futures_util::FutureExt::now_or_never(&mut waiters).is_none());
        answer.send(Ok(())).unwrap();
        answer.send(Err(std::io::Error::other("the disk is gone"))).unwrap();
        assert!(
            waiters
                .await
                .iter()
                .all(|it| it.as_ref().is_err_and(|it| it.to_string().contains("is gone")))
        );
        assert_eq!(syncs.try_iter().count(), 1);
    }
}
