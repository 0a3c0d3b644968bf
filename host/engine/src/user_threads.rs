//! Where work runs that would hold up the threads that decide.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::{Notify, Semaphore};
use tokio::task::{JoinError, JoinHandle};

/// One user's share of the machine for heavy work: a quarter of the cores, or one. The work runs on
/// threads of its own, among which the system divides the time, and takes turns whenever it yields.
#[derive(Clone)]
pub struct UserThreads(Arc<Semaphore>);

impl Default for UserThreads {
    fn default() -> Self {
        static THREADS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 4).max(1))
        });
        Self(Semaphore::new(*THREADS).into())
    }
}

impl UserThreads {
    /// Runs all of `work` here. Dropping the future cancels it.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> T {
        // In a task, since work on these threads may itself wait for other work on them.
        let mut task =
            AbortOnDrop(tokio::spawn(poll_on_threads(Arc::clone(&self.0), Box::pin(work))));
        output((&mut task.0).await).await
    }

    /// Begins `work` on this thread, unless all the user's threads are busy, and moves it here once it
    /// yields. A guest yields within two ticks of its clock.
    pub fn run_if_slow<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> impl Future<Output = T> {
        // It is boxed at once, or every future around this one would be as large as it, and be copied.
        let mut work = Box::pin(work);
        async move {
            if self.0.available_permits() > 0
                && let Poll::Ready(output) =
                    std::future::poll_fn(|cx| Poll::Ready(work.as_mut().poll(cx))).await
            {
                return output;
            }
            self.run(work).await
        }
    }
}

#[derive(Default)]
struct WakeSignal(Notify);

impl Wake for WakeSignal {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

async fn poll_on_threads<F: Future<Output: Send> + Send + 'static>(
    permits: Arc<Semaphore>,
    mut work: Pin<Box<F>>,
) -> F::Output {
    let wake_signal = Arc::<WakeSignal>::default();
    loop {
        let (permit, waker) =
            (Arc::clone(&permits).acquire_owned().await, Waker::from(Arc::clone(&wake_signal)));
        let polling = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            (work.as_mut().poll(&mut Context::from_waker(&waker)), work)
        });
        work = match output(polling.await).await {
            (Poll::Ready(output), _) => return output,
            (Poll::Pending, work) => work,
        };
        wake_signal.0.notified().await;
    }
}

/// A task's output, or its panic in the caller. If the task was cancelled, this never returns: the
/// runtime is shutting down, and will drop the caller too.
async fn output<T>(joined: Result<T, JoinError>) -> T {
    match joined.map_err(JoinError::try_into_panic) {
        Ok(output) => output,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => std::future::pending().await,
    }
}

struct AbortOnDrop<T>(JoinHandle<T>);

impl<T> Drop for AbortOnDrop<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::sync::oneshot;

    use super::*;

    /// This runtime has one thread, which the second half of the work would block for good.
    #[tokio::test]
    async fn work_that_yields_leaves_the_deciding_thread() {
        let (user_threads, (release, released)) = (UserThreads::default(), mpsc::channel());
        let (began, beginning) = oneshot::channel();
        let heavy = user_threads.run_if_slow(async move {
            tokio::task::yield_now().await;
            began.send(()).unwrap();
            released.recv().unwrap()
        });
        let light = async {
            beginning.await.unwrap();
            release.send(UserThreads::default().run(async { 7 }).await).unwrap();
        };
        assert_eq!(tokio::join!(heavy, light).0, 7);
    }

    #[tokio::test]
    async fn work_on_a_users_threads_can_wait_for_other_work_on_them() {
        let user_threads = UserThreads(Semaphore::new(1).into());
        let inner = user_threads.clone();
        assert_eq!(user_threads.run(async move { inner.run_if_slow(async { 7 }).await }).await, 7);
    }
}
