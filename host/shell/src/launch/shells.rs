//! Shells, and where each takes its commands from.

use super::Launch;
use super::builtins::operands;
use super::options::Options;
use super::table::{FISH, SWITCH_USER};
use crate::reader::{Reader, Scope};
use crate::{Command, Word};

enum Source {
    Text(Word),
    File(Word),
    Input,
    Nothing,
}

impl Reader<'_> {
    pub(super) fn shell(&mut self, launch: Launch) {
        self.run_source(shell_source(&launch.command.args), launch);
    }

    /// Reads `fish`, which runs the text of each `-C`, and then that of each `-c` or else a file.
    pub(super) fn fish(&mut self, mut launch: Launch) {
        let args = &launch.command.args;
        let options = Options::leading(args, &FISH);
        // An option that is not written out may turn out to be either.
        for option in &args[..args.len() - options.operands.len()] {
            if option.text.starts_with('-') && (!option.known || option.glob) {
                self.unknown(format!("fish is given {}", option.text));
            }
        }
        let mut scope = launch.inner_scope();
        for script in options.values('C').chain(options.values('c')) {
            self.script_word(script, &mut scope);
        }
        if options.value('c').is_some() {
            return self.emit_redirections(launch.command);
        }
        launch.command.directory = scope.directory;
        let source = match options.operands.first() {
            _ if options.has("hv") => Source::Nothing,
            Some(file) => Source::File(file.clone()),
            None => Source::Input,
        };
        self.run_source(source, launch);
    }

    pub(super) fn source(&mut self, launch: Launch, scope: &mut Scope) {
        let file = operands(&launch.command).first().cloned();
        // The file may set any variable again, unless it only activates an environment.
        if file.as_ref().is_some_and(|it| !it.text.ends_with("/activate"))
            && self.try_spend(scope.variables.len())
        {
            scope.variables.clone().keys().for_each(|name| self.note_variable(name));
        }
        let source = file.map_or(Source::Nothing, Source::File);
        scope.directory = self.run_source(source, launch);
    }

    /// Reads `su` and `runuser`, whose options may come after the user.
    pub(super) fn switch_user(&mut self, mut launch: Launch, scope: &mut Scope) {
        let options = Options::anywhere(&launch.command.args, &SWITCH_USER);
        launch.in_shell = false;
        if options.has("l") || launch.command.args.iter().any(|arg| arg.text == "-") {
            launch.command.directory = None;
        }
        let source = match options.value('c') {
            Some(script) => Source::Text(script.clone()),
            None if options.has("hV") => Source::Nothing,
            None if options.has("u") => {
                launch.look_through(options.operands);
                return self.relaunch(launch, scope);
            }
            None => shell_source(options.operands.get(1..).unwrap_or_default()),
        };
        self.run_source(source, launch);
    }

    /// Reads a shell that takes commands from its standard input.
    pub(super) fn run_input(&mut self, mut launch: Launch) -> Option<String> {
        if let Some(script) = launch.input.take() {
            return self.run_text(&script, launch);
        }
        self.unknown(format!("{} reads commands from its input", launch.command.name()));
        self.emit(launch.command);
        None
    }

    /// Returns the folder where the commands end.
    fn run_source(&mut self, source: Source, launch: Launch) -> Option<String> {
        let command = &launch.command;
        match source {
            Source::Text(script) => return self.run_text(&script, launch),
            Source::Input => return self.run_input(launch),
            Source::File(file) if command.path(&file.text).as_deref() == Some("/dev/stdin") => {
                return self.run_input(launch);
            }
            Source::File(file) if !is_script_file(&file, command) => {
                self.unknown(format!("{} reads commands from {}", command.name(), file.text));
            }
            Source::File(_) | Source::Nothing => {}
        }
        let directory = command.directory.clone();
        self.emit(launch.command);
        directory
    }
}

/// Whether `file` surely names a file, as `$VENV/bin/activate` does and `<(...)` does not.
fn is_script_file(file: &Word, command: &Command) -> bool {
    let path = command.path(&file.text).unwrap_or_else(|| file.text.clone());
    let is_stream = path.ends_with("dev/stdin")
        || path.starts_with("/proc/")
        || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
    let name_is_known =
        file.text.rsplit_once('/').is_some_and(|(_, name)| !name.contains(['$', '`', ')', '}']));
    !is_stream && (file.known || name_is_known)
}

fn shell_source(args: &[Word]) -> Source {
    // It only checks the syntax of a file or of its input.
    if matches!(args, [option, files @ ..] if option.text == "-n" && files.iter().all(|it| !it.text.starts_with(['-', '+'])))
    {
        return Source::Nothing;
    }
    let (mut has_text, mut reads_input) = (false, false);
    let mut args = args.iter().peekable();
    while let Some(option) = args.next_if(|arg| arg.known && arg.text.starts_with(['-', '+'])) {
        match option.text.as_str() {
            "-" | "--" => break,
            "--version" | "--help" => return Source::Nothing,
            "--rcfile" | "--init-file" => match args.next() {
                Some(file) if !file.known => return Source::File(file.clone()),
                _ => {}
            },
            "--emulate" => _ = args.next(),
            // The shell behind `su` may be fish, which takes `--command` or any start of that.
            long if long.starts_with("--") => match long[2..].split_once('=') {
                Some((name, text)) if "command".starts_with(name) => {
                    return Source::Text(option.part(text));
                }
                _ => has_text |= "command".starts_with(&long[2..]),
            },
            letters => {
                has_text |= letters.contains('c');
                reads_input |= letters.contains('s');
                letters.matches(['o', 'O']).for_each(|_| _ = args.next());
            }
        }
    }
    match args.next().cloned() {
        Some(script) if has_text => Source::Text(script),
        Some(file) if !reads_input => Source::File(file),
        _ => Source::Input,
    }
}

/// Whether a program reads its text as bash does, or nearly.
pub fn is_shell(name: &str) -> bool {
    matches!(
        name,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "rbash" | "csh" | "tcsh"
    )
}
