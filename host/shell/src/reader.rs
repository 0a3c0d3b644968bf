//! The state of one reading.

use crate::functions::Function;
use crate::limits::{self, Budget, Unreadable};
use crate::variables::{Assumptions, NameFacts, Variables};
use crate::{Command, Reading, Word, normalise, syntax};

/// Reads a whole script. A loop or a function can run early text late, so the script is read again
/// if it turns out to do something that bears on the text before it.
pub fn read(script: &str, directory: &str, budget: &mut Budget) -> Reading {
    let mut facts = ScriptFacts::default();
    for pass in 0.. {
        let (reading, names_set, assumed, functions) = Default::default();
        let mut reader = Reader { reading, facts, names_set, assumed, functions, budget };
        let directory = (!reader.facts.moves_later).then(|| normalise(directory, None));
        reader.script(script, &mut Scope { directory, ..Scope::default() });
        reader.read_uncalled();
        facts = reader.facts;
        facts.names.add(&reader.names_set);
        if facts.names.bear_out(&reader.assumed) && (pass > 0 || !facts.affect_earlier_text()) {
            return reader.reading;
        }
        // This makes the third reading the last, since it then assumes nothing.
        facts.names.sets_any |= pass > 0;
    }
    Unreadable::Work.into()
}

/// What the script does at any point in its text.
#[derive(Default)]
pub struct ScriptFacts {
    pub names: NameFacts,
    pub sets_home: bool,
    pub sets_pwd: bool,
    pub sets_cdpath: bool,
    /// How many changes of folder have been read.
    pub moves: usize,
    /// It has a function, trap or alias.
    pub defers: bool,
    /// One of those changes folder.
    pub moves_later: bool,
}

impl ScriptFacts {
    pub fn note_variable(&mut self, name: &str) {
        self.sets_home |= name == "HOME";
        self.sets_pwd |= name == "PWD";
        self.sets_cdpath |= name == "CDPATH";
    }

    fn affect_earlier_text(&self) -> bool {
        self.sets_home || self.sets_pwd || self.sets_cdpath || (self.moves > 0 && self.defers)
    }
}

/// What commands inherit from the text around them.
#[derive(Clone, Default)]
pub struct Scope {
    pub directory: Option<String>,
    pub wrappers: std::rc::Rc<[String]>,
    pub assignments: std::rc::Rc<[(String, Word)]>,
    pub variables: Variables,
    /// The folder if a `cd` has failed that nothing checks.
    pub folder_on_failure: Option<String>,
    /// The listed commands whose output is the input here, if all of them are simple.
    pub fed_by: Option<std::ops::Range<usize>>,
    /// The text in whose place `xargs` or its like puts a name.
    pub placeholder: Option<std::rc::Rc<str>>,
}

impl Scope {
    /// A command with no words yet.
    pub fn command(&self) -> Command {
        Command {
            program: Word::literal(""),
            wrappers: self.wrappers.to_vec(),
            assignments: self.assignments.to_vec(),
            directory: self.directory.clone(),
            ..Command::default()
        }
    }
}

pub struct Reader<'a> {
    pub reading: Reading,
    pub facts: ScriptFacts,
    /// One entry for each place that has set a name.
    pub names_set: Vec<String>,
    pub assumed: Assumptions,
    pub functions: Vec<Function>,
    pub budget: &'a mut Budget,
}

impl Reader<'_> {
    /// Reads text that the shell of `scope` runs.
    pub fn script(&mut self, text: &str, scope: &mut Scope) {
        match syntax::parse(text, self.budget) {
            Ok(program) => program.complete_commands.iter().for_each(|list| self.list(list, scope)),
            Err(why) => {
                self.unknown(why);
                scope.directory = None;
            }
        }
    }

    /// Goes one level deeper, if the budget allows.
    pub fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        match self.budget.descend() {
            Ok(()) => {
                read(self);
                self.budget.ascend();
            }
            Err(why) => self.unknown(why),
        }
    }

    /// Takes `work` from the budget. If too little is left, it records an unknown and returns false.
    pub fn try_spend(&mut self, work: usize) -> bool {
        self.budget.spend(work).map_err(|why| self.unknown(why)).is_ok()
    }

    pub fn emit(&mut self, command: Command) {
        if self.reading.commands.len() >= limits::COMMANDS {
            self.unknown(Unreadable::Commands);
        } else if self.try_spend(command.size()) {
            self.reading.commands.push(command);
        }
    }

    pub fn unknown(&mut self, phrase: impl ToString) {
        let phrase: String = phrase.to_string().chars().take(200).collect();
        let unknowns = &mut self.reading.unknowns;
        if unknowns.len() < limits::UNKNOWNS && !unknowns.contains(&phrase) {
            unknowns.push(phrase);
        }
    }
}
