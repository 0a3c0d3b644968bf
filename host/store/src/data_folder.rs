//! The data folder, and the store inside it.

use std::fs::{DirBuilder, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;
use checkrein_config::{CommandError, StoreSettings, folders};
use checkrein_model::Secret;

use crate::{DataKey, SqlStore, StoreError};

/// Where the first start of a server leaves the admin token.
pub const ADMIN_TOKEN_FILE: &str = "admin.token";
pub(crate) const STORE_FILE: &str = "checkrein.db";
pub(crate) const KEY_FILE: &str = "checkrein.key";

/// No option takes the URL, since it holds a password and other users can read a command line.
pub const DATABASE_URL: &str = "CHECKREIN_DATABASE_URL";

/// The PostgreSQL database that takes the place of the data folder's store, if there is one.
pub fn database_url() -> Option<Secret> {
    std::env::var(DATABASE_URL).ok().filter(|url| !url.trim().is_empty()).map(Secret::new)
}

/// Opens the PostgreSQL store at `url`.
pub async fn connect(url: &Secret, key: DataKey) -> Result<SqlStore, CommandError> {
    SqlStore::connect(url, key).await.map_err(|error| match error {
        StoreError::Url => CommandError::usage(format!("{DATABASE_URL}: {error}.")),
        _ => anyhow::anyhow!("{error}. Check {DATABASE_URL}, and that the database is up.").into(),
    })
}

/// Opens a server's store: the database, or else the data folder's.
pub async fn open_for_server(
    given: Option<PathBuf>,
    settings: &StoreSettings,
) -> Result<(PathBuf, SqlStore), CommandError> {
    let Some(url) = database_url() else { return open(given, settings) };
    let folder = folder(given)?;
    let store = connect(&url, key(&folder, settings)?).await?;
    store.check_key().await.map_err(|error| CommandError::usage(format!("{error}.")))?;
    Ok((folder, store))
}

/// The folder that was given, or else the usual one.
pub fn folder(given: Option<PathBuf>) -> Result<PathBuf, CommandError> {
    let folder = given.or_else(folders::data);
    folder.ok_or_else(|| CommandError::usage("there is no home folder. Give --data-dir."))
}

/// Opens the store, and makes it if there is none.
pub fn open(
    given: Option<PathBuf>,
    settings: &StoreSettings,
) -> Result<(PathBuf, SqlStore), CommandError> {
    let folder = folder(given)?;
    let key = key(&folder, settings)?;
    // The trail holds prompts and file contents, so it is private even in a folder that is not.
    let path = folder.join(STORE_FILE);
    OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(&path)
        .with_context(|| unusable(&folder))?;
    let store = SqlStore::open_checked(&path, settings.sync, key).map_err(|error| match error {
        StoreError::Key(_) => CommandError::usage(format!("{error}.")),
        _ => anyhow::Error::new(error).context(format!("cannot open {}", path.display())).into(),
    })?;
    Ok((folder, store))
}

/// The key of what is kept encrypted in a data folder.
pub fn key(folder: &Path, settings: &StoreSettings) -> Result<DataKey, CommandError> {
    let given = settings.key_env.as_deref().map(key_from).transpose()?;
    let file = folder.join(KEY_FILE);
    // The store is looked for before the key, since another process that is starting makes the key first.
    let has_store = folder.join(STORE_FILE).metadata().is_ok_and(|it| it.len() > 0);
    if given.is_none() && has_store && !file.exists() {
        return Err(CommandError::usage(format!(
            "the data key {} is missing, and the store beside it needs it. Put it back, or name its \
             variable with `store.key_env`. If it is lost, choose a new folder with --data-dir.",
            file.display()
        )));
    }
    let in_file = || DataKey::in_file(&file);
    private(folder)?;
    Ok(given.map_or_else(in_file, Ok).with_context(|| unusable(folder))?)
}

/// Makes a folder for its owner alone, if it is missing, and gives its path with no links in it.
pub fn private(folder: &Path) -> Result<PathBuf, CommandError> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    Ok(made.and_then(|()| folder.canonicalize()).with_context(|| unusable(folder))?)
}

fn unusable(folder: &Path) -> String {
    format!("cannot keep data in {}; choose another folder with --data-dir", folder.display())
}

/// Opens a store that is already there, without its key: no masked value can be read.
pub async fn inspect(given: Option<PathBuf>) -> Result<SqlStore, CommandError> {
    if let Some(url) = database_url().filter(|_| given.is_none()) {
        return connect(&url, DataKey::random()).await;
    }
    let path = existing(given)?;
    Ok(SqlStore::open(&path, true, DataKey::random())
        .with_context(|| format!("cannot open {}", path.display()))?)
}

/// The path of a data folder's store, which must be there.
pub fn existing(given: Option<PathBuf>) -> Result<PathBuf, CommandError> {
    let path = folder(given)?.join(STORE_FILE);
    if !path.is_file() {
        return Err(CommandError::usage(format!(
            "there is no store at {}. Give the folder of one with --data-dir.",
            path.display()
        )));
    }
    Ok(path)
}

fn key_from(variable: &str) -> Result<DataKey, CommandError> {
    // The name is not shown: a key pasted in its place must not reach a log.
    let key = std::env::var(variable).map_err(|_| {
        CommandError::usage(
            "the variable that `store.key_env` names is not set. Set it to the data key.",
        )
    })?;
    DataKey::new(&key).map_err(CommandError::usage)
}
