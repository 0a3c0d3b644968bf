//! Turns a simple command's syntax into words, assignments and redirections.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use crate::Word;
use crate::launch::{Launch, declares};
use crate::reader::{Reader, Scope};
use crate::variables::Value;

impl Reader<'_> {
    pub fn simple(&mut self, simple: &ast::SimpleCommand, scope: &mut Scope) {
        let mut launch = Launch::new(scope);
        if !self.try_spend(launch.command.size()) {
            return;
        }
        let first = self.reading.commands.len();
        let mut words = Vec::new();
        let name = simple.word_or_name.as_ref().map(|name| name.value.as_str());
        // Each assignment sees those before it.
        let mut assigned = scope.clone();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => {
                    let (variable, value, list) = self.assignment(assignment, &assigned);
                    if (variable.as_str(), name) != ("IFS", Some("read")) {
                        self.note_variable(&variable);
                    }
                    if is_whole_value(assignment) {
                        self.bind(&variable, &value, &mut assigned);
                    } else if let Some(list) = list {
                        self.bind_value(&variable, Value::List(list), &mut assigned);
                    }
                    launch.command.assignments.push((variable, value));
                }
                item => words.extend(self.item(item, &mut launch, scope)),
            }
        }
        let mut is_quoted = false;
        if let Some(name) = name {
            let (first, is_whole) = self.words_and_quoting(name, scope);
            is_quoted = is_whole && words.is_empty() && !first.is_empty();
            words.extend(first);
        }
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                // These commands' assignments are not split into words.
                Item::AssignmentWord(assignment, _)
                    if is_whole_value(assignment) && name.is_some_and(declares) =>
                {
                    let (variable, value, _) = self.assignment(assignment, scope);
                    words.push(value.part(&format!("{variable}={}", value.text)));
                }
                item => words.extend(self.item(item, &mut launch, scope)),
            }
        }
        if name.is_none() && words.is_empty() {
            scope.variables = assigned.variables;
        }
        let substituted = self.reading.commands.len() - first;
        launch.set_words(words);
        launch.is_quoted = is_quoted;
        self.launch(launch, scope);
        // Its substitutions were read first, but are written inside it.
        self.reading.commands[first..].rotate_left(substituted);
    }

    fn item(&mut self, item: &Item, launch: &mut Launch, scope: &Scope) -> Vec<Word> {
        match item {
            Item::IoRedirect(redirect) => {
                self.redirect(redirect, launch, scope);
                Vec::new()
            }
            Item::ProcessSubstitution(kind, subshell) => {
                self.process_substitution(subshell, scope);
                vec![Word::unknown(format!("{kind}(...)"))]
            }
            Item::AssignmentWord(assignment, word)
                if matches!(assignment.value, ast::AssignmentValue::Array(_)) =>
            {
                self.assignment(assignment, scope);
                vec![Word::unknown(&word.value)]
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => self.words(&word.value, scope),
        }
    }

    pub fn process_substitution(&mut self, subshell: &ast::SubshellCommand, scope: &Scope) {
        self.nested(|reader| reader.list(&subshell.list, &mut scope.clone()));
    }

    /// The variable, its value as one text, and its words if it is set to a plain list.
    fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        scope: &Scope,
    ) -> (String, Word, Option<Vec<Word>>) {
        let mut list = None;
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, subscript) => {
                self.document(subscript, scope);
                name
            }
        };
        let mut value = match &assignment.value {
            ast::AssignmentValue::Scalar(value) => self.value(&value.value, scope),
            ast::AssignmentValue::Array(elements) => {
                let mut words = Vec::new();
                for (key, element) in elements {
                    key.iter().for_each(|key| _ = self.document(&key.value, scope));
                    words.extend(self.words(&element.value, scope));
                }
                words.iter().for_each(|word| self.check_subscript(word));
                let is_plain = !assignment.append && elements.iter().all(|(key, _)| key.is_none());
                list = is_plain.then_some(words);
                Word::unknown(assignment.value.to_string())
            }
        };
        value.known &= !assignment.append;
        // It can have taken a glob from the variable of a loop.
        value.glob = value.known
            && assignment.value.to_string().contains('$')
            && value.text.contains(['*', '?', '[']);
        (name.clone(), value, list)
    }
}

/// Whether it gives a variable all of its value, as one text.
fn is_whole_value(assignment: &ast::Assignment) -> bool {
    !assignment.append
        && matches!(assignment.name, ast::AssignmentName::VariableName(_))
        && matches!(assignment.value, ast::AssignmentValue::Scalar(_))
}
