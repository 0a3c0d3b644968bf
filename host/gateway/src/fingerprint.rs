//! Telling quickly whether some text has been seen before.

use std::sync::LazyLock;

use highway::{HighwayHash, HighwayHasher, Key};

/// Work on a shorter text is done about as fast as its result is looked up.
pub const LEAST_BYTES: usize = 256;

pub type Fingerprint = [u64; 2];

/// The key is this process's secret, so that no text can be made to pass for another.
pub fn fingerprint(parts: &[&str]) -> Fingerprint {
    static KEY: LazyLock<[u64; 4]> = LazyLock::new(rand::random);
    let mut hasher = HighwayHasher::new(Key(*KEY));
    for part in parts {
        hasher.append(&part.len().to_le_bytes());
        hasher.append(part.as_bytes());
    }
    hasher.finalize128()
}
