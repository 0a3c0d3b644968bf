//! What a shell call changes on disk.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::Word;

use checkrein_command_line::git::Git;

/// The paths that the call's commands change, git included, and the questions about what else
/// they may do.
pub fn of(call: &Call) -> (Vec<Word>, Vec<Verdict>) {
    let (mut paths, mut questions) = (Vec::new(), Vec::from_iter(call.ask_about_unknowns()));
    for command in call.commands() {
        paths.extend(command.changed_paths());
        if let Some(git) = Git::read(&command) {
            paths.extend(git.changed_folders().iter().map(|folder| command.locate(folder)));
            questions.extend(git.ask_about_doubts());
        }
    }
    (paths, questions)
}
