//! What a tool call or a command does on GitHub, whichever way it gets there.

use super::repo::Repo;

/// One read or write.
#[derive(Default)]
pub struct Operation {
    pub writes: bool,
    pub forces: bool,
    pub deletes: bool,
    pub pushes_tags: bool,
    /// The repositories that it names. With none, its target is not known.
    pub repos: Vec<Repo>,
    /// Whether it also touches a repository that cannot be told.
    pub hides_repo: bool,
    /// The branches that it names, as written.
    pub branches: Vec<String>,
    /// Whether it changes a branch even if it names none.
    pub needs_branch: bool,
    /// Whether it also changes a branch that cannot be told.
    pub hides_branch: bool,
    /// Whether a word that is not known may make it do more.
    pub unsure: bool,
}

/// A branch without its `refs/heads/`, and without the `owner:` of a fork.
pub fn branch_name(written: &str) -> &str {
    let written = written.trim();
    let name =
        written.strip_prefix("refs/heads/").or(written.strip_prefix("heads/")).unwrap_or(written);
    name.split_once(':').map_or(name, |(_, name)| name)
}
