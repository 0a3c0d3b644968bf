//! Compiled components on disk, by digest.
//!
//! An entry is native code that the host will run, so the cache is used only in a folder that no
//! other user can write to. Any trouble with it just means compiling again.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use checkrein_model::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

/// An entry is the hexadecimal digest of the compiled code, then the code.
const CHECKSUM_BYTES: usize = 64;

pub struct Cache {
    folder: PathBuf,
    engine: Engine,
}

impl Cache {
    pub fn open(folder: &Path, engine: &Engine) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let metadata = fs::metadata(folder)?;
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        Ok(Self { folder: folder.to_owned(), engine: engine.clone() })
    }

    pub fn get(&self, digest: Digest) -> Option<Component> {
        let entry = fs::read(self.path(digest)).ok()?;
        let (checksum, code) = entry.split_at_checked(CHECKSUM_BYTES)?;
        if checksum != Digest::of(code).hex().as_bytes() {
            return None;
        }
        // SAFETY: these are the bytes that `put` got from `Component::serialize`. Only this user
        // can write to the folder, and the checksum rules out a torn or damaged file.
        #[allow(unsafe_code, reason = "loading compiled code cannot be checked by the engine")]
        unsafe { Component::deserialize(&self.engine, code) }.ok()
    }

    pub fn put(&self, digest: Digest, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        let mut entry = tempfile::NamedTempFile::new_in(&self.folder)?;
        entry.write_all(Digest::of(&code).hex().as_bytes())?;
        entry.write_all(&code)?;
        entry.persist(self.path(digest))?;
        Ok(())
    }

    fn path(&self, digest: Digest) -> PathBuf {
        let mut engine = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut engine);
        self.folder.join(format!("{}-{:016x}.cwasm", digest.hex(), engine.finish()))
    }
}
