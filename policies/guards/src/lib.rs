//! The `github.`, `working_dir.`, `orchestration.` and `models.` policies, and the reader of `gh`
//! commands that they share.

mod allowed_models;
mod gh;
mod github;
mod orchestration;
mod script;
mod verdict;
mod wildcard;
mod working_dir;

checkrein_sdk::export_policies!(
    github::GithubPolicy,
    working_dir::BlockWorkingDirChanges,
    orchestration::BlastRadius,
    orchestration::SpawnBounds,
    orchestration::PurposeGuard,
    orchestration::WorktreeGuard,
    orchestration::ReadOnlyOs,
    allowed_models::AllowedModels,
);
