//! An author's project: making one, finding it, and building its component.

mod embedded;
mod toolchain;

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::Context;
use checkrein_config::{CommandError, replace_file};
use checkrein_model::decode;
use serde_json::Value;

const MAX_NAME_BYTES: usize = 48;

/// Folders that hold no source of the component.
const NOT_SOURCE: [&str; 5] = ["target", "node_modules", "venv", "__pycache__", "scenarios"];

/// A language that has an SDK.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Language {
    Rust,
    Python,
    Typescript,
}

/// A folder with the sources of one component.
pub struct ComponentSources {
    /// Its root.
    pub folder: PathBuf,
    /// Its name in its manifest.
    pub name: String,
    language: Language,
    /// Whether it builds on a copy of the SDK in its own folder.
    has_own_sdk: bool,
}

impl ComponentSources {
    /// Makes a project in a new or empty folder, whose last part names it.
    pub fn create(folder: &Path, language: Language) -> Result<(), CommandError> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_lowercase())
            || !name.chars().all(fits)
            || name.len() > MAX_NAME_BYTES
        {
            return Err(CommandError::usage(format!(
                "{name:?} cannot name a project. Use up to {MAX_NAME_BYTES} small letters, digits, `-` and `_`, with a letter first."
            )));
        }
        if folder.exists()
            && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
        {
            return Err(CommandError::usage(format!(
                "{} is already there. Choose another name.",
                folder.display()
            )));
        }
        let written = embedded::write_template(language, folder, &name)
            .and_then(|()| embedded::write_sdk(language, folder));
        Ok(written.with_context(|| format!("cannot write to {}", folder.display()))?)
    }

    /// The project that the current folder is in, if it is in one.
    pub fn around_here() -> Result<Option<Self>, CommandError> {
        env::current_dir()?.ancestors().find_map(|folder| Self::at(folder).transpose()).transpose()
    }

    /// The same, for a command that cannot do without it.
    pub fn here() -> Result<Self, CommandError> {
        Self::around_here()?.ok_or_else(|| {
            CommandError::usage("this folder is not in a policy's project. Go into one, or make one with `checkrein policy new`.")
        })
    }

    fn at(folder: &Path) -> Result<Option<Self>, CommandError> {
        for (language, file, key) in [
            (Language::Rust, "Cargo.toml", "/package/name"),
            (Language::Python, "pyproject.toml", "/project/name"),
            (Language::Typescript, "package.json", "/name"),
        ] {
            let path = folder.join(file);
            let Some(text) = fs::read(&path).ok().and_then(|bytes| decode(&bytes).ok()) else {
                continue;
            };
            let is_python = language == Language::Python && folder.join("policy.py").is_file();
            if !is_python && !text.contains(embedded::SDK) {
                continue;
            }
            let manifest: Result<Value, String> = match language {
                Language::Typescript => {
                    serde_json::from_str(&text).map_err(|error| error.to_string())
                }
                _ => toml::from_str(&text).map_err(|error| error.to_string()),
            };
            let manifest = manifest.map_err(|error| {
                CommandError::usage(format!(
                    "{} cannot be read. Mend it: {}",
                    path.display(),
                    error.trim_end()
                ))
            })?;
            // An npm name may have a scope before it.
            let name = manifest
                .pointer(key)
                .and_then(Value::as_str)
                .and_then(|name| name.rsplit('/').next());
            let has_own_sdk = is_python || text.contains(&format!("{}/", embedded::SDK));
            if let Some(name) = name {
                return Ok(Some(Self {
                    folder: folder.into(),
                    name: name.into(),
                    language,
                    has_own_sdk,
                }));
            }
        }
        Ok(None)
    }

    /// Where its component is written.
    pub fn output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.name))
    }

    /// Builds the component, and returns its path. A failed build leaves the last one as it was.
    pub fn build(&self, renew_sdk: bool) -> Result<PathBuf, CommandError> {
        if self.has_own_sdk && (renew_sdk || !self.folder.join(embedded::SDK).exists()) {
            embedded::write_sdk(self.language, &self.folder)
                .with_context(|| format!("cannot write {}", embedded::SDK))?;
        }
        let component = match self.language {
            Language::Rust => toolchain::rust(&self.folder),
            Language::Python => toolchain::python(&self.folder),
            Language::Typescript => toolchain::typescript(&self.folder),
        };
        replace_file(&self.output(), &component?)?;
        Ok(self.output())
    }

    /// Whether the component has been built since a source last changed.
    pub fn is_up_to_date(&self) -> bool {
        let built = fs::metadata(self.output()).and_then(|file| file.modified());
        built.is_ok_and(|built| !has_changed(&self.folder, built))
    }
}

fn has_changed(folder: &Path, since: SystemTime) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_product = [".wasm", ".key", ".md"].iter().any(|ending| name.ends_with(ending));
        if name.starts_with('.') || is_product || NOT_SOURCE.contains(&name.as_str()) {
            return false;
        }
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => has_changed(&entry.path(), since),
            _ => fs::metadata(entry.path())
                .and_then(|file| file.modified())
                .is_ok_and(|at| at > since),
        }
    })
}
