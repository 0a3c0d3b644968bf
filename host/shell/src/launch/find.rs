//! The commands that `find` runs.

use super::Launch;
use super::wrappers::mark_replaced;
use crate::reader::{Reader, Scope};

impl Reader<'_> {
    pub(super) fn find(&mut self, mut launch: Launch, scope: &mut Scope) {
        self.emit(launch.command.clone());
        let args = std::mem::take(&mut launch.command.args);
        launch.command.reads.clear();
        launch.command.writes.clear();
        launch.input = None;
        launch.in_shell = false;

        let is_action = |text: &str| matches!(text, "-exec" | "-execdir" | "-ok" | "-okdir");
        let mut rest = args.as_slice();
        while let Some(at) = rest.iter().position(|arg| is_action(&arg.text)) {
            let (action, words) = (&rest[at], &rest[at + 1..]);
            rest = words;
            // As in `-name -exec`, this one is another option's value.
            if words.first().is_none_or(|word| word.text.starts_with('-')) {
                continue;
            }
            let ends = |at: &usize| {
                words[*at].text == ";" || (words[*at].text == "+" && words[at - 1].text == "{}")
            };
            let end = (1..words.len()).find(ends).unwrap_or(words.len());
            rest = &words[end..];
            if !self.try_spend(launch.command.size()) {
                return;
            }
            let (mut inner, mut words) = (launch.clone(), words[..end].to_vec());
            mark_replaced(&mut words, "{}");
            inner.command.directory.take_if(|_| action.text.ends_with("dir"));
            inner.look_through(words);
            self.relaunch(inner, scope);
        }
    }
}
