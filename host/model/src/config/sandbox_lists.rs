//! Checks the lists of `agent.sandbox`, where a slip would otherwise match nothing in silence.

use std::path::{Component, Path};

use super::SandboxSettings;
use crate::{Mistakes, Place};

impl SandboxSettings {
    pub(super) fn check_lists(&self, place: &Place, mistakes: &mut Mistakes) {
        let mut note = |key: &str, index: usize, message: String| {
            mistakes.push(place.under(&[key]).under(&[index]).mistake(message));
        };
        for (index, path) in self.write_paths.iter().flatten().enumerate() {
            if !stays_inside(path) {
                let message = format!("{path:?} leaves the workspace. Give a path relative to it.");
                note("write_paths", index, message);
            }
        }
        for (key, globs) in [("hidden", &self.hidden), ("visible", &self.visible)] {
            for (index, glob) in globs.iter().enumerate().filter(|(_, glob)| !is_glob(glob)) {
                let remedy =
                    "Write one such as `*.sqlite` or `/config/prod`, with no `!`, `.` or `..`.";
                note(key, index, format!("{glob:?} is not a glob inside the workspace. {remedy}"));
            }
        }
        for (index, program) in self.commands.iter().flatten().enumerate() {
            let text = program.to_string_lossy();
            if text.is_empty() || !text.contains('/') && text.contains([' ', '*']) {
                let message = format!("{text:?} is not a program. Give a name, with no arguments.");
                note("commands", index, message);
            }
        }
        self.network.check(&place.under(&["network"]), mistakes);
    }
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn is_glob(glob: &str) -> bool {
    let pairs = |open, close| glob.matches(open).count() == glob.matches(close).count();
    !glob.starts_with('!')
        && glob.trim_matches('/').split('/').all(|part| !matches!(part, "" | "." | ".."))
        && pairs('{', '}')
        && pairs('[', ']')
}
