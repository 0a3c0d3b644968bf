//! The last answer of an agent that gives it to no hook, and writes it in a log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::condition::Condition;
use crate::dialect::AnswerLog;

/// How much of the log's end is searched.
const TAIL_BYTES: u64 = 4 << 20;
/// How long to wait for the log, which the agent may write only after it has run the hook.
const LOG_TIMEOUT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(25);

/// The answer that came before the end of a turn, whose payload is `stop`.
pub fn answer(log: &AnswerLog, stop: &Value) -> Option<String> {
    let (path, started) = (stop.pointer(&log.path)?.as_str()?, Instant::now());
    while started.elapsed() < LOG_TIMEOUT {
        let tail = tail(path).unwrap_or_default();
        let lines = tail.rsplit(|byte| *byte == b'\n');
        let mut events = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        if events.any(|event| Condition::all_hold(&log.end, &event, stop)) {
            let message = events.find(|event| Condition::all_hold(&log.message, event, stop))?;
            return message.pointer(&log.text)?.as_str().map(String::from);
        }
        std::thread::sleep(PAUSE);
    }
    None
}

fn tail(path: &str) -> Option<Vec<u8>> {
    // Opening a pipe would wait past any deadline.
    let length = std::fs::metadata(path).ok().filter(|it| it.is_file())?.len();
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
    Some(tail)
}
