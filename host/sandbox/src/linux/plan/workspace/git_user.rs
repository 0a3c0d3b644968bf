//! The user's own git, outside the sandbox: what it knows of them, and of a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::git;
use crate::Host;

/// The settings that are copied into the sandbox. None names a program or holds a secret.
const COPIED_SETTINGS: &str = "user.name user.email author.name author.email committer.name committer.email \
    init.defaultbranch core.autocrlf core.eol core.quotepath pull.rebase pull.ff merge.ff \
    merge.conflictstyle rebase.autostash rebase.autosquash push.default branch.autosetupmerge";

const IDENTITY: [&str; 5] =
    ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"];

/// The variables by which git finds the user's settings.
const CONFIG_VARIABLES: [&str; 5] =
    ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/// How long git may take. An earlier run may have left a pipe where git expects a file.
const GIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A setting's full name and its value.
pub(super) type Setting = (String, String);

/// Files by their whole paths, each with its entry in the index.
pub(super) type Tracked = BTreeMap<PathBuf, Entry>;

#[derive(Clone)]
pub(super) struct Entry {
    pub mode: String,
    /// The id of its content.
    pub id: String,
    pub stat: Option<FileStat>,
}

/// The size and time by which git knows that a file is unchanged.
#[derive(Clone, Copy)]
pub(super) struct FileStat {
    pub size: u64,
    pub seconds: i64,
    pub nanoseconds: i64,
}

impl FileStat {
    /// A size of zero means that git will compare the content.
    fn read(lines: &str) -> Option<Self> {
        let value = |key| lines.split_once(key)?.1.split_whitespace().next();
        let (seconds, nanoseconds) = value("mtime:")?.split_once(':')?;
        let size = value("size:")?.parse().ok().filter(|size| *size > 0)?;
        Some(Self { size, seconds: seconds.parse().ok()?, nanoseconds: nanoseconds.parse().ok()? })
    }
}

#[derive(Clone, Default)]
pub(crate) struct HostGit {
    /// Absent if git is not installed.
    program: Option<PathBuf>,
    config_variables: Vec<(OsString, OsString)>,
    /// The user's settings that are copied into the sandbox, with the values that they have in the workspace.
    pub(super) settings: Vec<Setting>,
    /// What the user has git ignore in every repository.
    pub(super) ignored: String,
    /// The hooks folder that the user has named for every repository.
    pub(super) hooks_path: Option<String>,
    /// The variables that name the user.
    pub variables: Vec<(OsString, OsString)>,
}

impl HostGit {
    /// The program alone. No setting is read.
    fn find(host: &Host, workspace: &Path) -> Self {
        let set = |names: [&str; 5]| {
            names
                .into_iter()
                .filter_map(|name| Some((name.into(), host.var(name)?.into())))
                .collect()
        };
        let program = host.trusted_program("git", workspace);
        Self {
            program,
            config_variables: set(CONFIG_VARIABLES),
            variables: set(IDENTITY),
            ..Self::default()
        }
    }

    pub(super) fn new(host: &Host, workspace: &Path) -> Self {
        let mut git = Self::find(host, workspace);
        let listed =
            git.run(workspace, ["config", "--list", "--show-scope", "-z"], "").unwrap_or_default();
        let fields: Vec<_> = listed.split(|byte| *byte == 0).collect();
        let mut excludes =
            host.folder_or("XDG_CONFIG_HOME", ".config").map(|it| it.join("git/ignore"));
        // A repository's own settings are read inside, and must not choose a file of the host's.
        for pair in fields.chunks_exact(2).filter(|pair| matches!(pair[0], b"system" | b"global")) {
            let (name, value) = setting(pair[1]);
            if name == "core.excludesfile" {
                let in_home =
                    value.strip_prefix("~/").and_then(|rest| Some(host.folder("HOME")?.join(rest)));
                excludes = in_home.or(Some(value.into()));
            } else if name == "core.hookspath" {
                git.hooks_path = Some(value);
            } else if COPIED_SETTINGS.split_ascii_whitespace().any(|copied| copied == name) {
                git.settings.push((name, value));
            }
        }
        git.ignored =
            excludes.and_then(|file| git::read(&file.canonicalize().ok()?)).unwrap_or_default();
        git
    }

    /// The files that a repository tracks at or under these paths.
    pub(super) fn tracked(&self, top: &Path, paths: &[&Path]) -> Tracked {
        let words = "--literal-pathspecs -c core.fsmonitor=false ls-files --stage --debug -z --";
        let words = words.split(' ').map(OsStr::new).chain(paths.iter().map(|it| it.as_os_str()));
        let listed = self.run(top, words, "").unwrap_or_default();
        // Each entry is `MODE BLOB STAGE\tNAME\0`, and then five lines of what git last saw of the file.
        let (mut tracked, mut rest) = (Tracked::new(), &listed[..]);
        while let Some(end) = rest.iter().position(|byte| *byte == 0) {
            let mut head = rest[..end].splitn(2, |byte| *byte == b'\t');
            let (stage, name) = head.next().zip(head.next()).unwrap_or_default();
            let lines = rest[end + 1..].split_inclusive(|byte| *byte == b'\n').take(5);
            let (stat, after) = rest[end + 1..].split_at(lines.map(<[u8]>::len).sum());
            let mut words = str::from_utf8(stage).unwrap_or_default().split(' ').map(String::from);
            let (mode, id) = words.next().zip(words.next()).unwrap_or_default();
            let entry = Entry { mode, id, stat: FileStat::read(&String::from_utf8_lossy(stat)) };
            tracked.insert(top.join(OsStr::from_bytes(name)), entry);
            rest = after;
        }
        tracked
    }

