//! A record of the sources that each committed component was built from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::guests;

pub const FILE: &str = "components/sources.txt";

/// What guests are built from, besides their own folders.
const SHARED_SOURCES: [&str; 5] =
    ["wit", "policies/command-line", "policies/detect", "policies/sdk", "presets/secret-files.txt"];

/// One line per component: a digest of its sources and its own bytes, then its path.
pub fn compute(root: &Path) -> Result<String> {
    let mut stamp = String::new();
    for guest in guests() {
        let mut digest = Sha256::new();
        for path in SHARED_SOURCES.into_iter().chain([&*guest.folder, &*guest.component]) {
            add(&mut digest, root, Path::new(path)).with_context(|| format!("reading {path}"))?;
        }
        stamp += &format!("{}  {}\n", hex::encode(digest.finalize()), guest.component);
    }
    Ok(stamp)
}

fn add(digest: &mut Sha256, root: &Path, path: &Path) -> Result<()> {
    let absolute = root.join(path);
    if absolute.is_dir() {
        let mut names = fs::read_dir(absolute)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<Result<Vec<_>>>()?;
        names.sort();
        return names.iter().try_for_each(|name| add(digest, root, &path.join(name)));
    }
    if path
        .extension()
        .is_some_and(|end| ["rs", "toml", "txt", "wit", "wasm"].map(AsRef::as_ref).contains(&end))
    {
        digest.update(path.as_os_str().as_encoded_bytes());
        digest.update(Sha256::digest(fs::read(absolute)?));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_components_were_built_from_the_present_sources() {
        let root = crate::repository();
        let recorded = fs::read_to_string(root.join(FILE)).unwrap();
        assert_eq!(recorded, compute(&root).unwrap(), "run `cargo run -p build-components`");
    }

    #[test]
    fn the_embedded_components_stay_under_eight_megabytes() {
        let files = fs::read_dir(crate::repository().join("components")).unwrap();
        let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes < 8_000_000, "{bytes} bytes");
    }
}
