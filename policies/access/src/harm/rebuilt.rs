//! Folders such as `bin` and `vendor`, which count as a build's only where a command is seen to make them.

use checkrein_command_line::words::is_among;
use checkrein_sdk::context;
use checkrein_sdk::path::under;
use checkrein_sdk::shell::{Command, Word};

use super::surroundings::Surroundings;
use crate::command::is_one_of;

/// These put a file in `bin` only if that is where the project builds.
const COMPILERS: &str = "c++ cc clang clang++ crystal dotnet g++ gcc ghc go javac rustc swiftc";
const RECENT_CALLS: u32 = 100;

impl Surroundings<'_> {
    /// Whether a path in the workspace is, or lies in, a folder that this line or one of the session's last calls makes.
    pub fn is_in_a_build(&self, path: &str, removal: &Command) -> bool {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        ends.map(|end| &path[..end])
            .filter(|folder| under(folder, &self.workspace).is_some_and(|it| !it.is_empty()))
            .any(|folder| self.is_rebuilt(folder, removal))
    }

    fn is_rebuilt(&self, folder: &str, removal: &Command) -> bool {
        let (parent, name) = folder.rsplit_once('/').unwrap_or((".", folder));
        let is_at_top = parent == *self.workspace;
        let entry = |line: &'static str| line.strip_prefix(name)?.strip_prefix(": ");
        let Some(makers) = include_str!("rebuilt.txt").lines().find_map(entry) else {
            return false;
        };
        let makers = Vec::from_iter(makers.split("; "));
        let is_inside = |command: &Command, word: &Word, folder: &str| {
            command.path(&word.text).is_some_and(|it| under(&it, folder).is_some())
        };
        let works_beside_it = |command: &Command| {
            command.path(".").is_some_and(|it| it == parent)
                || !is_at_top && command.args().iter().any(|it| is_inside(command, it, parent))
        };
        let compiles_into_it = |command: &Command| {
            let is_output = |pair: &[Word]| {
                is_among(&pair[0].text, "-d -o --out-dir --output")
                    && is_inside(command, &pair[1], folder)
            };
            name == "bin"
                && is_at_top
                && is_among(&command.name(), COMPILERS)
                && command.args().windows(2).any(is_output)
        };
        let is_objects = |it: &Word| it.text.trim_end_matches('/').ends_with("obj");
        let recent = || {
            context::recent_calls(RECENT_CALLS).into_iter().filter(|(_, was_allowed)| *was_allowed)
        };
        name == "bin" && removal.args().iter().any(is_objects)
            || self.commands.iter().any(|it| is_one_of(&makers, it) || compiles_into_it(it))
            || recent()
                .flat_map(|(call, _)| call.commands())
                .any(|it| is_one_of(&makers, &it) && works_beside_it(&it) || compiles_into_it(&it))
    }
}
