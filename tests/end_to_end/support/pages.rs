//! Reading the manual's pages.

use std::path::PathBuf;

use super::harness::repository;

/// The fenced blocks of a page, each with its language.
pub fn blocks(text: &str) -> Vec<(&str, &str)> {
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// The name in a block's first line, if that is a comment with only a file's name.
pub fn file_name(block: &str) -> Option<&str> {
    let (mark, name) = block.lines().next()?.split_once(' ')?;
    (["#", "//"].contains(&mark) && name.contains('.') && !name.contains(' ')).then_some(name)
}

/// Every page, those at the top of the repository included.
pub fn all() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/guides", "docs/reference"].map(repository);
    let files = folders
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|kind| kind == "md")).collect()
}
