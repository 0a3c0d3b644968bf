//! The table that is refreshed from models.dev, and its copy on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use checkrein_config::write_atomically;
use checkrein_model::Digest;
use futures_util::TryStreamExt;
use parking_lot::RwLock;
use reqwest::Url;

use super::table::Table;
use crate::body::{self, BodyError};
use crate::provider::{causes, client};

const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(60);

pub struct Feed {
    url: Url,
    /// The configured providers' ids, which may also be vendors'.
    providers: Vec<String>,
    table: RwLock<Arc<Table>>,
}

impl Feed {
    pub fn new(url: Url, providers: Vec<String>) -> Self {
        Self { url, providers, table: RwLock::default() }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.url, &self.providers) == (&other.url, &other.providers)
    }

    pub fn table(&self) -> Arc<Table> {
        Arc::clone(&self.table.read())
    }

    /// Takes up the copy on disk, and downloads another unless that one is fresh.
    pub async fn refresh(self: Arc<Self>, folder: Option<&Path>) {
        let name = format!("catalog-{}.json", Digest::of(self.url.as_str()).hex());
        let copy = folder.map(|folder| folder.join(name));
        let work = tokio::spawn(async move {
            let (feed, path) = (Arc::clone(&self), copy.clone());
            let age = tokio::task::spawn_blocking(move || feed.load(&path?)).await.ok().flatten();
            if age.is_some_and(|age| age < FRESH_FOR) {
                return;
            }
            if let Err(cause) = self.download(copy).await {
                tracing::warn!(
                    "The model catalog was not refreshed: {cause}. The last copy or the built-in \
                     prices are in use. Check `llm.model_catalog.url`."
                );
            }
        });
        if tokio::time::timeout(LONGEST_WAIT, work).await.is_err() {
            tracing::warn!(
                "The model catalog is slow to arrive. The last copy or the built-in prices are in \
                 use until it does."
            );
        }
    }

    /// Returns the age of the copy, if it is usable.
    fn load(&self, copy: &Path) -> Option<Duration> {
        self.adopt(&fs::read_to_string(copy).ok()?)?;
        fs::metadata(copy).ok()?.modified().ok()?.elapsed().ok()
    }

    fn adopt(&self, text: &str) -> Option<()> {
        let table = Table::read(text, &self.providers)?;
        *self.table.write() = Arc::new(table);
        Some(())
    }

    async fn download(self: Arc<Self>, copy: Option<PathBuf>) -> Result<(), String> {
        let request = client(&self.url)?.get(self.url.clone()).timeout(LONGEST_DOWNLOAD);
        let reply = request.send().await.map_err(causes)?;
        if !reply.status().is_success() {
            return Err(format!("the server answered {}", reply.status()));
        }
        let chunks = reply.bytes_stream().map_err(|error| BodyError::Broken(causes(error)));
        let text = body::read(chunks).await.map_err(|error| error.to_string())?;
        let keep = move || {
            self.adopt(&text).ok_or("it holds no prices in models.dev's format")?;
            if let Some(Err(error)) = copy.map(|copy| save(&copy, &text)) {
                tracing::warn!("The model catalog cannot be kept in the cache folder: {error}.");
            }
            Ok(())
        };
        tokio::task::spawn_blocking(keep).await.map_err(|error| error.to_string())?
    }
}

/// Another process may be reading the file, so it is replaced whole.
fn save(copy: &Path, text: &str) -> io::Result<()> {
    let folder = copy.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    write_atomically(copy, text.as_bytes(), None)
}
