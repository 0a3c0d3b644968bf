//! Shows that a push keeps a ref's commits. The protocol does not say whether a push is forced.
//!
//! The host's git reads the pushed objects and the workspace's in a repository of its own, so no setting, hook, graft or
//! replacement of the agent's has a say. It checks each commit against its id.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use checkrein_model::{RefChange, RefUpdate};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};

const TIMEOUT: Duration = Duration::from_secs(20);
/// How far back from a ref's new commit its old one is looked for.
const MAX_COMMITS: usize = 20_000;
const MAX_COMMIT_BYTES: usize = 1 << 20;

/// Marks each forced update that turns out to be a fast-forward. If anything fails, the rest stay forced.
pub async fn note_fast_forwards(refs: &mut [RefUpdate], pack: &[u8], workspace: &Path) {
    let Some(id_length) =
        refs.iter().find(|it| it.change == RefChange::Force).map(|it| it.old.len())
    else {
        return;
    };
    let checking = async {
        let repository = scratch_repository(workspace, id_length)?;
        // It fails on a pack that has been cut short, or that builds on objects which are not here. By then it has written
        // the commits.
        let mut unpacking = git(repository.path(), &["unpack-objects", "-q", "-r"])
            .stdout(Stdio::null())
            .spawn()?;
        _ = unpacking.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(pack).await;
        unpacking.wait().await?;
        let mut reading =
            git(repository.path(), &["cat-file", "--batch"]).stdout(Stdio::piped()).spawn()?;
        let (input, output) =
            reading.stdin.take().zip(reading.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let mut commits = Commits { input, output: BufReader::new(output) };
        for update in refs.iter_mut().filter(|it| it.change == RefChange::Force) {
            if commits.leads_to(&update.new, &update.old).await? {
                update.change = RefChange::FastForward;
            }
        }
        Ok::<_, io::Error>(())
    };
    if let Ok(Err(error)) = tokio::time::timeout(TIMEOUT, checking).await {
        tracing::debug!("a push's commits cannot be read: {error}");
    }
}

fn scratch_repository(workspace: &Path, id_length: usize) -> io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("checkrein-push-").tempdir()?;
    let at = |path: &str| folder.path().join(path);
    ["refs", "objects/info"].into_iter().try_for_each(|path| fs::create_dir_all(at(path)))?;
    fs::write(at("HEAD"), "ref: refs/heads/none\n")?;
    let format = if id_length == 64 { "sha256" } else { "sha1" };
    let config = format!(
        "[core]\nrepositoryformatversion = 1\nbare = true\ncommitGraph = false\n[extensions]\nobjectformat = {format}\n"
    );
    fs::write(at("config"), config)?;
    fs::write(
        at("objects/info/alternates"),
        objects_of(workspace).unwrap_or_default().as_os_str().as_encoded_bytes(),
    )?;
    Ok(folder)
}

/// The objects of the repository that holds the workspace, which may be a linked worktree.
fn objects_of(workspace: &Path) -> Option<PathBuf> {
    let text_of =
        |path: &Path| String::from_utf8(checkrein_config::read_bounded(path, 4096).ok()?).ok();
    let mut folder = workspace.ancestors().map(|it| it.join(".git")).find(|it| it.exists())?;
    if folder.is_file() {
        folder = folder.parent()?.join(text_of(&folder)?.strip_prefix("gitdir:")?.trim());
    }
    let common =
        Some(folder.join("commondir")).filter(|it| it.is_file()).and_then(|it| text_of(&it));
    Some(folder.join(common.as_deref().unwrap_or(".").trim()).join("objects"))
}

fn git(repository: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    // The user's own PATH may hold a folder that the agent can write to.
    command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin");
    command
        .env("GIT_DIR", repository)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_ALLOC_LIMIT", "256m");
    command
        .args(args)
        .current_dir(repository)
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    command
}

struct Commits {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Commits {
    async fn leads_to(&mut self, new: &str, old: &str) -> io::Result<bool> {
        let (mut waiting, mut seen) = (VecDeque::from([new.to_owned()]), HashSet::new());
        while let Some(id) = waiting.pop_front().filter(|_| seen.len() < MAX_COMMITS) {
            if id == old {
                return Ok(true);
            }
            waiting.extend(
                self.parents(&id).await?.into_iter().filter(|parent| seen.insert(parent.clone())),
            );
        }
        Ok(false)
    }

    /// A commit that is missing, or is not what its id says, has none.
    async fn parents(&mut self, id: &str) -> io::Result<Vec<String>> {
        // Peeling makes git check the object's hash.
        self.input.write_all(format!("{id}^{{commit}}\n").as_bytes()).await?;
        let mut head = String::new();
        self.output.read_line(&mut head).await?;
        let [found, _, size] = Vec::from_iter(head.split_whitespace())[..] else {
            return Ok(Vec::new());
        };
        let size: usize = size
            .parse()
            .ok()
            .filter(|it| *it < MAX_COMMIT_BYTES)
            .ok_or(io::ErrorKind::InvalidData)?;
        let mut commit = vec![0; size + 1];
        self.output.read_exact(&mut commit).await?;
        // Only the lines that follow the tree's name parents. A tag that was peeled is no commit itself.
        let text = String::from_utf8_lossy(&commit);
        let parents = text.split('\n').skip(1).map_while(|line| line.strip_prefix("parent "));
        let is_id = |it: &&str| {
            found == id && it.len() == id.len() && it.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        Ok(parents.filter(is_id).map(String::from).collect())
    }
}
