//! Gives a Cargo that is online the crates which the project locks and the user has already downloaded, so that a build
//! needs no host. Earlier runs could write to its home, so no link there is followed.

use std::fs;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{AtFlags, statat, symlinkat};

use super::rust::{new_file, subfolder};

const MAX_LOCK_BYTES: u64 = 16 << 20;

/// `theirs` is the user's `registry` folder, whose `cache` the sandbox shows. What is missing there is skipped.
pub(super) fn seed(workspace: &Path, theirs: &Path, ours: &OwnedFd) -> io::Result<()> {
    let is_plain = |path: &Path| {
        path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_LOCK_BYTES)
    };
    let lock = workspace.ancestors().map(|it| it.join("Cargo.lock")).find(|it| is_plain(it));
    let Some(lock) = lock.and_then(|it| fs::read_to_string(it).ok()) else { return Ok(()) };
    for registry in fs::read_dir(theirs.join("cache")).into_iter().flatten().flatten() {
        let Ok(name) = registry.file_name().into_string() else { continue };
        let (crates, index) = (
            subfolder(&subfolder(ours, "cache")?, &name)?,
            subfolder(&subfolder(ours, "index")?, &name)?,
        );
        let their_index = theirs.join("index").join(&name);
        copy(&their_index, &index, &["config.json"])?;
        for (package, version) in locked(&lock) {
            let file = format!("{package}-{version}.crate");
            if statat(&crates, &file, AtFlags::SYMLINK_NOFOLLOW).is_ok() {
                continue;
            }
            // Even a crate for another platform, which nobody downloads, must be in the index.
            let lower = package.to_ascii_lowercase();
            let folders: &[&str] = match lower.len() {
                1 => &["1"],
                2 => &["2"],
                3 => &["3", &lower[..1]],
                _ => &[&lower[..2], &lower[2..4]],
            };
            copy(&their_index, &index, &[&[".cache"], folders, &[&lower]].concat())?;
            if registry.path().join(&file).is_file() {
                _ = symlinkat(registry.path().join(&file), &crates, &file);
            }
        }
    }
    Ok(())
}

/// The name and version of each package. Neither can lead out of a folder.
fn locked(lock: &str) -> impl Iterator<Item = (&str, &str)> {
    lock.split("[[package]]").filter_map(|package| {
        let value = |key: &str| {
            package.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_suffix('"'))
        };
        let is_word = |text: &&str, others: &[u8]| {
            !text.is_empty()
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
        };
        value("name = \"")
            .filter(|it| is_word(it, b"-_"))
            .zip(value("version = \"").filter(|it| is_word(it, b"-+.")))
    })
}

/// Cargo rewrites these files, so they are copied. One that is there already is left alone.
fn copy(from: &Path, to: &OwnedFd, path: &[&str]) -> io::Result<()> {
    let Some((name, folders)) = path
        .split_last()
        .filter(|_| statat(to, path.join("/"), AtFlags::SYMLINK_NOFOLLOW).is_err())
    else {
        return Ok(());
    };
    let Ok(contents) = fs::read(from.join(path.join("/"))) else { return Ok(()) };
    let folder =
        folders.iter().try_fold(to.try_clone()?, |parent, name| subfolder(&parent, name))?;
    match new_file(&folder, name) {
        Ok(mut file) => file.write_all(&contents),
        // Another run of the project has just made it.
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_locked_crates_are_given_and_no_link_in_the_home_is_followed() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        let lock = "[[package]]\nname = \"serde\"\nversion = \"1.0.0\"\n[[package]]\nname = \"../x\"\nversion = \"1\"\n";
        for (path, text) in [
            ("work/Cargo.lock", lock),
            ("theirs/cache/r/serde-1.0.0.crate", "locked"),
            ("theirs/cache/r/private-1.0.0.crate", "not locked"),
            ("theirs/index/r/.cache/se/rd/serde", "entry"),
            ("ours/kept", ""),
            ("planted/index/kept", ""),
            ("outside/kept", ""),
        ] {
            fs::create_dir_all(at(path).parent().unwrap()).unwrap();
            fs::write(at(path), text).unwrap();
        }
        let seed_into =
            |home| seed(&at("work"), &at("theirs"), &fs::File::open(at(home)).unwrap().into());
        seed_into("ours").unwrap();
        assert_eq!(fs::read_dir(at("ours/cache/r")).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(at("ours/cache/r/serde-1.0.0.crate")).unwrap(), "locked");
        assert_eq!(fs::read_to_string(at("ours/index/r/.cache/se/rd/serde")).unwrap(), "entry");

        std::os::unix::fs::symlink(at("outside"), at("planted/index/r")).unwrap();
        _ = seed_into("planted");
        assert_eq!(fs::read_dir(at("outside")).unwrap().count(), 1);
    }
}
