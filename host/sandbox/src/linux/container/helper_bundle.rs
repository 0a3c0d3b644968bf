//! The helper, with the loader and the libraries that it was linked against.
//!
//! An image may have another C library, or none. This bundle lies in the run's folder, which an engine
//! outside our own container can see too.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

/// Where the bundle is inside a container.
pub(super) const INSIDE: &str = "/.checkrein";

/// Fills `folder`, and gives the words that start the helper inside.
pub(super) fn create(helper: &Path, folder: &Path) -> io::Result<Vec<String>> {
    fs::create_dir(folder)?;
    let add = |file: &Path, name: &str| {
        let (file, copy) = (file.canonicalize()?, folder.join(name));
        fs::hard_link(&file, &copy).or_else(|_| fs::copy(&file, &copy).map(drop))?;
        io::Result::Ok(format!("{INSIDE}/{name}"))
    };
    // With this variable glibc's loader lists what it would load, and runs nothing.
    let mut trace = Command::new(helper);
    trace.env_clear().env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null());
    let listing = trace.arg(crate::HELPER_ARG).output()?.stdout;
    let mut words = Vec::new();
    for (name, file) in String::from_utf8_lossy(&listing).lines().filter_map(object) {
        match name {
            Some(name) => drop(add(&file, name)?),
            None => words = vec![add(&file, "loader")?, "--library-path".into(), INSIDE.into()],
        }
    }
    words.extend([add(helper, "helper")?, crate::HELPER_ARG.into()]);
    Ok(words)
}

/// Reads `name => /path (address)`. The loader's own line has no name, or a path for one.
fn object(line: &str) -> Option<(Option<&str>, PathBuf)> {
    let (entry, _address) = line.trim().rsplit_once(" (")?;
    let (name, file) = entry.split_once(" => ").unwrap_or((entry, entry));
    file.starts_with('/').then(|| (Some(name).filter(|name| !name.contains('/')), file.into()))
}
