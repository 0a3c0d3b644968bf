//! How many times the latest steps have come.

use std::collections::BTreeSet;

use checkrein_sdk::prelude::*;

pub const LONGEST_CYCLE: usize = 5;

/// The fingerprints of a call and, once it is known, of its result.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Step {
    pub call: u64,
    pub result: Option<u64>,
    /// Whether the call only lets time pass, or sleeps among other things.
    #[serde(default)]
    pub waits: bool,
}

/// 0 if the last step is part of no loop.
pub fn count(steps: &[Step], window: usize, threshold: f64) -> usize {
    let similarity = |steps: &[Step]| 1.0 - (distinct(steps) - 1) as f64 / (window - 1) as f64;
    let alike = steps.windows(window).rev().take_while(|it| similarity(it) >= threshold).count();
    let by_window = if alike == 0 { 0 } else { alike + window - 1 };
    let cycles = (2..=LONGEST_CYCLE).map(|length| cycles(steps, length));
    cycles.filter(|count| *count >= window).fold(by_window, usize::max)
}

/// A result that is not known is taken to be like another of the same call.
fn distinct(steps: &[Step]) -> usize {
    let known = |call| steps.iter().filter(move |it| it.call == call).find_map(|it| it.result);
    let outcomes = steps.iter().map(|step| (step.call, step.result.or_else(|| known(step.call))));
    outcomes.collect::<BTreeSet<_>>().len()
}

fn cycles(steps: &[Step], length: usize) -> usize {
    let pairs = steps.windows(length + 1).rev().map(|span| [span[0], span[length]]);
    pairs.take_while(|pair| distinct(pair) == 1).count() / length + 1
}
