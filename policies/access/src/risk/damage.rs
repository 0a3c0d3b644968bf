//! Signs that a call touches production, or destroys something.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::Command;

use super::names::{has_word, words_of};
use crate::command::is_one_of;
use crate::harm::Harm;
use crate::network::{Host, contacted_in};

const PRODUCTION: &[&str] = &["prod", "production", "prd"];

const DATABASE_CLIENTS: &[&str] =
    &["clickhouse-client", "mariadb", "mongo", "mongosh", "mysql", "psql", "redis-cli", "sqlite3"];

/// Programs that act on a live system. To others, as in `npm ci --production`, the word is harmless.
const OPERATORS: &[&str] = &[
    "ansible",
    "ansible-playbook",
    "aws",
    "az",
    "cap",
    "cdk",
    "databricks",
    "firebase",
    "fly",
    "flyctl",
    "gcloud",
    "gsutil",
    "helm",
    "heroku",
    "kubectl",
    "kubectx",
    "netlify",
    "oc",
    "pg_dump",
    "pulumi",
    "serverless",
    "terraform",
    "tofu",
    "vault",
    "vercel",
    "wrangler",
];

/// Their subcommands that only read and write local files, whatever those are called.
const LOCAL: &[&str] = &[
    "cdk synth",
    "helm {dependency,lint,package,show,template}",
    "{kubectl,oc} kustomize",
    "{terraform,tofu} {fmt,validate}",
    "ansible-playbook --syntax-check",
];

const DESTRUCTIVE: &[&str] = &[
    "aws * {delete,terminate}-*",
    "aws s3 {rm,rb}",
    "dd of=/dev/{sd,nvme,vd,xvd,disk}*",
    "gh api --method=delete",
    "gh api -X=delete",
    "gh {repo,release} delete",
    "helm {uninstall,delete}",
    "{kubectl,oc} {delete,drain}",
    "{mkfs*,shred,wipefs}",
    "{terraform,tofu,pulumi,cdk} destroy",
    "{terraform,tofu} apply -destroy",
];

const DESTRUCTIVE_WORDS: &[&str] =
    &["delete", "destroy", "drop", "flushall", "flushdb", "purge", "terminate", "truncate"];

/// Whether a call names production to a deployment tool, a database client or the network.
pub fn touches_production(call: &Call) -> bool {
    let is_live = |host: &Host| matches!(host, Host::Named(name) if has_word(name, PRODUCTION));
    contacted_in(call).iter().any(is_live)
        || call.commands().iter().any(operates_on_production)
        || call.kind() == ToolKind::Other && targets_production(call)
}

/// Whether a call removes work, history, data or infrastructure.
pub fn is_destructive(call: &Call) -> bool {
    call.kind() == ToolKind::Other && has_word(&call.name(), DESTRUCTIVE_WORDS)
        || Harm::is_in(call)
        || call.commands().iter().any(destroys)
}

fn operates_on_production(command: &Command) -> bool {
    let name = command.name();
    let start = command.args().first().map(|word| format!("{name} {}", word.text));
    if start.is_some_and(|start| LOCAL.iter().any(|it| fast_glob::glob_match(it, &start))) {
        return false;
    }
    let values = command.assignments().into_iter().map(|(_, value)| value);
    let words = [command.program()].into_iter().chain(command.args()).chain(values);
    let line = words.map(|word| word.text).collect::<Vec<_>>().join(" ");
    let runs_tasks = ["make", "just", "npm", "pnpm", "yarn", "rails", "rake"].contains(&&*name);
    let deploys = has_word(if runs_tasks { &line } else { &name }, &["deploy", "migrate"]);
    (deploys || OPERATORS.contains(&&*name) || DATABASE_CLIENTS.contains(&&*name))
        && has_word(&line, PRODUCTION)
}

/// An argument that is one word, such as `prod-eu`, names a target. Longer ones are prose.
fn targets_production(call: &Call) -> bool {
    let arguments: serde_json::Map<_, _> = call.arguments_as().unwrap_or_default();
    let name = call.name();
    let mut texts = arguments.values().filter_map(|value| value.as_str()).chain([&*name]);
    texts.any(|text| !text.contains(char::is_whitespace) && has_word(text, PRODUCTION))
}

fn destroys(command: &Command) -> bool {
    let name = command.name();
    let takes_verbs = matches!(&*name, "gcloud" | "az");
    let words = || command.args().into_iter().flat_map(|arg| words_of(&arg.text));
    takes_verbs && words().any(|word| DESTRUCTIVE_WORDS.contains(&&*word))
        || is_one_of(DESTRUCTIVE, command)
}
