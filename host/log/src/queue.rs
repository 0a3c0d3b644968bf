//! Writing from a thread of its own, so that a reader who falls behind stalls no decision.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

use super::line::{Format, Line};

const MAX_WAITING: usize = 16_384;
/// Lines gather for this long, or each request would pay for waking the thread.
const PAUSE: Duration = Duration::from_millis(20);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Queue {
    pub format: Format,
    lines: SyncSender<Line>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    unwritten: AtomicU64,
    dropped: AtomicU64,
}

impl Queue {
    pub fn start(format: Format) -> Self {
        let ((lines, waiting), counts) = (sync_channel(MAX_WAITING), Arc::<Counts>::default());
        let queue = Self { format, lines, counts: Arc::clone(&counts) };
        std::thread::spawn(move || {
            while let Ok(first) = waiting.recv() {
                std::thread::sleep(PAUSE);
                let mut lines =
                    Vec::from_iter([first].into_iter().chain(waiting.try_iter().take(MAX_WAITING)));
                let count = lines.len() as u64;
                if let dropped @ 1.. = counts.dropped.swap(0, Ordering::Relaxed) {
                    let message =
                        format!("{dropped} lines were dropped, because the log is read too slowly");
                    lines.push(Line::new(Level::WARN, message));
                }
                let text: String =
                    lines.into_iter().map(|line: Line| line.render(format) + "\n").collect();
                _ = io::stderr().write_all(text.as_bytes());
                counts.unwritten.fetch_sub(count, Ordering::Release);
            }
        });
        queue
    }

    pub fn flush(&self) {
        let started = Instant::now();
        while self.counts.unwritten.load(Ordering::Acquire) > 0 && started.elapsed() < FLUSH_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl<S: Subscriber> Layer<S> for &'static Queue {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line::new(*event.metadata().level(), String::new());
        event.record(&mut line);
        self.counts.unwritten.fetch_add(1, Ordering::Relaxed);
        if self.lines.try_send(line).is_err() {
            self.counts.unwritten.fetch_sub(1, Ordering::Relaxed);
            self.counts.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}
