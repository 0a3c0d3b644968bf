//! What `run --continue` goes on from.
//!
//! The record is encrypted, since it holds the conversation as it was before any masking.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Project;
use crate::sealed_record;
use crate::session_chain::SessionChain;

const RECORD: &str = "last-run";
/// Past this, the agent's own files are not kept, and it is given the prompts and answers instead.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// Past this, the oldest prompts and answers are dropped. The last ones are always kept.
const MAX_RECAP_BYTES: usize = 64 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct LastRun {
    pub sessions: SessionChain,
    /// Each prompt with its answer, oldest first.
    exchanges: Vec<(String, String)>,
    /// The agent's own record of the conversation.
    files: Vec<SavedFile>,
}

#[derive(Serialize, Deserialize)]
struct SavedFile {
    /// Under the sandbox's home.
    path: PathBuf,
    /// Agents find their latest conversation by this.
    modified: SystemTime,
    base64: String,
}

impl Project {
    pub(crate) fn last_run(&self) -> Option<LastRun> {
        sealed_record::read(&self.data.join(RECORD), &self.key).ok()
    }

    pub(crate) fn set_last_run(&self, run: &LastRun) -> io::Result<()> {
        sealed_record::write(&self.data.join(RECORD), &self.key, run)
    }
}

impl LastRun {
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// The prompt for an agent that cannot go on from files of its own.
    pub fn with_recap(&self, prompt: String) -> String {
        let told = |(asked, answer): &(String, String)| {
            format!("Earlier, the user said:\n\n{asked}\n\nYou answered:\n\n{answer}\n\n")
        };
        match self.exchanges.is_empty() {
            true => prompt,
            false => format!(
                "{}Now the user says:\n\n{prompt}",
                String::from_iter(self.exchanges.iter().map(told))
            ),
        }
    }

    pub fn add_exchange(&mut self, prompt: &str, answer: &str) {
        self.exchanges.push((prompt.into(), answer.into()));
        let mut bytes = 0;
        let fitting = self.exchanges.iter().rev().take_while(|(prompt, answer)| {
            bytes += prompt.len() + answer.len();
            bytes <= MAX_RECAP_BYTES
        });
        let dropped = self.exchanges.len() - fitting.count().max(1);
        self.exchanges.drain(..dropped);
    }

    /// Keeps the files in these folders of `home`, in which nothing may be running. No link is followed.
    pub fn save_files(&mut self, home: &Path, folders: &[PathBuf]) {
        let folders = folders
            .iter()
            .map(|it| home.join(it))
            .filter(|it| it.canonicalize().is_ok_and(|real| real == *it));
        let files = folders.flat_map(WalkDir::new).flatten().filter(|it| it.file_type().is_file());
        let mut bytes = 0;
        let saved = files.map(|file| {
            let facts = file.metadata().ok()?;
            bytes += facts.len().max(512);
            (bytes <= MAX_FILE_BYTES).then_some(())?;
            let (path, base64) = (
                file.path().strip_prefix(home).ok()?.to_str()?.into(),
                BASE64_STANDARD.encode(fs::read(file.path()).ok()?),
            );
            Some(SavedFile { path, modified: facts.modified().ok()?, base64 })
        });
        self.files = saved.collect::<Option<_>>().unwrap_or_default();
    }

    /// Puts back the files that lie in these folders. Call it only before the agent has run in `home`.
    pub fn restore_files(&self, home: &Path, folders: &[PathBuf]) -> io::Result<()> {
        for saved in
            self.files.iter().filter(|file| folders.iter().any(|it| file.path.starts_with(it)))
        {
            let path = home.join(&saved.path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = File::create(path)?;
            file.write_all(&BASE64_STANDARD.decode(&saved.base64).map_err(io::Error::other)?)?;
            file.set_modified(saved.modified)?;
        }
        Ok(())
    }
}
