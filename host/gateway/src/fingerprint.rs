//! Telling quickly whether some text has been seen before, since each request of a session repeats the last.

use std::collections::HashMap;
use std::sync::LazyLock;

use highway::{HighwayHash, HighwayHasher, Key};
use parking_lot::Mutex;

/// Work on a shorter text is done about as fast as its result is looked up.
pub const MIN_CACHED_BYTES: usize = 256;
const MAX_RESULTS: usize = 8192;

pub type Fingerprint = u128;

/// The key is this process's secret, so that no text can be made to pass for another.
pub fn fingerprint(parts: &[&str]) -> Fingerprint {
    static KEY: LazyLock<[u64; 4]> = LazyLock::new(rand::random);
    let mut hasher = HighwayHasher::new(Key(*KEY));
    for part in parts {
        hasher.append(&part.len().to_le_bytes());
        hasher.append(part.as_bytes());
    }
    let [high, low] = hasher.finalize128();
    u128::from(high) << 64 | u128::from(low)
}

/// The results of one kind of work on long texts.
pub struct ResultCache<T>(Mutex<HashMap<Fingerprint, T>>);

impl<T> Default for ResultCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Copy> ResultCache<T> {
    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// The result of `work`, which must depend on nothing but `input`.
    pub fn get_or(&self, input: &[&str], work: impl FnOnce() -> T) -> T {
        if input.iter().map(|it| it.len()).sum::<usize>() < MIN_CACHED_BYTES {
            return work();
        }
        let name = fingerprint(input);
        if let Some(known) = self.0.lock().get(&name) {
            return *known;
        }
        let (result, mut results) = (work(), self.0.lock());
        if results.len() >= MAX_RESULTS {
            results.clear();
        }
        results.insert(name, result);
        result
    }
}
