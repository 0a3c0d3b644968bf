//! Brings the user's own instructions, skills and preferences into the sandbox. They are copied, so nothing that
//! the agent writes reaches the real ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use checkrein_sandbox::Patterns;
use fast_glob::glob_match;
use serde::Deserialize;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::launch::is_plain;
use super::settings_file;
use super::settings_file::lay_over;

const MAX_FILES: usize = 2000;
const MAX_BYTES: u64 = 32 << 20;

/// One of the folders in which an agent keeps its user's settings.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserSettingsFolder {
    /// Under the user's home.
    folder: PathBuf,
    /// The variable with which a user moves it.
    variable: Option<String>,
    /// Where it is under the sandbox's home, if not at the same place.
    copied_to: Option<PathBuf>,
    /// The files and folders in it that are copied whole. A name with `*` matches at its top.
    #[serde(default)]
    files: Vec<PathBuf>,
    /// The files in it of which only these keys are copied.
    #[serde(default)]
    settings: BTreeMap<PathBuf, Vec<String>>,
    /// A file in it, with pointers to the values that give `PROVIDER/MODEL` when they are joined by `/`.
    #[serde(default)]
    model: BTreeMap<PathBuf, Vec<String>>,
    /// Files in it, with pointers to their maps of MCP servers. `{workspace}` stands for the workspace's path.
    #[serde(default)]
    mcp_servers: BTreeMap<PathBuf, Vec<String>>,
}

/// Where the user has a folder that is usually at this place under their home.
pub fn user_folder(usual: &Path, variable: Option<&str>) -> Option<PathBuf> {
    let named = |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let under = |(base, name)| Some(named(name)?.join(usual.strip_prefix(base).ok()?));
    let moved = [(".config", "XDG_CONFIG_HOME"), (".local/state", "XDG_STATE_HOME")]
        .into_iter()
        .find_map(under);
    variable.and_then(named).or(moved).or_else(|| Some(env::home_dir()?.join(usual)))
}

impl UserSettingsFolder {
    /// Checks that it names nothing but the folder of an agent with one of these names, or the one that agents share.
    pub fn check(&self, names: [&str; 2]) -> Result<(), String> {
        let own =
            |name: &&str| [".", ".config/", ".local/state/"].map(|start| format!("{start}{name}"));
        let is_own =
            names.iter().chain(&["agents"]).flat_map(own).any(|own| self.folder.starts_with(own));
        let is_own_variable = |variable: &String| {
            names.iter().any(|name| {
                variable.starts_with(&format!("{}_", name.to_uppercase().replace('-', "_")))
            })
        };
        let mut paths = self
            .files
            .iter()
            .chain(self.settings.keys())
            .chain(self.model.keys())
            .chain(self.mcp_servers.keys())
            .chain(&self.copied_to)
            .chain([&self.folder]);
        if is_own && self.variable.iter().all(is_own_variable) && paths.all(|path| is_plain(path)) {
            return Ok(());
        }
        let name = names[1];
        Err(format!(
            "`personal` may name only what is inside `.{name}`, `.config/{name}`, `.local/state/{name}` or `.agents`, and a variable that begins with the program's name"
        ))
    }

    /// The model that the user has chosen, as `PROVIDER/MODEL`.
    pub fn model(&self) -> Option<String> {
        self.model.iter().find_map(|(file, pointers)| {
            let settings =
                settings_file::read(&Some(self.source()?.join(file)).filter(|it| !is_secret(it))?)
                    .ok()?;
            let parts: Option<Vec<_>> =
                pointers.iter().map(|it| settings.pointer(it)?.as_str()).collect();
            Some(parts?.join("/"))
        })
    }

    /// Each file that may list the user's MCP servers, with pointers to the lists.
    pub fn mcp_files(&self, workspace: &Path) -> Vec<(PathBuf, Vec<String>)> {
        let key = workspace.to_string_lossy().replace('~', "~0").replace('/', "~1");
        let file = |(file, pointers): (&PathBuf, &Vec<String>)| {
            Some((
                self.source()?.join(file),
                pointers.iter().map(|it| it.replace("{workspace}", &key)).collect(),
            ))
        };
        self.mcp_servers.iter().filter_map(file).collect()
    }

