//! Backing a store up, and putting it back. A backup is one SQLite file, whichever database it came from.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use checkrein_config::{CommandError, StoreSettings};
use tempfile::TempDir;

use crate::data_folder::{self, KEY_FILE, STORE_FILE};
use crate::sql::copy_file;
use crate::{DataKey, SqlStore, StoreError, Trail, Verification};

/// Where the data key is, in words.
pub fn place_of_key(folder: &Path, settings: &StoreSettings) -> String {
    match settings.key_env {
        Some(_) => "the variable that `store.key_env` names".into(),
        None => folder.join(KEY_FILE).display().to_string(),
    }
}

/// Copies the database, or else the data folder's store, to a new file. Returns what its audit trail is like.
pub async fn back_up(data_dir: Option<PathBuf>, file: &Path) -> Result<Verification, CommandError> {
    if file.symlink_metadata().is_ok() {
        return Err(CommandError::usage(format!(
            "{} is already there. Name a new file.",
            file.display()
        )));
    }
    let scratch = Scratch::inside(&file.with_file_name("."))?;
    let copy = match data_folder::database_url() {
        Some(url) => {
            let copy = scratch.0.path().join("copy");
            let source = data_folder::connect(&url, DataKey::random()).await?;
            source.export(&copy).await.context("the database cannot be copied")?;
            copy
        }
        None => scratch.copy(&data_folder::existing(data_dir)?, "copy")?,
    };
    // Opening a store brings it to today's format, and a backup must still open in the release that wrote it.
    let opened = SqlStore::open(&scratch.copy(&copy, "opened")?, false, DataKey::random())?;
    let found = opened.verify_trail(None).await?;
    publish(&copy, file)?;
    Ok(found)
}

/// Makes a backup the store of an empty database, or else of a data folder that has none.
pub async fn restore(
    file: &Path,
    data_dir: Option<PathBuf>,
    settings: &StoreSettings,
) -> Result<Verification, CommandError> {
    let (folder, database) = (data_folder::folder(data_dir)?, data_folder::database_url());
    let store = folder.join(STORE_FILE);
    let is_there = |end| folder.join(format!("{STORE_FILE}{end}")).symlink_metadata().is_ok();
    if database.is_none() && (is_there("") || is_there("-wal")) {
        return Err(CommandError::usage(format!(
            "there is already a store at {}. Choose another folder with --data-dir.",
            store.display()
        )));
    }
    if settings.key_env.is_none() && !folder.join(KEY_FILE).exists() {
        let place = place_of_key(&folder, settings);
        return Err(CommandError::usage(format!(
            "a backup holds no data key. Put the one that it was made under in {place}."
        )));
    }
    let (key, scratch) = (data_folder::key(&folder, settings)?, Scratch::inside(&folder)?);
    let opened = SqlStore::open_checked(&scratch.copy(file, "opened")?, false, key.clone());
    let opened = opened.map_err(|error| match error {
        StoreError::Key(_) => CommandError::usage(format!("nothing was restored, since {error}.")),
        _ => error.into(),
    })?;
    let (found, copy) = (opened.verify_trail(None).await?, scratch.copy(file, "copy")?);
    match database {
        Some(url) => {
            _ = data_folder::connect(&url, key)
                .await?
                .import(&copy)
                .await
                .context("nothing was restored")?
        }
        None => publish(&copy, &store)?,
    }
    Ok(found)
}

/// A private folder for unfinished copies, on the file system where the finished one will be.
struct Scratch(TempDir);

impl Scratch {
    fn inside(folder: &Path) -> anyhow::Result<Self> {
        let made =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(folder);
        made.map(Self).with_context(|| format!("cannot write in {}", folder.display()))
    }

    fn copy(&self, from: &Path, name: &str) -> anyhow::Result<PathBuf> {
        let to = self.0.path().join(name);
        copy_file(from, &to).with_context(|| format!("{} cannot be copied", from.display()))?;
        Ok(to)
    }
}

/// Gives a finished copy its name, unless that is taken. It is on the disk when this returns.
fn publish(copy: &Path, name: &Path) -> anyhow::Result<()> {
    let put = || {
        fs::set_permissions(copy, Permissions::from_mode(0o600))?;
        File::open(copy)?.sync_all()?;
        tempfile::TempPath::try_from_path(copy)?.persist_noclobber(name)?;
        File::open(name.with_file_name("."))?.sync_all()
    };
    put().with_context(|| format!("cannot write {}", name.display()))
}
