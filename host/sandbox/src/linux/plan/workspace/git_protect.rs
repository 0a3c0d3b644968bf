//! Keeps as they are the files from which the user's git takes hooks and settings, wherever in the workspace they lie.

use std::fs;
use std::path::{Path, PathBuf};

use super::git::{HOOKS_AND_SETTINGS, Repository, has_no_links, read};
use super::git_user::HostGit;
use crate::linux::plan::{Access, View};

/// Git itself stops at a depth of ten.
const MAX_CONFIG_FILES: usize = 100;

#[derive(Default)]
pub(super) struct GitProtection {
    /// The empty files and folders that were made, since only what exists can be mounted on.
    placeholders: Vec<PathBuf>,
    /// The folders of submodules that are not checked out. Git would enter any repository that appeared there.
    pub submodules: Vec<PathBuf>,
    /// Husky's own hooks. Each install writes them again, so the sandbox gets a copy.
    pub generated_hooks: Vec<PathBuf>,
    /// What cannot be kept read-only.
    pub exposed: Vec<PathBuf>,
}

impl GitProtection {
    pub fn new(
        repositories: &[Repository],
        git: &HostGit,
        home: Option<&Path>,
        view: &mut View,
    ) -> Self {
        let mut protection = Self::default();
        if !view.rules.values().any(|access| *access == Access::Write) {
            return protection;
        }
        for repository in repositories {
            protection.protect_git_folders(repository, view);
            protection.protect_named_files(repository, git, home, view);
            let listed = git.submodules(&repository.own, &repository.own.join("index"));
            for path in listed.into_iter().flatten().map(|it| repository.top.join(it)) {
                if repositories.iter().all(|it| it.top != path)
                    && path.parent().is_some_and(has_no_links)
                {
                    protection.protect(&path, true, view);
                    protection.submodules.push(path);
                }
            }
        }
        protection
    }

    /// Removes the placeholders that are still empty. Call it once no command is left.
    pub fn finish(&self) {
        for path in self.placeholders.iter().rev().filter(|it| has_no_links(it)) {
            _ = match read(path) {
                Some(text) if text.is_empty() => fs::remove_file(path),
                _ => fs::remove_dir(path),
            };
        }
    }

    /// A back end with mounts shows a copy of these folders. For one without, the rules say what is left open.
    fn protect_git_folders(&mut self, repository: &Repository, view: &mut View) {
        let hooks = repository.common.join("hooks");
        if view.access(&hooks) == Access::Write {
            _ = fs::create_dir(&hooks);
        }
        let worktrees =
            fs::read_dir(repository.common.join("worktrees")).into_iter().flatten().flatten();
        for folder in worktrees.map(|it| it.path()).chain(repository.git_folders()) {
            for file in HOOKS_AND_SETTINGS.map(|name| folder.join(name)) {
                self.protect_existing(&file, view);
            }
        }
        self.protect_link_targets(&hooks, view);
    }

    /// Protects what the configuration includes, and the hooks folder that it names.
    fn protect_named_files(
        &mut self,
        repository: &Repository,
        git: &HostGit,
        home: Option<&Path>,
        view: &mut View,
    ) {
        let locate = |from: &Path, path: &str| match path.strip_prefix("~/").zip(home) {
            Some((rest, home)) => home.join(rest),
            None => from.join(path),
        };
        let mut files =
            vec![repository.common.join("config"), repository.own.join("config.worktree")];
        let mut hooks =
            Vec::from_iter(git.hooks_path.as_ref().map(|it| locate(&repository.top, it)));
        for _ in 0..MAX_CONFIG_FILES {
            let Some(file) = files.pop() else { break };
            let Some(real) = file.canonicalize().ok().filter(|it| it.is_file()) else { continue };
            let names_a_path = |text: &String| {
                ["hookspath", "include"].iter().any(|it| text.to_lowercase().contains(it))
            };
            let settings = read(&real).map(|text| {
                if names_a_path(&text) { git.parse(&text) } else { Some(Default::default()) }
            });
            let Some(settings) = settings.flatten() else {
                self.exposed
                    .extend((view.access(&repository.top) == Access::Write).then_some(file));
                continue;
            };
            for (name, value) in settings {
                if name == "core.hookspath" {
                    hooks.push(locate(&repository.top, &value));
                } else if name.starts_with("include") && name.ends_with(".path") {
                    let included = locate(file.parent().unwrap_or(&file), &value);
                    self.protect(&included, false, view);
                    files.push(included);
                }
            }
        }
        for folder in hooks {
            let scripts = folder.parent().filter(|_| folder.ends_with(".husky/_"));
            if scripts.is_some() && has_no_links(&folder) && view.access(&folder) == Access::Write {
                self.generated_hooks.push(folder.clone());
            }
            self.protect(scripts.unwrap_or(&folder), true, view);
            self.protect_link_targets(&folder, view);
        }
    }

    fn protect_link_targets(&mut self, hooks: &Path, view: &mut View) {
        for hook in fs::read_dir(hooks).into_iter().flatten().flatten().map(|it| it.path()) {
            if let Ok(target) = fs::read_link(&hook) {
                self.protect(&hooks.join(target), false, view);
            }
        }
    }

    /// If `path` is missing where commands can write, a placeholder is put at its first missing part.
    fn protect(&mut self, path: &Path, is_folder: bool, view: &mut View) {
        let missing = path.ancestors().take_while(|it| it.symlink_metadata().is_err()).last();
        let Some(missing) = missing else { return self.protect_existing(path, view) };
        let place = missing.parent().and_then(|it| it.canonicalize().ok()).zip(missing.file_name());
        let Some(place) = place.map(|(folder, name)| folder.join(name)) else { return };
        if view.access(&place) == Access::Write {
            let made = match is_folder || missing != path {
                true => fs::create_dir(&place),
                false => fs::File::create_new(&place).map(drop),
            };
            self.placeholders.extend(made.is_ok().then(|| place.clone()));
            view.protect(&place);
        }
    }

    /// What `write_paths` names itself stays writable.
    fn protect_existing(&mut self, path: &Path, view: &mut View) {
        let mut way = View::default();
        let real = way.resolve(path);
        let is_loose = |link: &PathBuf| {
            view.access(link) == Access::Write && !link.iter().any(|it| it == ".git")
        };
        let is_open = real.as_ref().is_some_and(|it| view.rules.get(it) == Some(&Access::Write));
        let dangles = real.is_none() && path.is_symlink() && view.access(path) == Access::Write;
        if is_open || dangles || way.links.keys().any(is_loose) {
            self.exposed.push(path.into());
        }
        if !is_open {
            view.protect(path);
        }
    }
}
