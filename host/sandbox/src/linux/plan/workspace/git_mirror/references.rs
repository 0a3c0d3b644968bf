//! Keeps the references that the sandbox has packed, where its `packed-refs` cannot take the place of the user's.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::OpenOptions;

use super::folder::Folder;

/// Writes a loose reference for each line that `before` lacks. Packing has removed theirs from the shared folder.
pub(super) fn unpack(real: &Folder, before: &str, now: &str) -> io::Result<()> {
    let (refs, known) = (real.0.open_dir("refs")?, HashSet::<_>::from_iter(before.lines()));
    for (id, name) in now
        .lines()
        .filter(|line| !known.contains(line))
        .filter_map(|line| line.split_once(" refs/"))
    {
        Path::new(name).parent().map_or(Ok(()), |folder| refs.create_dir_all(folder))?;
        match refs.open_with(name, OpenOptions::new().write(true).create_new(true)) {
            Ok(mut file) => writeln!(file, "{id}")?,
            // A loose one is newer.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
