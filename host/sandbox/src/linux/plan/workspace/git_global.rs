//! The run's global git configuration: the user's own settings, and how to treat stand-ins.

use std::path::Path;
use std::{fs, io};

use super::git::Repository;
use super::git_user::{HostGit, Tracked};

const FILTER: &str =
    "[filter \"checkrein\"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n";

/// Has git compare files by size and time alone, since a stand-in has those of the real file, but not
/// its inode.
const BY_SIZE_AND_TIME: &str = "checkStat = minimal\ntrustctime = false\n";

/// Git must not tidy by itself: `objects/info` is read-only, and packed references reach the user's folder a moment
/// after the loose ones have left it.
const NO_TIDYING: &str = "[gc]\nauto = 0\npackRefs = false\nwriteCommitGraph = false\nworktreePruneExpire = never\n\
    [maintenance]\nauto = false\n[repack]\nupdateServerInfo = false\n";

/// What is hidden in one repository.
pub(super) struct HiddenFiles<'a> {
    pub repository: &'a Repository,
    /// Relative to its top.
    pub paths: Vec<&'a Path>,
    pub tracked: Tracked,
    /// Whether git can move to another commit, and then meet a file that it cannot write.
    pub is_wrapped: bool,
}

impl HiddenFiles<'_> {
    fn globs(&self) -> Vec<String> {
        self.paths.iter().map(|path| format!("/{}", glob(path))).collect()
    }

    /// What `git_wrapper.sh` reads.
    fn wrapper_settings(&self) -> String {
        if !self.is_wrapped {
            return String::new();
        }
        let hidden = self.globs().into_iter().map(|glob| format!("hidden = {}\n", quote(&glob)));
        format!("[checkrein]\nwrapped = true\n{}", hidden.collect::<String>())
    }

    /// The attributes that have git take these files' content from the index.
    pub fn attributes(&self) -> String {
        let filtered = self.globs().into_iter().flat_map(|glob| [format!("{glob}/**"), glob]);
        filtered.map(|glob| format!("{} filter=checkrein\n", quote(&glob))).collect()
    }
}

/// Writes the configuration into `folder`.
pub(super) fn write(folder: &Path, user: &HostGit, hidden: &[HiddenFiles<'_>]) -> io::Result<()> {
    let mut config = String::from(NO_TIDYING);
    for (name, value) in &user.settings {
        let (section, key) = name.split_once('.').unwrap_or_default();
        config += &format!("[{section}]\n{key} = {}\n", quote(value));
    }
    fs::write(folder.join("ignore"), &user.ignored)?;
    for (number, files @ HiddenFiles { repository, tracked, .. }) in hidden.iter().enumerate() {
        let [own, attributes, ignore] =
            ["config", "attributes", "ignore"].map(|it| folder.join(format!("{it}-{number}")));
        fs::write(&attributes, files.attributes())?;
        fs::write(&ignore, format!("{}\n{}", user.ignored, files.globs().join("\n")))?;
        let [attributes, ignore, included] =
            [&attributes, &ignore, &own].map(|path| quote(&path.to_string_lossy()));
        let stat = if tracked.is_empty() { "" } else { BY_SIZE_AND_TIME };
        let wrapper = files.wrapper_settings();
        fs::write(
            &own,
            format!(
                "[core]\nattributesFile = {attributes}\nexcludesFile = {ignore}\n{stat}{FILTER}{wrapper}"
            ),
        )?;
        let condition = quote(&format!("gitdir:{}", glob(&repository.own)));
        config += &format!("[includeIf {condition}]\npath = {included}\n");
    }
    fs::write(folder.join("config"), config)
}

/// A glob for just this path, on one line.
fn glob(path: &Path) -> String {
    let escape = |c: char| match c {
        '*' | '?' | '[' | '\\' | ' ' => format!("\\{c}"),
        c if c.is_control() => "?".into(),
        c => c.into(),
    };
    path.to_string_lossy().chars().map(escape).collect()
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
