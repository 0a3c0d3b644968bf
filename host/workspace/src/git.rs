//! What the user's own git says of a workspace: which branches have moved, and which versions of files it has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use checkrein_sandbox::UsersGit;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Checkpoints;
use crate::coverage::repository_of;
use crate::error::Result;
use crate::state::{Change, ContentId, Kind, State};

/// Files larger than this are not compared with git's.
const MAX_COMPARED_BYTES: u64 = 1 << 20;

/// A branch that is not where it was.
#[derive(Debug, Serialize, Deserialize)]
pub struct MovedBranch {
    /// Its name.
    pub name: String,
    /// Its commit before, unless it is new.
    pub from: Option<String>,
    /// Its commit after, unless it was deleted.
    pub to: Option<String>,
}

/// A workspace's repository, as it was when a run began.
pub struct Git {
    program: UsersGit,
    workspace: PathBuf,
    /// Each reference's commit, by its full name.
    first: BTreeMap<String, String>,
    /// The commit that was checked out when the files were last compared.
    head: Option<String>,
}

impl Git {
    /// None if the workspace is in no repository, or git is not installed.
    pub fn of(workspace: &Path) -> Option<Self> {
        repository_of(workspace)?;
        let program = UsersGit::at(workspace);
        let first = references(&program)?;
        Some(Self { head: first.get("HEAD").cloned(), program, workspace: workspace.into(), first })
    }

    /// The branches that have moved since.
    pub fn moved_branches(&self) -> Vec<MovedBranch> {
        let now = references(&self.program).unwrap_or_else(|| self.first.clone());
        let names = self.first.keys().chain(now.keys().filter(|it| !self.first.contains_key(*it)));
        let moved = names.filter_map(|full| {
            let (from, to) = (self.first.get(full).cloned(), now.get(full).cloned());
            (from != to).then_some(MovedBranch {
                name: full.strip_prefix("refs/heads/")?.into(),
                from,
                to,
            })
        });
        moved.collect()
    }

    /// Which of these changes only follow a commit that is older than the run, as a checkout's do: the file is now as
    /// that commit has it, and was as the last one had it. An agent cannot have chosen their content.
    pub fn follows_history(&mut self, changes: &[&Change]) -> Vec<bool> {
        let head = self.text(&["rev-parse", "--verify", "--quiet", "HEAD"], "");
        let last = std::mem::replace(&mut self.head, head.clone());
        let mut verdicts = vec![false; changes.len()];
        let before = last.map(|commit| self.versions(&commit, changes)).unwrap_or_default();
        let worktrees = Vec::from_iter(changes.iter().map(|it| self.worktree_of(it.path())));
        let heads = BTreeSet::from_iter(&worktrees).into_iter().filter_map(|worktree| {
            Some((worktree, worktree.map_or(head.clone(), |it| self.head_of(it))?))
        });
        let bases = heads.flat_map(|(worktree, head)| {
            self.bases(head).into_iter().map(move |it| (worktree, it))
        });
        for (worktree, base) in bases {
            let after = self.versions(&base, changes);
            let all = verdicts.iter_mut().zip(changes).zip(&worktrees);
            for ((verdict, change), _) in all.filter(|(_, its)| *its == worktree) {
                let is_in = |versions: &HashMap<&[u8], Option<ContentId>>, state: Option<State>| {
                    state.is_some_and(|it| {
                        it.content.is_some() && versions.get(&change.key[..]) == Some(&it.content)
                    })
                };
                let is_removed = change.after.is_none_or(|it| it.kind == Kind::Folder)
                    && !after.contains_key(&change.key[..]);
                *verdict |=
                    is_in(&after, change.after) || is_removed && is_in(&before, change.before);
            }
        }
        verdicts
    }

    /// A commit's newest ancestors that the repository already had. A merge or a rebase takes its files from there.
    fn bases(&self, commit: String) -> Vec<String> {
        let old = String::from_iter(self.first.values().map(|commit| format!("^{commit}\n")));
        let tip = format!("{commit}^{{commit}}");
        match self.text(&["rev-list", "--boundary", "--stdin", &tip], &old).as_deref() {
            Some("") => vec![commit],
            Some(new) => {
                new.lines().filter_map(|it| it.strip_prefix('-')).take(4).map(Into::into).collect()
            }
            None => Vec::new(),
        }
    }

