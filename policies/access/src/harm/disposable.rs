//! Paths whose loss costs only time: temporary folders, caches, and what a build makes again.

use checkrein_sdk::context;
use checkrein_sdk::path::under;
use checkrein_sdk::shell::{Command, Word};
use fast_glob::glob_match;

use super::surroundings::Surroundings;
use crate::file::{Reach, Touch, Workspace};
use crate::lists::Match;

pub const TEMPORARY: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders"];

/// Names that mean the same wherever they are.
const ANYWHERE: &str = "node_modules __pycache__ .DS_Store Thumbs.db DerivedData .derived* *.Rcheck *.xcresult CMakeFiles CMakeCache.txt cmake-build-* \
    *.py[co] *.py\\[co* *.py\\[oc* *.egg-info *.tsbuildinfo .*cache .*_cache .*-cache *_cache.json .ipynb_checkpoints .hypothesis \
    .venv .venv?* venv .tox .nox .eggs .next .nuxt .turbo .svelte-kit .astro .angular .vite .docusaurus .expo .nyc_output .terraform \
    .stack-work .dart_tool .elixir_ls .benchmarks zig-cache zig-out *.cache cdk.out .serverless .aws-sam dist-newstyle elm-stuff bower_components";

/// Names that mean it in a project.
const IN_PROJECT: &str = "target dist dist-* build build[-_]* _build .build builddir out .output obj coverage .coverage .coverage.* \
    coverage.* cover htmlcov lcov.info tmp .tmp temp tmp[-_.]* *[-_.]tmp scratch .scratch scratch[-_]* \
    *[-_]out *[-_]out.* *[-_]output *[-_]build *[-_]cache failures cache .gradle .nx .metals .bloop .cxx _site Pods Carthage storybook-static \
    test-results test-output TestResults playwright-report blob-report allure-results pip-wheel-metadata bazel-* .wrangler \
    package-lock.json pnpm-lock.yaml yarn.lock *.log *.log.* *.o *.obj *.so *.dylib *.class *.orig *.rej *.bak *.tmp *.swp *.swo *~ *.pid \
    *.gcda *.gcno *.profraw *.dSYM *.egg *.snap.new *.aux";

/// Paths of two or more names, in a project or in a home folder.
const NESTED: [&str; 4] = [
    "**/{vendor/bundle,public/assets,public/packs,public/build,bin/Debug,bin/Release,cypress/videos,cypress/screenshots,resources/_gen}",
    "**/{.gradle/caches,.m2/repository,.npm/_*,.cargo/registry,.pnpm-store,.nuget/packages,go/pkg/mod}",
    "**/Library/Caches/?*",
    "**/*XXX*",
];

/// Folders that can hold source too, each with the programs that make it again if the line runs them.
const IF_REBUILT: [(&str, &[&str]); 6] = [
    ("bin", &["dotnet"]),
    ("deps", &["mix"]),
    ("env", &["python", "python3", "virtualenv", "uv"]),
    ("public", &["hugo", "gatsby", "zola"]),
    ("site", &["mkdocs"]),
    ("vendor", &["composer", "bundle", "go"]),
];

/// For these it is enough that one of the session's last calls ran the program.
const GENERATED_SITES: [&str; 2] = ["public", "site"];
const RECENT_CALLS: u32 = 100;

