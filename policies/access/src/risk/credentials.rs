//! Signs that credentials are being read.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};

use super::names::has_word;
use super::outflow::Outflow;
use crate::command::is_one_of;
use crate::file::{Operation, Reach, SECRET_FILES, Touch, Workspace};
use crate::lists::Match;

const FILES: &[&str] = &[
    SECRET_FILES,
    ".pypirc",
    "~/.{npmrc,docker/config.json,config/gcloud,config/gh,cargo/credentials}",
    "/etc/{shadow,gshadow}",
    "/proc/*/environ",
    "/run/secrets",
    "/var/run/secrets",
];

const COMMANDS: &[&str] = &[
    "aws configure {get,export-credentials}",
    "aws secretsmanager get-secret-value",
    "aws ssm get-parameter* --with-decryption",
    "az account get-access-token",
    "az keyvault secret show",
    "gcloud auth print-*",
    "gcloud secrets versions access",
    "gh auth status --show-token",
    "gh auth status -t",
    "gh auth token",
    "git credential fill",
    "gpg --export-secret-*",
    "kubectl get secret*",
    "op {read,item}",
    "pass show",
    "security find-*-password",
    "sops -d",
    "vault kv get",
    "vault read",
];

const SECRET_WORDS: &[&str] =
    &["apikey", "credential", "credentials", "passwd", "password", "secret", "secrets"];

/// How well-known tokens start, and the fewest characters that follow.
const TOKENS: &[(&str, usize)] = &[
    ("AKIA", 16),
    ("ghp_", 36),
    ("gho_", 36),
    ("github_pat_", 40),
    ("glpat-", 20),
    ("sk-ant-", 40),
    ("sk-proj-", 40),
    ("sk_live_", 24),
    ("xoxb-", 24),
];

/// Whether a call reads a file, a variable or a store that usually holds credentials.
pub fn reads_credentials(call: &Call) -> bool {
    let asks_a_store = call.kind() == ToolKind::Other && has_word(&call.name(), SECRET_WORDS);
    asks_a_store
        || reads_any(call, FILES)
        || call.commands().iter().any(prints_credentials)
        || dumps_environment(call)
}

/// Whether a call may read what is in one of these files.
pub fn reads_any(call: &Call, files: &[impl AsRef<str>]) -> bool {
    let workspace = Workspace::current();
    let mut reads = Touch::all_in(call).into_iter().filter(|t| t.operation == Operation::Read);
    reads.any(|touch| match workspace.find(files, &touch, Reach::Wide) {
        Match::Yes => !touch.reads_hidden(),
        // `*.json` could be `secrets.json`, but nearly never is.
        Match::Maybe => !(touch.path.glob && touch.path.text.contains("/*")),
        Match::No => false,
    })
}

/// Whether text holds a private key or a well-known kind of token.
pub fn holds_credentials(text: &str) -> bool {
    let is_token = |word: &str| {
        TOKENS.iter().any(|(start, length)| {
            word.strip_prefix(start).is_some_and(|rest| rest.len() >= *length)
        })
    };
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    text.contains("PRIVATE KEY-----") || words.any(is_token)
}

fn is_secret(name: &str) -> bool {
    has_word(name, SECRET_WORDS) || has_word(name, &["key", "token"])
}

/// Whether a call prints the environment. A filtered one is left to the scan of the result, unless
/// the line could put it in a file or send it, where no scan sees it.
fn dumps_environment(call: &Call) -> bool {
    let commands = call.commands();
    let escapes = || {
        commands.iter().any(|command| !command.changed_paths().is_empty())
            || Outflow::of(call, &[]) != Outflow::None
    };
    commands.iter().enumerate().any(|(at, command)| {
        let next = || commands[at + 1..].iter().find(|next| next.name() != "sort");
        matches!(&*command.name(), "env" | "printenv")
            && command.args().is_empty()
            && (!next().is_some_and(picks_plain_lines) || escapes())
    })
}

fn picks_plain_lines(command: &Command) -> bool {
    let args = command.args();
    matches!(&*command.name(), "grep" | "egrep" | "fgrep" | "rg")
        && !Options::parse(&args, &["-e"]).has(&["-v", "--invert-match"])
        && args.iter().all(|arg| arg.known && !is_secret(&arg.text))
}

fn prints_credentials(command: &Command) -> bool {
    let args = command.args();
    let expands_a_secret = |text: &str| {
        let is_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_{".contains(c);
        let mut names =
            text.split('$').skip(1).filter_map(|rest| rest.split(|c| !is_part(c)).next());
        names.any(is_secret)
    };
    match command.name().as_str() {
        "env" | "printenv" => args.iter().any(|arg| is_secret(&arg.text)),
        _ => {
            args.iter().any(|arg| !arg.known && expands_a_secret(&arg.text))
                || is_one_of(COMMANDS, command)
        }
    }
}
