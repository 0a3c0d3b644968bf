//! The `github.`, `working_dir.` and `orchestration.` policies, and the readers of git and `gh`
//! commands that they share.

mod gh;
mod git;
mod github;
mod orchestration;
mod script;
mod verdict;
mod wildcard;
mod words;
mod working_dir;

checkrein_sdk::export_policies!(
    github::GithubPolicy,
    working_dir::BlockWorkingDirChanges,
    orchestration::BlastRadius,
    orchestration::SpawnBounds,
    orchestration::PurposeGuard,
    orchestration::WorktreeGuard,
    orchestration::ReadOnlyOs,
);
