//! How a program says that it is to be run.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// As much of a file as the kernel reads to decide how to run it.
pub(crate) fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(256).read_to_end(&mut head));
    }
    head
}

/// The words of a script's `#!` line. Any other file has none.
pub(crate) fn shebang(script: &Path) -> Vec<String> {
    let head = head(script);
    let text = String::from_utf8_lossy(head.strip_prefix(b"#!").unwrap_or_default());
    text.lines().take(1).flat_map(str::split_whitespace).map(String::from).collect()
}
