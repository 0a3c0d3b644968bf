//! What lasts between the runs in one workspace: build caches, conversations, and the sessions that those belong to.

mod folders;
mod last_run;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use checkrein_config::{CommandError, StoreSettings, write_atomically};
use checkrein_mcp::Logins;
use checkrein_model::Digest;
use checkrein_store::{DataKey, data_folder};
use walkdir::{DirEntry, WalkDir};

pub use self::folders::{CACHES, link_into};
pub use self::last_run::LastRun;
use crate::session_chain::SessionChain;

/// How long conversations are kept once their workspace is gone. It may only be on a disk that is not mounted.
const ORPHAN_AGE: Duration = Duration::from_secs(30 * 86_400);

/// One agent's part of what is kept for a workspace.
#[derive(Clone)]
pub struct Project {
    data: PathBuf,
    /// All agents share it. There is none if the user's cache folder cannot be written.
    cache: Option<PathBuf>,
    key: DataKey,
    logins: Logins,
    /// All agents share these too.
    checkpoints: PathBuf,
}

impl Project {
    /// Opens it in the given data folder, or else in the default one.
    pub fn open(
        given: Option<PathBuf>,
        store: &StoreSettings,
        workspace: &Path,
        agent: &str,
    ) -> Result<Self, CommandError> {
        let root = data_folder::folder(given)?;
        let key = data_folder::key(&root, store)?;
        let data = data_folder::private(
            &folders::of_workspace(&root, workspace, ORPHAN_AGE)?.join("agents").join(agent),
        )?;
        let cache = checkrein_config::folders::cache().and_then(|root| {
            data_folder::private(
                &folders::of_workspace(&root, workspace, Duration::ZERO).ok()?.join("home"),
            )
            .ok()
        });
        let checkpoints = data_folder::private(&Self::checkpoints_in(&root, workspace))?;
        Ok(Self { data, cache, logins: Logins::new(&root, key.clone()), key, checkpoints })
    }

    /// Where the data folder `root` has a workspace's checkpoints.
    pub(crate) fn checkpoints_in(root: &Path, workspace: &Path) -> PathBuf {
        folders::place(root, workspace).join("checkpoints")
    }

    /// The workspace's own folder in the data folder `root`.
    pub(crate) fn folder_in(root: &Path, workspace: &Path) -> PathBuf {
        folders::place(root, workspace)
    }

    /// The logins to MCP servers, which all workspaces share.
    pub(crate) fn logins(&self) -> Logins {
        self.logins.clone()
    }

    pub(crate) fn checkpoints(&self) -> &Path {
        &self.checkpoints
    }

    pub(crate) fn cache(&self) -> Option<&Path> {
        self.cache.as_deref()
    }

    /// Where the agent itself writes the conversations that a person has with it.
    pub(crate) fn conversations(&self) -> io::Result<PathBuf> {
        let folder = self.data.join("conversations");
        fs::create_dir_all(&folder).map(|()| folder)
    }

    /// The files of conversations that have been written since then. They stand for the ids that an agent does not send.
    pub(crate) fn conversations_since(&self, start: SystemTime) -> Vec<String> {
        let files = WalkDir::new(self.data.join("conversations"))
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file());
        let is_new = |file: &DirEntry| {
            file.metadata().ok().and_then(|it| it.modified().ok()).is_some_and(|at| at >= start)
        };
        files.filter(is_new).map(|file| file.path().to_string_lossy().into_owned()).collect()
    }

    /// The sessions of the conversation with this id, or with none of the latest conversation.
    pub(crate) fn sessions_of(&self, conversation: Option<&str>) -> Option<SessionChain> {
        serde_json::from_slice(&fs::read(self.record(conversation)).ok()?).ok()
    }

    pub(crate) fn set_sessions_of(
        &self,
        conversation: Option<&str>,
        sessions: &SessionChain,
    ) -> io::Result<()> {
        fs::create_dir_all(self.data.join("sessions"))?;
        write_atomically(&self.record(conversation), &serde_json::to_vec(sessions)?, None)
    }

    fn record(&self, conversation: Option<&str>) -> PathBuf {
        self.data
            .join("sessions")
            .join(conversation.map_or("latest".into(), |id| Digest::of(id).hex()))
    }
}
