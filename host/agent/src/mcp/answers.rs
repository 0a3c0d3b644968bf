//! What a person has said to each server that a project defines. It is kept in the data folder, which no sandbox sees.

use std::fs;
use std::path::PathBuf;

use checkrein_config::{CommandError, write_atomically};
use checkrein_model::{Digest, Json};
use checkrein_store::data_folder;
use serde_json::Value;

/// The answer to exactly one definition, in one workspace.
#[derive(Clone)]
pub struct AnswerFile(PathBuf);

impl AnswerFile {
    pub fn new(project: PathBuf, name: &str, written: &Value) -> Self {
        Self(
            project
                .join("mcp-answers")
                .join(Digest::of_parts(&[name, &Json::of(written).sorted()]).hex()),
        )
    }

    pub fn read(&self) -> Option<bool> {
        fs::read(&self.0).ok().map(|answer| answer == b"yes")
    }

    pub fn write(&self, is_approved: bool) -> Result<(), CommandError> {
        data_folder::private(&self.0.with_file_name(""))?;
        Ok(write_atomically(&self.0, if is_approved { b"yes" } else { b"no" }, None)?)
    }
}
