//! Keeping state small.

use std::collections::VecDeque;

/// Drops all but the newest `count` items.
pub fn keep_last<T>(items: &mut VecDeque<T>, count: usize) {
    items.drain(..items.len().saturating_sub(count));
}
