//! Folders such as `bin` and `vendor`, which count as a build's only where a command is seen to make them.

use checkrein_command_line::words::is_among;
use checkrein_sdk::context;
use checkrein_sdk::path::under;
use checkrein_sdk::shell::{Command, Word};

use super::surroundings::Surroundings;
use crate::command::is_one_of;

/// These put a file in `bin` only if that is where the project builds.
const COMPILERS: &str = "c++ cc clang clang++ crystal dotnet g++ gcc ghc go javac rustc swiftc";
const ANY_DEPTH: &str = "**/";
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
        let entry = |line: &'static str| {
            let rest = line.trim_start_matches(ANY_DEPTH);
            Some((rest.strip_prefix(name)?.strip_prefix(": ")?, rest != line))
        };
        let Some((makers, is_at_any_depth)) = include_str!("rebuilt.txt").lines().find_map(entry)
        else {
            return false;
        };
        let makers = Vec::from_iter(makers.split("; "));
        let is_inside = |command: &Command, word: &Word, folder: &str| {
            command.path(&word.text).is_some_and(|it| under(&it, folder).is_some())
        };
        let works_beside_it = |command: &Command| {
            let args = command.args();
            let names = |place: &str| args.iter().any(|it| is_inside(command, it, place));
            let names_a_path = args.iter().any(|it| it.text.trim_end_matches('/').contains('/'));
            command.path(".").is_some_and(|it| it == parent) && !names_a_path
                || names(if is_at_top { folder } else { parent })
        };
        let makes_it = |command: &Command, is_anywhere: bool| {
            is_one_of(&makers, command) && (is_anywhere || works_beside_it(command))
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
            || self.commands.iter().any(|it| makes_it(it, is_at_any_depth) || compiles_into_it(it))
            || recent()
                .flat_map(|(call, _)| call.commands())
                .any(|it| makes_it(&it, false) || compiles_into_it(&it))
    }
}
