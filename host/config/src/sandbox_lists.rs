//! Checks the lists of `agent.sandbox`, where a typing mistake would otherwise silently match nothing.

use std::path::{Component, Path};

use crate::{Mistakes, Place, SandboxSettings, is_variable_name};

const OWN_VARIABLES: [&str; 7] =
    ["HOME", "PATH", "PWD", "TMPDIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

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
                let remedy = "Write one such as `*.sqlite` or `/config/prod`, with no `!`, `.` or `..`, and one to an entry.";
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
        for (name, value) in &self.env {
            let is_ours = OWN_VARIABLES.contains(&name.to_ascii_uppercase().as_str())
                || name.starts_with("XDG_");
            let message = match () {
                () if !is_variable_name(name) => {
                    "this cannot name a variable. Use letters, digits and `_`."
                }
                () if is_ours => "the sandbox sets this variable itself. Remove it.",
                () if value.to_string().contains('\0') => {
                    "a variable cannot hold a NUL. Remove it."
                }
                () => continue,
            };
            mistakes.push(place.under(&["env", name]).mistake(message));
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
        && (glob.contains(['{', '[']) || !glob.contains(','))
        && glob.trim_matches('/').split('/').all(|part| !matches!(part, "" | "." | ".."))
        && pairs('{', '}')
        && pairs('[', ']')
}
