//! Searches a project for what to hide, and for repositories.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::redact::Redaction;
use crate::Error;
use crate::linux::plan::view::{Access, View};
use crate::patterns::{Patterns, Visibility};

const MAX_ENTRIES: usize = 500_000;
/// The most paths that can be hidden. Each takes a mount.
const MAX_MASKS: usize = 500;

#[derive(Default)]
pub(super) struct ScanResult {
    /// Canonical paths, none of them inside another, each with how much of it is hidden.
    pub masked: BTreeMap<PathBuf, Redaction>,
    /// The project's links by which those were found, with their text.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// The folders that hold a `.git`.
    pub repositories: Vec<PathBuf>,
}

/// `root` is the workspace or a folder above it. What `view` hides already is passed over.
pub(super) fn scan(
    root: &Path,
    workspace: &Path,
    patterns: &Patterns,
    view: &View,
) -> Result<ScanResult, Error> {
    let visibility =
        |path: &Path| patterns.visibility(path.strip_prefix(workspace).unwrap_or(path));
    let (mut found, mut seen) = (ScanResult::default(), 0);
    let is_named =
        |path: &Path| path.strip_prefix(workspace).is_ok_and(|it| patterns.hides_inside(it));
    // The flag marks a folder of which only the entries are looked at: an installed one, or a link,
    // which gives those entries a second name.
    let mut folders = vec![(root.to_owned(), false)];
    while let Some((folder, is_shallow)) = folders.pop() {
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            // A folder that cannot be searched is hidden whole, since a command could make it readable.
            Err(_) => {
                found.mask(&folder, Redaction::Whole, root, workspace)?;
                continue;
            }
        };
        for entry in entries.flatten() {
            seen += 1;
            if seen > MAX_ENTRIES {
                return Err(Error::TooLarge { most: MAX_ENTRIES, what: "files to search" });
            }
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if entry.file_name() == ".git" {
                found.repositories.extend((!is_shallow).then(|| folder.clone()));
                continue;
            }
            match visibility(&path) {
                _ if workspace.starts_with(&path) => folders.push((path, false)),
                // A virtual environment is often called `.env`.
                Visibility::Secret
                    if path.ends_with(".env") && path.join("pyvenv.cfg").exists() => {}
                Visibility::Hidden
                | Visibility::Instructions
                | Visibility::Secret
                | Visibility::Unlisted
                    if kind.is_symlink() && may_lead_elsewhere(&path, &visibility(&path)) =>
                {
                    return Err(Error::LinkThroughProc(path));
                }
                Visibility::Hidden => found.mask(&path, Redaction::Whole, root, workspace)?,
                Visibility::Instructions => {
                    found.mask(&path, Redaction::Settings, root, workspace)?
                }
                Visibility::Secret => {
                    if let Some(redaction) = Redaction::of(&path) {
                        found.mask(&path, redaction, root, workspace)?;
                    }
                }
                Visibility::Visible => {}
                Visibility::Unlisted if is_shallow => {}
                Visibility::Unlisted if kind.is_dir() => {
                    if view.access(&path) != Access::Hidden {
                        let is_shallow = is_installed(&path) && !is_named(&path);
                        folders.push((path, is_shallow));
                    }
                }
                Visibility::Unlisted if kind.is_symlink() => {
                    if path.canonicalize().is_ok_and(|it| it.is_dir() && it.starts_with(root)) {
                        folders.push((path, true));
                    }
                }
                Visibility::Unlisted => {}
            }
        }
    }
    let all = found.masked.clone();
    found.masked.retain(|path, _| !path.ancestors().skip(1).any(|above| all.contains_key(above)));
    Ok(found)
}

impl ScanResult {
    /// A link cannot be masked, so what it leads to is.
    fn mask(
        &mut self,
        path: &Path,
        redaction: Redaction,
        root: &Path,
        workspace: &Path,
    ) -> Result<(), Error> {
        let Some(real) = path.canonicalize().ok().filter(|it| it.starts_with(root)) else {
            return Ok(());
        };
        if workspace.starts_with(&real) {
            return Err(Error::CannotHide(path.to_owned()));
        }
        if real != path {
            let mut way = View::default();
            way.resolve(path);
            self.links.extend(way.links.into_iter().filter(|(link, _)| link.starts_with(root)));
        }
        let known = self.masked.entry(real).or_insert(redaction);
        if *known != redaction {
            *known = Redaction::Whole;
        }
        match self.masked.len() > MAX_MASKS {
            true => Err(Error::TooLarge { most: MAX_MASKS, what: "files to hide" }),
            false => Ok(()),
        }
    }
}

/// Whether a link that may hold secrets or settings goes through `/proc`, where it leads to one
/// place here and to another in the sandbox.
fn may_lead_elsewhere(link: &Path, visibility: &Visibility) -> bool {
    let is_dotted = link.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut way = View::default();
    let dangles = way.resolve(link).is_none();
    let passes = |(at, text): (&PathBuf, &PathBuf)| {
        at.starts_with("/proc") || dangles && text.iter().any(|part| part == "proc")
    };
    (is_dotted || !matches!(visibility, Visibility::Visible | Visibility::Unlisted))
        && way.links.iter().any(passes)
}

/// Whether a folder holds dependencies or a build's output. A marker alone is not enough: an agent
/// could leave one beside a secret, for the next run to pass over.
fn is_installed(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || folder.ends_with("site-packages")
        || folder.ends_with("target") && folder.join("CACHEDIR.TAG").exists()
}
