//! The text in a line that a path which is not known may turn out to be.

use checkrein_command_line::words::is_among;
use checkrein_sdk::shell::{Command, Word};

/// The words in the variables that a line both sets and uses, and those that it may echo or list
/// into `xargs`, `read` or a substitution.
pub fn values_in(commands: &[Command]) -> Vec<Word> {
    let assignments: Vec<_> = commands.iter().flat_map(assignments).collect();
    let words =
        commands.iter().flat_map(|command| [command.args(), command.reads(), command.writes()]);
    let words = words.flatten().chain(assignments.iter().map(|(_, value)| value.clone()));
    let expansions: String = words.filter(|word| !word.known).map(|word| word.text + " ").collect();
    let used = Vec::from_iter(variables(&expansions));

    let assigned = assignments.into_iter().filter(|(name, _)| used.contains(&name.as_str()));
    let mut values: Vec<Word> = assigned.map(|(_, value)| value).collect();
    if commands.iter().any(takes_names_from_input) {
        values.extend(commands.iter().filter(|command| echoes(command)).flat_map(Command::args));
    }
    if commands.iter().any(takes_names_from_input)
        || expansions.contains("$(ls")
        || expansions.contains("$(find")
    {
        let listers = commands.iter().filter(|it| matches!(&*it.name(), "ls" | "find"));
        values.extend(listers.flat_map(|it| {
            it.args()
                .into_iter()
                .skip_while(|arg| arg.text.starts_with('-'))
                .take_while(|arg| !arg.text.starts_with('-'))
                .map(|arg| it.locate(&arg))
        }));
    }
    // The text of a substitution is a command, and not what that prints.
    values.retain(|value| {
        value.known || !value.text.contains("$(") || value.text.starts_with("$(echo")
    });
    // A value that was run as a command has been judged as one.
    values.retain(|value| !commands.iter().any(|command| starts_with(command, &value.text)));
    values.iter().flat_map(fields).collect()
}

/// What a command assigns, before its program or through `export` and its like.
fn assignments(command: &Command) -> Vec<(String, Word)> {
    let declared = is_among(&command.name(), "declare export local readonly")
        .then(|| command.args())
        .into_iter()
        .flatten()
        .filter_map(|word| {
            let (name, value) = word.text.split_once('=')?;
            Some((name.into(), Word { text: value.into(), ..word }))
        });
    command.assignments().into_iter().chain(declared).collect()
}

/// Whether `text` is a command's program and at least one of its first arguments.
fn starts_with(command: &Command, text: &str) -> bool {
    text.split_once(' ').is_some_and(|(program, args)| {
        command.program().text == program && {
            let mut own = command.args().into_iter();
            args.split(' ').all(|arg| own.next().is_some_and(|it| it.text == arg))
        }
    })
}

/// The names of the variables in a word.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    names.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next())
}

fn takes_names_from_input(command: &Command) -> bool {
    command.name() == "read" || command.wrappers().iter().any(|name| name.ends_with("xargs"))
}

fn echoes(command: &Command) -> bool {
    matches!(&*command.name(), "echo" | "printf") && command.writes().is_empty()
}

/// A value is split, and its globs are expanded, where it is used without quotes.
fn fields(value: &Word) -> Vec<Word> {
    let text = value.text.replace("\\n", " ").replace("\\0", " ");
    let fields = text.split(|c: char| c.is_whitespace() || "@=()".contains(c));
    let word =
        |text: &str| Word { text: text.into(), glob: text.contains(['*', '?', '[']), ..*value };
    fields.filter(|text| !text.is_empty()).map(word).collect()
}
