//! How many source files masking would change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use checkrein_detect::{Kind, find};

use crate::share;

const EXTENSIONS: [&str; 13] =
    ["c", "cc", "cjs", "cpp", "go", "h", "java", "js", "mjs", "py", "rs", "sh", "ts"];

/// Measures the UTF-8 source files under the folders. `list` prints each file's first value of
/// each kind, with the text around it.
pub fn measure(folders: &[&str], list: bool) -> Result<()> {
    let mut paths = Vec::new();
    for folder in folders {
        collect(Path::new(folder), &mut paths).with_context(|| format!("reading {folder}"))?;
    }
    paths.sort();
    let (mut files, mut bytes, mut changed) = (0, 0, 0);
    let mut by_kind: BTreeMap<Kind, usize> = BTreeMap::new();
    for path in paths {
        let content = fs::read(&path).with_context(|| format!("reading {}", path.display()))?;
        let Ok(text) = String::from_utf8(content) else {
            continue;
        };
        let mut kinds = BTreeSet::new();
        for found in find(&text, &Kind::ALL).into_iter().filter(|found| kinds.insert(found.kind)) {
            *by_kind.entry(found.kind).or_default() += 1;
            if list {
                let start = text.floor_char_boundary(found.span.start.saturating_sub(40));
                let around = &text[start..text.floor_char_boundary(found.span.end + 20)];
                let (kind, value) = (found.kind.name(), &text[found.span]);
                println!("{kind}\t{value:?}\t{around:?}\t{}", path.display());
            }
        }
        files += 1;
        bytes += text.len();
        changed += usize::from(!kinds.is_empty());
    }
    for (kind, count) in by_kind {
        println!("{}: {}", kind.name(), share(count, files));
    }
    println!("files changed: {}, in {} MB", share(changed, files), bytes / 1_000_000);
    Ok(())
}

/// Links are not followed.
fn collect(folder: &Path, paths: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        let is_source = path.extension().is_some_and(|end| EXTENSIONS.iter().any(|e| end == *e));
        if kind.is_dir() {
            collect(&path, paths)?;
        } else if kind.is_file() && is_source {
            paths.push(path);
        }
    }
    Ok(())
}