    /// The top of the linked worktree that a path lies in, if there is one inside the workspace.
    fn worktree_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let mut folders = path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        folders.find(|it| self.workspace.join(it).join(".git").is_file())
    }

    /// The commit that a linked worktree has checked out. Git is not run there, since the agent wrote its `.git`.
    fn head_of(&self, worktree: &Path) -> Option<String> {
        let listed = self.text(&["worktree", "list", "--porcelain"], "")?;
        let start = format!("worktree {}", self.workspace.join(worktree).display());
        let commit = listed.lines().skip_while(|it| *it != start).nth(1)?.strip_prefix("HEAD ")?;
        commit.bytes().all(|it| it.is_ascii_hexdigit()).then(|| commit.into())
    }

    /// A path from the top of its worktree.
    fn in_its_worktree<'p>(&self, path: &'p Path) -> &'p Path {
        self.worktree_of(path).and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path)
    }

    /// The content that a commit has at each of the paths at which it has any.
    fn versions<'c>(
        &self,
        commit: &str,
        changes: &[&'c Change],
    ) -> HashMap<&'c [u8], Option<ContentId>> {
        let named = changes.iter().filter_map(|it| {
            Some((
                &it.key[..],
                self.in_its_worktree(it.path()).to_str().filter(|it| !it.contains('\n'))?,
            ))
        });
        let (keys, names): (Vec<_>, String) =
            named.map(|(key, path)| (key, format!("{commit}:./{path}\n"))).unzip();
        let listed = self.text(&["cat-file", "--batch-check"], &names).unwrap_or_default();
        let blobs = keys.into_iter().zip(listed.lines()).filter_map(|(key, line)| {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [id, "blob", size] => Some((key, id, size.parse::<u64>().ok()?)),
                _ => None,
            }
        });
        let (small, large): (Vec<_>, Vec<_>) =
            blobs.partition(|(.., size)| *size <= MAX_COMPARED_BYTES);
        let ids = String::from_iter(small.iter().map(|(_, id, _)| format!("{id}\n")));
        let printed = self.program.run(&["cat-file", "--batch="], &ids).unwrap_or_default();
        // Each comes as an empty line, its bytes and a line feed.
        let mut rest = &printed[..];
        let contents = small.into_iter().map(|(key, _, size)| {
            let bytes = rest.get(1..=size as usize);
            rest = rest.get(size as usize + 2..).unwrap_or_default();
            (key, bytes.map(|it| Sha256::digest(it).into()))
        });
        contents.chain(large.into_iter().map(|(key, ..)| (key, None))).collect()
    }

    fn text(&self, words: &[&str], input: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.program.run(words, input)?.trim_ascii_end()).into())
    }
}

fn references(program: &UsersGit) -> Option<BTreeMap<String, String>> {
    // It fails in a repository that has no commit yet.
    let listed =
        program.run(&["show-ref", "--head"], "").or_else(|| program.run(&["rev-parse"], ""))?;
    let lines = String::from_utf8_lossy(&listed);
    Some(
        lines
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(commit, name)| (name.into(), commit.into()))
            .collect(),
    )
}

impl Checkpoints {
    /// The branches that a session has moved, in all of its runs that have ended.
    pub fn moved_branches(&self, session: &str) -> Result<Vec<MovedBranch>> {
        Ok(self.database.branches(session)?.unwrap_or_default())
    }

    /// Adds to those, and makes the session the latest. A branch keeps the commit that it first had.
    pub fn add_moved_branches(&self, session: &str, moved: &[MovedBranch]) -> Result<()> {
        let mut all = self.moved_branches(session)?;
        for MovedBranch { name, from, to } in moved {
            let earlier = all.extract_if(.., |it| it.name == *name).next();
            all.push(MovedBranch {
                name: name.clone(),
                from: earlier.map_or(from.clone(), |it| it.from),
                to: to.clone(),
            });
        }
        all.retain(|it| it.from != it.to);
        let writing = self.database.write()?;
        self.database.use_session(session)?;
        self.database.set_branches(session, &all)?;
        Ok(writing.commit()?)
    }
}