    /// Adds the user's keys to the files that a pack writes. The pack's own keys win.
    pub fn add_settings(&self, files: &mut BTreeMap<String, String>) {
        for (file, keys) in &self.settings {
            let Some(source) =
                self.source().map(|it| it.join(file)).filter(|it| it.is_file() && !is_secret(it))
            else {
                continue;
            };
            let Ok(theirs) = settings_file::read(&source)
                .map_err(|cause| tracing::warn!("{cause}. Its settings are left out."))
            else {
                continue;
            };
            let mut merged: Value =
                keys.iter().filter_map(|key| Some((key, theirs.get(key)?.clone()))).collect();
            let path = self.destination().join(file).to_string_lossy().into_owned();
            files
                .get(&path)
                .and_then(|text| settings_file::parse(file, text))
                .into_iter()
                .for_each(|own| lay_over(&mut merged, own));
            files.extend(settings_file::text(file, &merged).map(|text| (path, text)));
        }
    }

    /// Copies the files. Call it only before the agent has run in `home`.
    pub fn copy_files(&self, home: &Path, workspace: &Path) -> io::Result<()> {
        let Some(source) = self.source() else { return Ok(()) };
        let (mut count, mut bytes) = (0, 0);
        let is_wanted = |entry: &DirEntry| {
            entry.file_name() != ".git"
                && !is_secret(entry.path())
                && (!entry.path().is_symlink() || is_trusted_link(entry, workspace))
        };
        let present: Vec<_> = fs::read_dir(&source)
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| PathBuf::from(it.file_name()))
            .collect();
        let named = |pattern: &'_ PathBuf| match pattern.to_str().filter(|it| it.contains('*')) {
            Some(glob) => present
                .iter()
                .filter(|it| glob_match(glob, it.as_os_str().as_encoded_bytes()))
                .cloned()
                .collect(),
            None => vec![pattern.clone()],
        };
        for name in &Vec::from_iter(self.files.iter().flat_map(named)) {
            let target = home.join(self.destination()).join(name);
            // A folder that the configuration lends is a link to the real one.
            if target.ancestors().take_while(|it| *it != home).any(Path::is_symlink) {
                continue;
            }
            let walk = WalkDir::new(source.join(name)).follow_links(true).into_iter();
            for entry in
                walk.filter_entry(is_wanted).flatten().filter(|it| it.file_type().is_file())
            {
                (count, bytes) = (count + 1, bytes + entry.metadata()?.len());
                if count > MAX_FILES || bytes > MAX_BYTES {
                    tracing::warn!(
                        "only {MAX_FILES} files or {} MiB of {} come along, so the rest of `{}` and what follows it is left out.",
                        MAX_BYTES >> 20,
                        source.display(),
                        name.display()
                    );
                    return Ok(());
                }
                let copy = home
                    .join(self.destination())
                    .join(entry.path().strip_prefix(&source).map_err(io::Error::other)?);
                copy.parent().map_or(Ok(()), fs::create_dir_all)?;
                if let Err(error) = fs::copy(entry.path(), copy) {
                    tracing::warn!("{:?} is left out: {error}.", entry.path());
                }
            }
        }
        Ok(())
    }

    fn source(&self) -> Option<PathBuf> {
        user_folder(&self.folder, self.variable.as_deref())
    }

    fn destination(&self) -> &Path {
        self.copied_to.as_ref().unwrap_or(&self.folder)
    }
}

/// Whether a file may hold a credential. Agents keep their logins in `auth.json`.
fn is_secret(path: &Path) -> bool {
    let names_one = |path: &Path| Patterns::names_a_secret(path) || path.ends_with("auth.json");
    names_one(path) || path.is_symlink() && path.canonicalize().is_ok_and(|real| names_one(&real))
}

/// Whether a link is to be followed. People link their settings, and single skills, from a repository of their own.
/// But an agent may have worked in that repository, so a link inside it may lead only to instructions or a skill.
fn is_trusted_link(entry: &DirEntry, workspace: &Path) -> bool {
    let path = entry.path();
    let home = env::home_dir().unwrap_or_default();
    let is_in_a_linked_folder =
        path.ancestors().skip(1).take_while(|it| *it != home).any(Path::is_symlink);
    let is_for_a_model = |real: PathBuf| {
        real.extension().is_some_and(|it| it == "md") || real.join("SKILL.md").is_file()
    };
    let leads_straight = fs::read_link(path).is_ok_and(|to| !path.with_file_name(to).is_symlink());
    let is_outside = path
        .parent()
        .and_then(|it| it.canonicalize().ok())
        .is_some_and(|it| !it.starts_with(workspace));
    entry.depth() <= 1
        && is_outside
        && (leads_straight && !is_in_a_linked_folder
            || path.canonicalize().is_ok_and(is_for_a_model))
}