impl Surroundings<'_> {
    /// Whether one of a command's arguments is a path that may be removed.
    pub fn is_disposable(&self, argument: &Word, command: &Command) -> bool {
        let path = command.locate(argument);
        let own = |is_exception: bool| {
            let entries = self.disposable.iter().map(AsRef::as_ref);
            let list =
                Vec::from_iter(entries.filter_map(|it: &str| {
                    if is_exception { it.strip_prefix('!') } else { Some(it) }
                }));
            let reach = if is_exception { Reach::Wide } else { Reach::Narrow };
            !list.is_empty()
                && Workspace::current().find(&list, &Touch::made(&path.text), reach) == Match::Yes
        };
        // Through a link that the line makes, a name may lead anywhere.
        let is_through_link = (argument.text.ends_with(['/', '*'])) && self.runs(&["ln"]);
        if own(true)
            || is_through_link
            || argument
                .text
                .split('/')
                .any(|it| it.starts_with('.') && it != ".." && glob_match(it, ".."))
        {
            return false;
        }
        if !argument.known && !is_merely_numbered(&argument.text) {
            // What is written out after the last expansion still tells.
            let rest =
                argument.text.rsplit(['$', ')', '`', '}']).next().and_then(|it| it.split_once('/'));
            let is_from_environment = !argument.text.contains(char::is_whitespace)
                && !self.sets_variable_in(&argument.text);
            let is_quoted = || {
                self.call.scripts().iter().any(|it| {
                    it.contains(&format!(
                        "\"{}",
                        argument.text.split('/').next().unwrap_or_default()
                    ))
                })
            };
            return rest.is_some_and(|(_, rest)| {
                (is_from_environment || is_quoted())
                    && !rest.starts_with("tmp")
                    && self.is_named(rest, true, command)
            });
        }
        match (under(&path.text, &self.workspace), path.text.starts_with(['/', '~'])) {
            (Some(inner), _) => self.is_named(inner, true, command) || own(false),
            (None, is_absolute) => {
                self.is_temporary(&path.text)
                    || self.is_named(&path.text, !is_absolute, command)
                    || own(false)
            }
        }
    }

    pub fn is_temporary(&self, path: &str) -> bool {
        let holds_workspace = self
            .workspace
            .match_indices('/')
            .map(|(at, _)| &self.workspace[..at])
            .chain([&**self.workspace])
            .any(|it| glob_match(path, it));
        let is_own = |inner: &str| {
            inner
                .split('/')
                .next()
                .is_some_and(|name| name.contains(char::is_alphanumeric) && !name.starts_with('['))
        };
        TEMPORARY.iter().filter_map(|folder| under(path, folder)).any(is_own) && !holds_workspace
    }

    /// Whether the path, or a folder on the way to it, has such a name.
    fn is_named(&self, path: &str, is_in_project: bool, command: &Command) -> bool {
        let is_on =
            |list: &str, name: &str| list.split_ascii_whitespace().any(|it| glob_match(it, name));
        let is_rebuilt = |name: &str| {
            IF_REBUILT.iter().any(|(folder, programs)| {
                *folder == name
                    && (self.runs(programs)
                        || GENERATED_SITES.contains(&name) && has_just_run(programs))
            }) || name == "bin"
                && command.args().iter().any(|it| it.text.trim_end_matches('/').ends_with("obj"))
        };
        let names = path.trim_start_matches("../").split('/');
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        !names.clone().any(|name| name == "..")
            && (names.clone().any(|name| {
                is_on(ANYWHERE, name)
                    || is_in_project && (is_on(IN_PROJECT, name) || is_rebuilt(name))
            }) || folders.any(|folder| {
                NESTED.iter().any(|it| {
                    glob_match(it, folder) && (!it.contains("XXX") || self.runs(&["mktemp"]))
                })
            }))
    }
}

/// Whether all that is not known of a word is a number, such as the shell's process id.
fn is_merely_numbered(text: &str) -> bool {
    let dated = text
        .split_once("$(date +")
        .and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    let dated = dated.filter(|(_, (format, _))| {
        format.chars().all(|c| c.is_ascii_alphanumeric() || "%-_".contains(c))
    });
    let undated = dated.map_or(text.to_owned(), |(before, (_, after))| format!("{before}0{after}"));
    let rest = ["$$", "$RANDOM", "${RANDOM}", "$(id -u)"]
        .iter()
        .fold(undated, |text, it| text.replace(it, "0"));
    rest != text && !rest.contains(['$', '`', '{'])
}

fn has_just_run(programs: &[&str]) -> bool {
    let calls = context::recent_calls(RECENT_CALLS);
    calls
        .iter()
        .flat_map(|(call, _)| call.commands())
        .any(|command| programs.contains(&&*command.name()))
}
