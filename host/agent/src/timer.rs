//! The run's clock, which stands still while a person is being asked.

use std::sync::Arc;
use std::time::Duration;

use checkrein_engine::{Answer, Approver, Question};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

/// Wraps an approver to learn when questions are open.
pub struct RunTimer {
    approver: Arc<dyn Approver>,
    open_questions: watch::Sender<usize>,
    /// The total time paused so far, and the instant at which that was last brought up to date.
    paused: Mutex<(Duration, Instant)>,
}

impl RunTimer {
    /// A clock that stands still while `approver` is asked through it.
    pub fn new(approver: Arc<dyn Approver>) -> Arc<Self> {
        Arc::new(Self {
            approver,
            open_questions: watch::Sender::new(0),
            paused: Mutex::new((Duration::ZERO, Instant::now())),
        })
    }

    /// Waits until the clock has run for this long.
    pub(crate) async fn run_for(&self, mut left: Duration) {
        let mut open = self.open_questions.subscribe();
        loop {
            _ = open.wait_for(|open| *open == 0).await;
            let resumed = Instant::now();
            if timeout(left, open.wait_for(|open| *open > 0)).await.is_err() {
                return;
            }
            left = left.saturating_sub(resumed.elapsed());
        }
    }

    /// Stops the clock for a question that is asked elsewhere.
    pub(crate) fn pause(&self) -> Pause<'_> {
        self.count_question(|open| open + 1);
        Pause(self)
    }

    /// How long it has stood still.
    pub fn waited(&self) -> Duration {
        self.count_question(|open| open);
        self.paused.lock().0
    }

    fn count_question(&self, change: impl FnOnce(usize) -> usize) {
        self.open_questions.send_modify(|open| {
            let (total, since) = &mut *self.paused.lock();
            *total += if *open > 0 { since.elapsed() } else { Duration::ZERO };
            (*open, *since) = (change(*open), Instant::now());
        });
    }
}

/// Keeps the clock still until it is dropped.
pub(crate) struct Pause<'a>(&'a RunTimer);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.count_question(|open| open - 1);
    }
}

#[async_trait::async_trait]
impl Approver for RunTimer {
    async fn ask(&self, question: &Question) -> Answer {
        let _pause = self.pause();
        self.approver.ask(question).await
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    struct NoPerson;

    #[async_trait::async_trait]
    impl Approver for NoPerson {
        async fn ask(&self, _: &Question) -> Answer {
            Answer::Unattended
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_for_a_person_is_not_counted() {
        let (timer, started) = (RunTimer::new(Arc::new(NoPerson)), Instant::now());
        let question = async {
            sleep(Duration::from_secs(4)).await;
            let _pause = timer.pause();
            sleep(Duration::from_secs(100)).await;
        };
        tokio::join!(timer.run_for(Duration::from_secs(10)), question);
        assert_eq!((started.elapsed().as_secs(), timer.waited().as_secs()), (110, 100));
    }
}
