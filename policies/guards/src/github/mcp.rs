//! Reads the calls of a GitHub MCP server.

use serde_json::{Map, Value};

use super::operation::Operation;
use super::repo::Repo;
use checkrein_command_line::words::is_among;

const ABOUT_THE_SERVER: &str = "get_service_info get_api_info";
const READS: &str = "get_file_contents get_me pull_request_read issue_read";
const BRANCH_WRITES: &str = "create_or_update_file push_files delete_file create_branch delete_branch update_pull_request_branch";
const OTHER_WRITES: &str = "create_repository fork_repository update_repository create_pull_request \
    update_pull_request merge_pull_request create_pull_request_review \
    add_pull_request_review_comment_to_pending_review request_copilot_review create_issue update_issue \
    add_issue_comment create_release delete_release create_gist update_gist run_workflow rerun_workflow_run \
    rerun_failed_jobs cancel_workflow_run delete_workflow_run_logs assign_copilot_to_issue";
const DELETES: &str = "delete_file delete_branch delete_release delete_repository";
const READ_VERBS: &str = "get list search find fetch";
const WRITE_VERBS: &str = "create update delete merge push add remove set fork run rerun cancel assign submit \
    request edit close reopen lock unlock resolve unresolve transfer rename dismiss approve enable disable \
    upload star pin";

const OWNER_KEYS: &str = "owner org organization";
const REPO_KEYS: &str = "repository full_name repo name_with_owner nameWithOwner";
const BRANCH_KEYS: &str =
    "branch ref base branch_name base_branch target_branch baseRefName ref_name";
const NESTING_KEYS: &str = "params parameters arguments body payload input";

/// What a tool's name says of it.
pub enum Tool {
    /// It is not GitHub's, or touches no repository.
    Unrelated,
    /// It is GitHub's, but may read or write.
    Unclear,
    Known(Operation),
}

/// Classifies a tool by its name.
pub fn tool(name: &str, prefixes: &[String]) -> Tool {
    let unprefixed = prefixes
        .iter()
        .filter_map(|prefix| name.strip_prefix(prefix))
        .min_by_key(|rest| rest.len());
    let name = unprefixed.unwrap_or(name);
    let name = name.strip_prefix("github_").unwrap_or(name);
    let listed = |names: &str| is_among(name, names);
    let verb = unprefixed.and(name.split_once('_')).map(|(verb, _)| verb);
    let starts = |verbs: &str| verb.is_some_and(|verb| is_among(verb, verbs));
    let writes = match () {
        // Every name in the lists has several words.
        () if unprefixed.is_none() && !name.contains('_') => return Tool::Unrelated,
        () if name.ends_with("read_api_call") => false,
        () if name.ends_with("write_api_call") => true,
        () if listed(ABOUT_THE_SERVER) => return Tool::Unrelated,
        () if listed(READS) || starts(READ_VERBS) => false,
        () if listed(BRANCH_WRITES) || listed(OTHER_WRITES) || starts(WRITE_VERBS) => true,
        () if unprefixed.is_some() => return Tool::Unclear,
        () => return Tool::Unrelated,
    };
    Tool::Known(Operation {
        writes,
        deletes: listed(DELETES),
        needs_branch: listed(BRANCH_WRITES),
        ..Operation::default()
    })
}

/// Adds the repositories and branches that a call's arguments name.
pub fn add_targets(operation: &mut Operation, arguments: &Map<String, Value>) {
    let nested = NESTING_KEYS.split(' ').filter_map(|key| arguments.get(key)?.as_object());
    for object in [arguments].into_iter().chain(nested) {
        let texts = |keys: &'static str| {
            keys.split(' ')
                .filter_map(|key| object.get(key)?.as_str())
                .filter(|text| !text.is_empty())
        };
        let pair = texts(OWNER_KEYS).next().zip(texts("repo").find(|repo| !repo.contains('/')));
        let pair = pair.map(|(owner, repo)| format!("{owner}/{repo}"));
        for name in
            pair.as_deref().into_iter().chain(texts(REPO_KEYS).filter(|name| name.contains('/')))
        {
            match Repo::named(name) {
                Some(repo) => operation.repos.push(repo),
                None => operation.unsure = true,
            }
        }
        operation
            .repos
            .extend(object.values().filter_map(Value::as_str).filter_map(Repo::mentioned));
        operation.branches.extend(texts(BRANCH_KEYS).map(String::from));
    }
}
