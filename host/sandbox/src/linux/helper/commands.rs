//! The allowlist of programs, which Landlock's execute right enforces in every back end.
//!
//! Names are looked up here, inside the sandbox, since a container has programs of its own.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use landlock::{
    AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use serde::{Deserialize, Serialize};

use crate::host::is_program;
use crate::linux::shebang::shebang;

const SHELLS: [&str; 2] = ["/bin/sh", "/bin/bash"];
/// Where the dynamic loader lies. The kernel executes it on behalf of each program.
const LOADERS: [&str; 2] = ["/lib", "/lib64"];

/// The only programs that a command and its descendants can execute.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CommandAllowlist {
    /// Names on `PATH`, and paths of programs or of folders of them.
    pub listed: Vec<OsString>,
    pub agent: Option<OsString>,
}

impl CommandAllowlist {
    /// Restricts this thread and all that it starts. `path` is the command's `PATH`.
    pub(super) fn enforce(&self, path: &OsString, workspace: &Path) -> io::Result<()> {
        let allowed = self.files(path, workspace);
        let restrict = || {
            Ruleset::default()
                // Unless it is granted, any ruleset forbids moving a file to another folder.
                .handle_access(AccessFs::Execute | AccessFs::Refer)?
                .create()?
                .add_rules(path_beneath_rules(["/"], AccessFs::Refer))?
                .add_rules(path_beneath_rules(&allowed, AccessFs::Execute))?
                .restrict_self()
        };
        match restrict().map_err(io::Error::other)?.ruleset {
            RulesetStatus::NotEnforced => Err(io::Error::other(crate::Error::CommandAllowlist)),
            _ => Ok(()),
        }
    }

    fn files(&self, path: &OsString, workspace: &Path) -> BTreeSet<PathBuf> {
        // Folders in the workspace are skipped, since there a command could give any program a listed name.
        let folders: Vec<_> = env::split_paths(path)
            .filter(|it| it.canonicalize().is_ok_and(|it| !it.starts_with(workspace)))
            .collect();
        let listed = self.listed.iter().chain(&self.agent).map(PathBuf::from);
        let mut wanted: Vec<_> = listed.chain(SHELLS.map(PathBuf::from)).collect();
        let mut files = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            // Every program of this name on `PATH` is allowed, since the first may be a wrapper that
            // runs the next.
            let found = match name.is_absolute() {
                true => vec![name],
                false => {
                    folders.iter().map(|it| it.join(&name)).filter(|it| is_program(it)).collect()
                }
            };
            for real in found.iter().filter_map(|it| it.canonicalize().ok()) {
                if files.insert(real.clone()) && !real.starts_with(workspace) {
                    wanted.extend(interpreters(&real));
                }
            }
        }
        let loaders = LOADERS.iter().flat_map(|folder| starting_with(Path::new(folder), "ld-"));
        files.extend(loaders.chain(self.agent.iter().flat_map(|it| packages(Path::new(it)))));
        files
    }
}

/// What a `#!` line runs: its program and, if that is `env`, the one that `env` is given.
fn interpreters(script: &Path) -> Vec<PathBuf> {
    let mut words = shebang(script).into_iter();
    let Some(first) = words.next().map(PathBuf::from) else { return Vec::new() };
    let named = words.find(|word| !word.starts_with('-') && !word.contains('='));
    let named = named.filter(|_| first.ends_with("env")).map(PathBuf::from);
    named.into_iter().chain([first]).collect()
}

/// The npm packages whose programs are allowed too. An agent from npm starts a binary of its own
/// package, or of one that is named after it.
fn packages(agent: &Path) -> Vec<PathBuf> {
    let real = agent.canonicalize().unwrap_or_default();
    let package = real.ancestors().find_map(|folder| {
        let modules = folder.parent().filter(|it| it.ends_with("node_modules"))?;
        Some(starting_with(modules, folder.file_name()?.to_str()?))
    });
    package.unwrap_or_default()
}

fn starting_with(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    named.map(|entry| entry.path()).collect()
}
