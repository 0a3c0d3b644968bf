//! What is shown in place of a hidden file or folder, made so that git sees no change.
//!
//! A tracked file's stand-in has the size and time that the index holds, so git takes it to be
//! unchanged and never rewrites it. Where git does compare the content, a filter takes that from the
//! index.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use super::git_user::{Entry, FileStat, Tracked};
use super::redact::Redaction;

/// A larger file's stand-in is blank up to here, and then has a hole.
const MAX_BYTES: u64 = 1 << 20;

/// Makes the stand-in for `hidden` at `path`.
pub(super) fn make(
    hidden: &Path,
    redaction: Redaction,
    tracked: &Tracked,
    path: &Path,
) -> io::Result<()> {
    let facts = hidden.metadata()?;
    if !facts.is_dir() {
        return file(hidden, &facts, redaction.shown(hidden), tracked.get(hidden), path);
    }
    fs::create_dir(path)?;
    let inside = tracked
        .range(hidden.to_owned()..)
        .map_while(|(it, entry)| Some((it, entry, it.strip_prefix(hidden).ok()?)));
    let mut is_empty = true;
    for (real, entry, name) in inside.filter(|(real, ..)| *real != hidden) {
        let (Ok(facts), place) = (real.symlink_metadata(), path.join(name)) else { continue };
        is_empty = false;
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        if facts.is_dir() {
            fs::create_dir_all(&place)?;
        } else if facts.is_symlink() {
            symlink("x".repeat(facts.len() as usize), &place)?;
            set_time(stat(entry, &facts), &place)?;
        } else {
            file(real, &facts, None, Some(entry), &place)?;
        }
    }
    fs::set_permissions(path, Permissions::from_mode(if is_empty { 0o000 } else { 0o555 }))
}

fn file(
    hidden: &Path,
    facts: &Metadata,
    shown: Option<String>,
    entry: Option<&Entry>,
    path: &Path,
) -> io::Result<()> {
    let is_json = hidden.extension().is_some_and(|it| it == "json" || it == "jsonc");
    let mut bytes = shown.unwrap_or_else(|| if is_json { "{}" } else { "" }.into()).into_bytes();
    let stat = entry.map(|entry| stat(entry, facts));
    if let Some(stat) = stat {
        bytes.resize(stat.size.min(MAX_BYTES) as usize, b'\n');
    }
    fs::write(path, bytes)?;
    if let Some(stat) = stat {
        fs::File::options().write(true).open(path)?.set_len(stat.size)?;
        set_time(stat, path)?;
    }
    fs::set_permissions(path, Permissions::from_mode(facts.permissions().mode() & 0o111 | 0o444))
}

fn stat(entry: &Entry, facts: &Metadata) -> FileStat {
    entry.stat.unwrap_or(FileStat {
        size: facts.len(),
        seconds: facts.mtime(),
        nanoseconds: facts.mtime_nsec(),
    })
}

fn set_time(stat: FileStat, path: &Path) -> io::Result<()> {
    let time = Timespec { tv_sec: stat.seconds, tv_nsec: stat.nanoseconds };
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}
