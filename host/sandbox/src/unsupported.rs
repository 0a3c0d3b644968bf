//! What stands in for the back ends on a system that has none. Each says why it cannot work.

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
