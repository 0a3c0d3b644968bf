//! What stands in for the back ends on a system that has none. Each says why it cannot work.

use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::{Error, Host, Image, Limits, Sandbox, Spec};

/// Fails.
pub async fn native(_: Spec) -> Result<Box<dyn Sandbox>, Error> {
    Err(Error::Unsupported)
}

/// Fails.
pub async fn native_on(_: Spec, _: Host) -> Result<Box<dyn Sandbox>, Error> {
    Err(Error::Unsupported)
}

/// Fails, since the helper that a container would run is this system's program.
pub async fn container(_: Spec, _: Host, _: Image, _: Limits) -> Result<Box<dyn Sandbox>, Error> {
    Err(Error::Unsupported)
}

/// Fails.
pub fn helper_main() -> ExitCode {
    ExitCode::FAILURE
}

impl Image {
    /// Fails.
    pub async fn find_programs(
        self,
        _: &[&Path],
        _: PathBuf,
        _: Limits,
    ) -> Result<Vec<Option<PathBuf>>, Error> {
        Err(Error::Unsupported)
    }
}

/// It cannot be made, so every checkpoint looks at every file.
pub struct FolderWatcher(Infallible);

impl FolderWatcher {
    /// Fails.
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Is never called.
    pub fn watch(&self, _: &Path) -> io::Result<i32> {
        match self.0 {}
    }

    /// Is never called.
    pub fn reports(&self) -> Option<Vec<(i32, Vec<u8>)>> {
        match self.0 {}
    }
}

/// Only a run asks git anything.
pub struct UsersGit;

impl UsersGit {
    /// Finds nothing.
    pub fn at(_: &Path) -> Self {
        Self
    }

    /// Fails.
    pub fn run(&self, _: &[&str], _: &str) -> Option<Vec<u8>> {
        None
    }
}
