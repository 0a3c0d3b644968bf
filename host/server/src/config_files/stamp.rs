//! Telling whether files have changed, without reading them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use checkrein_setup::module_files;

/// What tells one state of some files and folders from another.
#[derive(Clone, Default, PartialEq)]
pub struct Stamp {
    sources: Vec<PathBuf>,
    pub files: Vec<(PathBuf, Option<[i128; 7]>)>,
}

impl Stamp {
    pub fn of(sources: Vec<PathBuf>) -> Self {
        let stamp = |file: PathBuf| {
            let found = fs::metadata(&file).ok().filter(fs::Metadata::is_file).map(|file| {
                let [device, inode, size] = [file.dev(), file.ino(), file.size()].map(i128::from);
                let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
                let [a, b, c, d] = times.map(i128::from);
                [device, inode, size, a, b, c, d]
            });
            (file, found)
        };
        let files = sources.iter().flat_map(|source| module_files(source).unwrap_or_default());
        Self { files: files.map(stamp).collect(), sources }
    }

    pub fn renewed(&self) -> Self {
        Self::of(self.sources.clone())
    }
}
