//! Keeps parallel requests from judging one part twice.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use checkrein_model::Digest;
use parking_lot::Mutex;
use tokio::sync::watch;

/// The parts that are being judged, so that parallel requests put one question about each.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<Digest, watch::Sender<()>>>);

/// The exclusive right to judge one part. Any other request with that part waits until this is dropped.
pub struct Claim<'t>(&'t Claims, Digest);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl Claims {
    /// The claim on a part, or else a receiver that is closed when the present claim on it ends.
    pub fn take(&self, key: Digest) -> Result<Claim<'_>, watch::Receiver<()>> {
        match self.0.lock().entry(key) {
            Entry::Occupied(other) => Err(other.get().subscribe()),
            Entry::Vacant(free) => {
                free.insert(watch::Sender::new(()));
                Ok(Claim(self, key))
            }
        }
    }
}
