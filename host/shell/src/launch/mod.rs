//! Decides what a command runs: itself, another command, or more shell text.

mod builtins;
mod carriers;
mod each_name;
mod fed;
mod find;
mod found;
mod interpreters;
mod options;
mod runners;
mod shells;
mod snippet;
mod table;
mod wrappers;

pub use self::builtins::declares;
pub use self::shells::is_shell;
use self::snippet::Language;
use crate::reader::{Reader, Scope};
use crate::{Command, Word};

/// A command on its way to being listed.
#[derive(Clone)]
pub struct Launch {
    pub command: Command,
    /// The here-document or here-string on its standard input.
    pub input: Option<Word>,
    /// Whether its program is surely one word, however that expands.
    pub is_quoted: bool,
    /// Whether the shell runs it itself, so that a change of folder lasts.
    pub in_shell: bool,
    /// The text in whose place a name is put, in the shell text that it runs.
    placeholder: Option<std::rc::Rc<str>>,
}

impl Launch {
    pub fn new(scope: &Scope) -> Self {
        Self {
            command: scope.command(),
            input: None,
            is_quoted: false,
            in_shell: true,
            placeholder: scope.placeholder.clone(),
        }
    }

    pub fn set_words(&mut self, words: Vec<Word>) {
        let mut words = words.into_iter();
        self.command.program = words.next().unwrap_or_else(|| Word::literal(""));
        self.command.args = words.collect();
        // To a wrapper, even one word may be an option or an assignment.
        self.is_quoted = false;
    }

    /// Makes the program a wrapper of `words`.
    fn look_through(&mut self, words: Vec<Word>) {
        self.command.wrappers.push(self.command.program.text.clone());
        self.set_words(words);
    }

    /// Leaves the redirections to the program, which is listed itself, and runs what follows in another process.
    fn detach(&mut self) {
        self.command.reads.clear();
        self.command.writes.clear();
        self.in_shell = false;
    }

    /// The scope of shell text that the program runs.
    fn inner_scope(&self) -> Scope {
        let command = &self.command;
        Scope {
            directory: command.directory.clone(),
            wrappers: command.wrappers.iter().chain([&command.program.text]).cloned().collect(),
            assignments: command.assignments.as_slice().into(),
            placeholder: self.placeholder.clone(),
            ..Scope::default()
        }
    }
}

/// Whether a glob such as `build/test_*` can name only a project's own programs, whose work is not seen anyway.
fn is_glob_of_tests(program: &str) -> bool {
    program.rsplit_once('/').is_some_and(|(_, name)| {
        name.contains('*')
            && !name.contains(['?', '['])
            && name
                .split('*')
                .any(|it| it.contains("test") || it.contains("bench") || it.ends_with(".sh"))
    })
}

impl Reader<'_> {
    pub fn launch(&mut self, mut launch: Launch, scope: &mut Scope) {
        let program = &launch.command.program;
        let found = if program.known { Vec::new() } else { self.programs_found(&program.text) };
        if !found.is_empty() {
            return self.launch_each(&found, &launch, scope);
        }
        let name = (!program.known)
            .then(|| self.program_name(&program.text, launch.is_quoted, scope))
            .flatten();
        match name {
            Some(name) if !program.text.ends_with(&format!("/{name}")) => {
                launch.command.program = Word::literal(name)
            }
            Some(_) if !program.glob => {}
            _ if program.known && is_glob_of_tests(&program.text) => {}
            // An option in this place means that the words before it were misread.
            _ if !program.known || program.glob || program.text.starts_with('-') => {
                self.unknown(&program.text)
            }
            _ => {}
        }
        self.call(&launch, scope);
        match launch.command.name() {
            name if shells::is_shell(name) => self.shell(launch),
            "parallel" => self.parallel(launch, scope),
            "script" => self.script_program(launch, scope),
            "concurrently" | "fd" | "fdfind" | "git" | "hyperfine" | "nix" | "nix-shell"
            | "tmux" => self.carrier(launch, scope),
            "fish" => self.fish(launch),
            "su" | "runuser" => self.switch_user(launch, scope),
            "source" | "." => self.source(launch, scope),
            "eval" => self.eval(launch, scope),
            "find" => self.find(launch, scope),
            name => match (table::wrapper(name), table::runner(name)) {
                (Some(wrapper), _) => self.wrapper(wrapper, launch, scope),
                (_, Some(runner)) => self.runner(runner, launch, scope),
                (None, None) => match Language::of(name) {
                    Some(language) => self.interpreter(language, launch, scope),
                    None => self.plain(launch, scope),
                },
            },
        }
    }

    /// Lists a command once for each program that a search may find.
    fn launch_each(&mut self, programs: &[&str], launch: &Launch, scope: &mut Scope) {
        // A path is no builtin, so it changes nothing in the shell.
        let mut launch = Launch { in_shell: false, ..launch.clone() };
        for name in programs {
            let mut each = launch.clone();
            each.command.program = Word::literal(name.replace("$HOME", "~"));
            self.relaunch(each, scope);
        }
        // A search that finds nothing leaves the first argument as the program.
        let args = launch.command.args.clone();
        if !launch.is_quoted
            && args.first().is_some_and(|it| it.known && !it.glob && !it.text.starts_with('-'))
        {
            launch.set_words(args);
            self.relaunch(launch, scope);
        }
    }

    /// Goes on to the command behind a wrapper.
    fn relaunch(&mut self, launch: Launch, scope: &mut Scope) {
        if self.try_spend(launch.command.size()) {
            self.nested(|reader| reader.launch(launch, scope));
        }
    }

    /// Reads a word as shell text. Unless all of it is known, it may hold anything besides.
    fn script_word(&mut self, script: &Word, scope: &mut Scope) {
        let known = script.known && !script.glob;
        if !known {
            let runner = scope.wrappers.last().map_or("", String::as_str);
            self.unknown(format!("{runner} is given {}", script.text.trim()));
        }
        self.nested(|reader| reader.script(&script.text, scope));
        scope.directory.take_if(|_| !known);
    }

    /// Reads the text that `launch` runs in its place, and returns the folder where that ends.
    fn run_text(&mut self, script: &Word, launch: Launch) -> Option<String> {
        let mut scope = launch.inner_scope();
        self.script_word(script, &mut scope);
        self.emit_redirections(launch.command);
        scope.directory
    }
}
