//! The commands that `find` runs. `-delete` is listed as the `rm` that it amounts to.

use super::Launch;
use super::found::{Search, command_length, runs_a_command};
use crate::Word;
use crate::reader::{Reader, Scope};

impl Reader<'_> {
    pub(super) fn find(&mut self, mut launch: Launch, scope: &mut Scope) {
        self.emit(launch.command.clone());
        let args = std::mem::take(&mut launch.command.args);
        launch.detach();
        launch.input = None;

        let search = Search::of(&args);
        let mut rest = args.as_slice();
        while let Some(at) =
            rest.iter().position(|arg| runs_a_command(&arg.text) || arg.text == "-delete")
        {
            let (from_action, action, after) =
                (&rest[at..], rest[at].text.as_str(), &rest[at + 1..]);
            rest = after;
            let found = search
                .as_ref()
                .map(|search| search.actions.iter().find(|(it, _)| it.len() == from_action.len()));
            let words = match action {
                "-delete" if found == Some(None) => continue,
                "-delete" => vec![Word::literal("rm"), Word::literal("--"), Word::literal("{}")],
                // As in `-name -exec`, this one is another option's value.
                _ if after.first().is_none_or(|word| word.text.starts_with('-')) => continue,
                _ => rest.split_off(..command_length(after)).unwrap_or_default().to_vec(),
            };
            if !self.try_spend(launch.command.size()) {
                return;
            }
            let names = search
                .as_ref()
                .zip(found.flatten())
                .and_then(|(search, (_, names))| search.paths(names, words[0].text == "rm"));
            if action == "-delete" && names.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let mut inner = launch.clone();
            inner.command.directory.take_if(|_| action.ends_with("dir") && names.is_none());
            inner.look_through(words);
            inner.put_names("{}", names, true);
            self.relaunch(inner, scope);
        }
    }
}