    /// The paths at which an index lists another repository. None if git cannot read it.
    pub(super) fn submodules(&self, git_folder: &Path, index: &Path) -> Option<BTreeSet<PathBuf>> {
        if self.program.is_none() {
            return Some(BTreeSet::new());
        }
        let listed = self.on_index(git_folder, index, "ls-files --stage -z", b"")?;
        let entries = listed.split(|byte| *byte == 0).filter(|it| it.starts_with(b"160000 "));
        let names = entries.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
        Some(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// Runs a command that needs only an index, and no working tree or hook.
    pub(super) fn on_index(
        &self,
        git_folder: &Path,
        index: &Path,
        words: &str,
        input: &[u8],
    ) -> Option<Vec<u8>> {
        let mut git = self.command(Path::new("/"))?;
        git.env("GIT_DIR", git_folder).env("GIT_WORK_TREE", "/").env("GIT_INDEX_FILE", index);
        Self::finish(
            git.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
                .args(words.split(' ')),
            input,
        )
    }

    /// The settings in the text of a configuration. Nothing that it includes is read.
    pub(super) fn parse(&self, config: &str) -> Option<BTreeSet<Setting>> {
        let listed = self.run(
            Path::new("/"),
            ["config", "--file", "-", "--no-includes", "--list", "-z"],
            config,
        )?;
        Some(listed.split(|byte| *byte == 0).filter(|it| !it.is_empty()).map(setting).collect())
    }

    /// Sets one setting in a configuration file, or unsets it. Gives whether that worked.
    pub(super) fn set(&self, file: &Path, name: &str, value: Option<&str>) -> bool {
        let how = if value.is_some() { "--replace-all" } else { "--unset-all" };
        let words = [
            OsStr::new("config"),
            "--file".as_ref(),
            file.as_ref(),
            how.as_ref(),
            "--".as_ref(),
            name.as_ref(),
        ];
        self.run(Path::new("/"), words.into_iter().chain(value.map(OsStr::new)), "").is_some()
    }

    /// Has git forget the size and time that it saw of a file, so that it compares the content again.
    /// This runs in an empty repository, since a command may have planted hooks or filters in the real one.
    pub(super) fn forget_size(
        &self,
        top: &Path,
        index: &Path,
        name: &Path,
        entry: &Entry,
    ) -> Option<()> {
        let empty = tempfile::tempdir().ok()?;
        let format =
            if entry.id.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        self.run(empty.path(), ["init", "--bare", "--template=", format], "")?;
        let mut git = self.command(top)?;
        git.env("GIT_DIR", empty.path()).env("GIT_WORK_TREE", top).env("GIT_INDEX_FILE", index);
        git.args([
            "-c",
            "core.hooksPath=/dev/null",
            "update-index",
            "--cacheinfo",
            &entry.mode,
            &entry.id,
        ]);
        Self::finish(git.arg(name), "").map(drop)
    }

    /// Gives what git prints, if it succeeds.
    pub(super) fn run(
        &self,
        folder: &Path,
        words: impl IntoIterator<Item: AsRef<OsStr>>,
        input: &str,
    ) -> Option<Vec<u8>> {
        Self::finish(self.command(folder)?.args(words), input)
    }

    fn command(&self, folder: &Path) -> Option<Command> {
        let mut git = Command::new(self.program.as_ref()?);
        git.current_dir(folder).env_clear().envs(self.config_variables.iter().cloned());
        Some(git)
    }

    fn finish(git: &mut Command, input: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        let mut stdin = tempfile::tempfile().ok()?;
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).ok()?;
        let mut child =
            git.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let (mut stdout, (sender, receiver)) = (child.stdout.take()?, std::sync::mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            sender.send(stdout.read_to_end(&mut bytes).map(|_| bytes))
        });
        let output = receiver.recv_timeout(GIT_TIMEOUT).inspect_err(|_| _ = child.kill());
        child.wait().ok().filter(|status| status.success()).and(output.ok()?.ok())
    }
}

fn setting(listed: &[u8]) -> Setting {
    let listed = String::from_utf8_lossy(listed);
    let (name, value) = listed.split_once('\n').unwrap_or((&listed, "true"));
    (name.into(), value.into())
}

/// The user's own git, for reading a workspace's history.
pub struct UsersGit {
    git: HostGit,
    workspace: PathBuf,
}

impl UsersGit {
    /// It is looked for on `PATH`, outside the workspace.
    pub fn at(workspace: &Path) -> Self {
        Self { git: HostGit::find(&Host::current(), workspace), workspace: workspace.into() }
    }

    /// Gives what git prints, if it succeeds. It fetches nothing, and does not believe `refs/replace`, which an agent
    /// can write.
    pub fn run(&self, words: &[&str], input: &str) -> Option<Vec<u8>> {
        let options =
            ["--no-replace-objects", "-c", "protocol.allow=never", "-c", "core.fsmonitor=false"];
        self.git.run(&self.workspace, options.iter().chain(words), input)
    }
}
