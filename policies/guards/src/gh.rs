//! Reads a command of GitHub's `gh`.

use checkrein_sdk::Verdict;
use checkrein_sdk::shell::{Command, Options, Word};

use crate::verdict::unsure;
use checkrein_command_line::words::{is_among, may_be_option};

const REPO: &[&str] = &["-R", "--repo"];
const METHOD: &[&str] = &["-X", "--method"];
const FIELDS: &[&str] = &["-f", "-F", "--field", "--raw-field", "--input"];

const API_VALUED: &str = "-R --repo -X --method -f -F --field --raw-field --input -H --header -q --jq -t \
    --template -p --preview --cache --hostname";

/// The options that take a value under every action that has them.
const VALUED: &str = "-R --repo -B --base -H --head -t --title -b --body -F --body-file --notes --notes-file \
    --subject --description --label --add-label --remove-label --assignee --reviewer --milestone --field \
    --raw-field --json --jq --search";

/// The options that take a value under one action, where that value could be misread.
const ALSO_VALUED: &[(&str, &str, &str)] = &[
    ("pr", "close", "-c --comment"),
    ("pr", "merge", "-A --author-email --match-head-commit"),
    ("issue", "develop", "-n --name --branch-repo"),
    ("repo", "clone", "-u --upstream-remote-name"),
    ("repo", "create", CREATE_VALUED),
    ("repo", "new", CREATE_VALUED),
    ("repo", "edit", "-d -h --homepage --default-branch --visibility --add-topic --remove-topic"),
    ("repo", "fork", "--org --fork-name --remote-name"),
    ("repo", "sync", "--branch -s --source"),
    ("repo", "view", "--branch -q --template"),
];
const CREATE_VALUED: &str =
    "-d -h --homepage -g --gitignore -l --license -p --template -r --remote -s --source --team";

/// The actions of `gh repo` whose first operand is the repository.
const ON_A_REPO: &str = "archive clone create new delete edit fork set-default sync unarchive view";

/// The groups that touch no one repository.
const UNSCOPED: &str =
    "auth config alias extension completion browse copilot licenses search status help version";

/// The actions of each group that change something, besides those that delete.
const WRITES: &[(&str, &str)] = &[
    (
        "pr",
        "create new merge close edit comment review ready reopen lock unlock update-branch revert",
    ),
    ("issue", "create new edit close comment reopen lock unlock transfer pin unpin develop"),
    ("repo", "create new fork edit rename archive unarchive sync set-default add"),
    ("release", "create new edit upload"),
    ("run", "rerun cancel"),
    ("workflow", "run enable disable"),
    ("secret", "set"),
    ("variable", "set"),
    ("label", "create edit clone"),
    ("gist", "create new edit rename"),
    ("codespace", "create edit stop rebuild"),
    ("cs", "create edit stop rebuild"),
    ("ssh-key", "add"),
    ("gpg-key", "add"),
    (
        "project",
        "create copy edit close link unlink mark-template field-create field-delete item-add item-archive item-create item-edit",
    ),
];

/// What a command does on GitHub.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Nothing,
    Read,
    Write,
    Delete,
}

/// One run of `gh`.
pub struct Gh {
    /// The first word, such as `pr` or `api`.
    pub group: String,
    /// The second, such as `merge`. `api` has none.
    pub action: String,
    /// The options, and the operands after the action.
    pub rest: Options,
    /// Whether it may turn out to be another action.
    unsure: bool,
    /// Whether the action is on a part of the repository, as in `repo deploy-key add`.
    nested: bool,
}

impl Gh {
    /// Reads the command, if it is `gh`.
    pub fn read(command: &Command) -> Option<Self> {
        if !matches!(command.name().as_str(), "gh" | "gh.exe") {
            return None;
        }
        let mut gh = Self {
            group: String::new(),
            action: String::new(),
            rest: Options::default(),
            unsure: false,
            nested: false,
        };
        gh.rest.operands = command.args();
        gh.group = gh.take_name();
        if gh.group != "api" && !gh.is_unscoped() {
            gh.action = gh.take_name();
        }
        if gh.group == "repo" && matches!(gh.action.as_str(), "deploy-key" | "autolink") {
            gh.nested = true;
            gh.action = gh.take_name();
        }
        let usual = if gh.group == "api" { API_VALUED } else { VALUED };
        let own = ALSO_VALUED
            .iter()
            .filter(|(group, action, _)| *group == gh.group && *action == gh.action)
            .flat_map(|(_, _, options)| options.split(' '));
        let valued: Vec<&str> = usual.split(' ').chain(own).collect();
        let Options { options, operands } = Options::parse(&gh.rest.operands, &valued);
        gh.rest.options.extend(options);
        gh.rest.operands = operands;
        if gh.group == "api" {
            gh.unsure |= gh.rest.operands.iter().any(may_be_option)
                || gh.rest.values(METHOD).any(|method| !method.known);
        }
        Some(gh)
    }

    /// The question that a guard should put if it may turn out to be another action.
    pub fn ask_about_doubts(&self) -> Option<Verdict> {
        self.unsure.then(|| unsure("which gh command this is"))
    }

    /// The repository that `--repo` names.
    pub fn repo(&self) -> Option<&Word> {
        self.rest.values(REPO).next_back()
    }

    /// The repository in `gh repo ACTION owner/name`.
    pub fn repo_operand(&self) -> Option<&Word> {
        let takes_one = self.group == "repo" && !self.nested && is_among(&self.action, ON_A_REPO);
        self.rest.operands.first().filter(|_| takes_one)
    }

    /// Whether a switch is given, other than as `--switch=false`.
    pub fn is_on(&self, names: &[&str]) -> bool {
        let last = self.rest.options.iter().rfind(|(name, _)| names.contains(&name.as_str()));
        last.is_some_and(|(_, value)| value.as_ref().is_none_or(|value| value.text != "false"))
    }

    pub fn effect(&self) -> Effect {
        let writes = |(group, actions): &(&str, &str)| {
            *group == self.group && is_among(&self.action, actions)
        };
        match (self.group.as_str(), self.action.as_str()) {
            _ if self.is_unscoped() => Effect::Nothing,
            ("api", _) => match self
                .rest
                .values(METHOD)
                .next_back()
                .map(|method| method.text.to_uppercase())
                .as_deref()
            {
                Some("DELETE") => Effect::Delete,
                Some("POST" | "PUT" | "PATCH") => Effect::Write,
                None if self.rest.has(FIELDS) => Effect::Write,
                _ => Effect::Read,
            },
            (_, "delete" | "delete-asset" | "item-delete") | ("secret" | "variable", "remove") => {
                Effect::Delete
            }
            ("pr", "close" | "merge") if self.is_on(&["-d", "--delete-branch"]) => Effect::Delete,
            _ if WRITES.iter().any(writes) => Effect::Write,
            _ => Effect::Read,
        }
    }

    fn is_unscoped(&self) -> bool {
        self.group.is_empty() || is_among(&self.group, UNSCOPED)
    }

    /// Takes the next word that names a command. An unusual option before it may have it as a value.
    fn take_name(&mut self) -> String {
        let Options { options, mut operands } = Options::leading(&self.rest.operands, REPO);
        let name = (!operands.is_empty()).then(|| operands.remove(0));
        let unusual = options.iter().any(|(option, _)| !REPO.contains(&option.as_str()));
        self.unsure |= name.as_ref().is_some_and(|name| unusual || !name.known);
        self.rest.options.extend(options);
        self.rest.operands = operands;
        name.map(|name| name.text).unwrap_or_default()
    }
}
