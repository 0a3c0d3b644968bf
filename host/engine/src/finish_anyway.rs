//! Finishes work whose caller has stopped waiting for it.

use std::pin::Pin;
use std::task::Poll;

/// Runs `work` in place. If the future is dropped first, the work goes on to its end in a task.
pub fn finish_anyway<F: Future<Output: Send> + Send + 'static>(
    work: F,
) -> impl Future<Output = F::Output> {
    struct Unfinished<F: Future<Output: Send> + Send + 'static>(Option<Pin<Box<F>>>);

    impl<F: Future<Output: Send> + Send + 'static> Drop for Unfinished<F> {
        fn drop(&mut self) {
            if let (Some(work), Ok(runtime)) =
                (self.0.take(), tokio::runtime::Handle::try_current())
            {
                runtime.spawn(work);
            }
        }
    }

    let mut unfinished = Unfinished(Some(Box::pin(work)));
    std::future::poll_fn(move |cx| {
        // It is taken out while it runs, so that work which has panicked is not run again.
        let slot = &mut unfinished;
        let Some(mut work) = slot.0.take() else { return Poll::Pending };
        let poll = work.as_mut().poll(cx);
        slot.0 = poll.is_pending().then_some(work);
        poll
    })
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn work_whose_caller_has_gone_is_finished() {
        let ((go, waiting), (end, ended)) = (oneshot::channel(), oneshot::channel());
        assert!(
            finish_anyway(async move { end.send(waiting.await.unwrap()) }).now_or_never().is_none()
        );
        go.send(7).unwrap();
        assert_eq!(ended.await, Ok(7));
    }
}
