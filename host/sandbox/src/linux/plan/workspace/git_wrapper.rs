//! The wrapper script that comes before git on the sandbox's `PATH`.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{fs, io};

use crate::linux::plan::folder::RunFolder;
use crate::linux::plan::{Access, View};

const SCRIPT: &str = include_str!("git_wrapper.sh");

/// Writes the script into a read-only folder of its own, and gives that folder.
pub(super) fn install(view: &mut View, folder: &RunFolder) -> io::Result<PathBuf> {
    let programs = folder.root.join("bin");
    fs::create_dir(&programs)?;
    // By this file the script knows its own folder, and so never runs itself.
    fs::write(programs.join(".checkrein"), "")?;
    fs::write(programs.join("git"), SCRIPT)?;
    fs::set_permissions(programs.join("git"), Permissions::from_mode(0o755))?;
    view.set(&programs, Access::Read);
    Ok(programs)
}
