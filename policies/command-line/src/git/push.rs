//! What a push does to its remote.

use checkrein_sdk::shell::{Options, Word};

use super::Git;
use crate::words::unabbreviated;

/// The long options that matter. Where git would find an abbreviation ambiguous, the worse is first.
const LONG: &[&str] = &[
    "--force",
    "--force-with-lease",
    "--force-if-includes",
    "--delete",
    "--mirror",
    "--prune",
    "--tags",
    "--follow-tags",
    "--all",
    "--branches",
    "--repo",
    "--receive-pack",
    "--recurse-submodules",
    "--exec",
    "--push-option",
];

const VALUED: &[&str] = &[
    "-o",
    "--push-option",
    "--repo",
    "--receive-pack",
    "--recurse-submodules",
    "--exec",
    "-P",
    "--prefix",
];

/// One push.
#[derive(Default)]
pub struct Push {
    /// The remote's name or address, if it is given and nothing on the line redirects it.
    pub remote: Option<Word>,
    /// The refs that it names on the remote, other than tags.
    pub branches: Vec<String>,
    /// Whether it may overwrite history.
    pub forces: bool,
    /// Whether it does so only if the remote is as it was last fetched.
    pub has_lease: bool,
    /// Whether it may remove refs.
    pub deletes: bool,
    /// Whether it surely sends nothing.
    pub is_dry_run: bool,
    /// Whether it sends tags.
    pub tags: bool,
    /// Whether a word is not known, so that it may do any of these.
    pub unsure: bool,
}

impl Git {
    pub(super) fn pushes(&self) -> bool {
        matches!(self.subcommand.as_str(), "push" | "send-pack" | "http-push" | "subtree")
    }

    /// The push, if this is one.
    pub fn push(&self) -> Option<Push> {
        if !self.pushes() {
            return None;
        }
        let split = Options::parse(&unabbreviated(&self.args, LONG), VALUED);
        let mut operands = split.operands.iter();
        if self.subcommand == "subtree" && operands.next()?.text != "push" {
            return None;
        }
        let settings = &self.settings;
        let mirrors = split.has(&["--mirror"]) || settings.is_on("remote", "mirror");
        let redirected = ["insteadof", "pushinsteadof"]
            .iter()
            .any(|key| settings.values("url", key).next().is_some());
        let mut push = Push {
            remote: operands
                .next()
                .or(split.values(&["--repo"]).next_back())
                .filter(|_| !redirected)
                .cloned(),
            forces: mirrors
                || split
                    .options
                    .iter()
                    .any(|(name, _)| name == "-f" || name.starts_with("--force")),
            has_lease: split.has(&["--force-with-lease", "--force-if-includes"])
                && !split.has(&["-f", "--force"])
                && !mirrors,
            deletes: mirrors || split.has(&["-d", "--delete", "--prune"]),
            tags: mirrors
                || split.has(&["--tags", "--follow-tags"])
                || settings.is_on("push", "followtags"),
            unsure: split
                .operands
                .iter()
                .chain(settings.values("remote", "push"))
                .any(|word| !word.known)
                || self.args.iter().any(|arg| !arg.known && arg.text.starts_with('-')),
            branches: Vec::new(),
            is_dry_run: self.subcommand == "push"
                && split.has(&["-n", "--dry-run"])
                && self.args.iter().all(|arg| arg.known && !arg.text.starts_with("--no-d")),
        };
        let mut refspecs = operands.chain(settings.values("remote", "push"));
        while let Some(refspec) = refspecs.next() {
            if refspec.text == "tag" && refspecs.next().is_some() {
                push.tags = true;
            } else {
                push.add(refspec);
            }
        }
        Some(push)
    }
}

impl Push {
    fn add(&mut self, refspec: &Word) {
        let text = refspec.text.trim_start_matches('+');
        self.forces |= text.len() < refspec.text.len();
        self.has_lease &= text.len() == refspec.text.len();
        self.deletes |= text.starts_with(':');
        let destination = text.rsplit(':').next().unwrap_or(text);
        if ["refs/tags/", "tags/", "refs/*"].iter().any(|start| destination.starts_with(start)) {
            self.tags = true;
        } else if refspec.known && !destination.is_empty() {
            self.branches.push(destination.into());
        }
    }
}
