//! Label values that come from outside, kept few and short.

use std::collections::HashSet;

use parking_lot::Mutex;

/// What stands for the names that have no series of their own.
pub const OTHER: &str = "(other)";
const MAX_NAMES: usize = 256;
const MAX_BYTES: usize = 200;

/// The names that have series, first come, first served.
#[derive(Default)]
pub struct Names(Mutex<HashSet<String>>);

impl Names {
    /// A name that is new gets a series only if it `is_real`, so made-up ones use none up.
    pub fn label<'a>(&self, name: &'a str, is_real: bool) -> &'a str {
        let mut known = self.0.lock();
        let fits = is_real && known.len() < MAX_NAMES && name.len() <= MAX_BYTES;
        if known.contains(name) || fits && known.insert(name.into()) { name } else { OTHER }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_so_many_real_names_get_a_series_and_each_keeps_it() {
        let names = Names::default();
        assert_eq!(names.label("made up", false), OTHER);
        assert_eq!(names.label(&"x".repeat(MAX_BYTES + 1), true), OTHER);
        let kept = (0..1000).filter(|n| names.label(&n.to_string(), true) != OTHER);
        assert_eq!(kept.count(), MAX_NAMES);
        assert_eq!(names.label("0", false), "0");
    }
}
