//! `checkrein PROGRAM`: a run in which a person uses the agent's own interface.

use std::io::{self, IsTerminal};
use std::path::Path;

use checkrein_config::CommandError;
use checkrein_setup::agent_of_program;
use clap::{Args, Command, FromArgMatches};

use super::RunArgs;
use crate::exit::Exit;

/// The options of `run` that make no sense here. Agents have options with some of these names.
const LEFT_OUT: [&str; 8] =
    ["prompt", "agent", "json", "name", "test_command", "max_rounds", "stories", "resume"];

/// `words` begins with the program. `all` has Checkrein's own commands, which the user may have misspelt.
pub async fn interactive(mut words: Vec<String>, all: Command) -> Result<Exit, CommandError> {
    let program = words.remove(0);
    let mut command = command(&program);
    command.build();
    let (ours, theirs) = split(&command, words);
    let mut args =
        RunArgs::from_arg_matches(&command.get_matches_from(ours)).map_err(CommandError::usage)?;
    let commands: Vec<_> = all.get_subcommands().map(Command::get_name).collect();
    let agent = agent_of_program(&program, &args.config.clone().into(), &commands).await?;
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(CommandError::usage(format!(
            "this needs a terminal. Without one, give the task to `checkrein run --agent {agent}`."
        )));
    }
    (args.config.agent, args.interactive) = (Some(agent), Some(theirs));
    super::run(args).await
}

/// The options of `checkrein PROGRAM`.
pub fn command(program: &str) -> Command {
    let all = RunArgs::augment_args(Command::new("checkrein")).no_binary_name(true);
    let command = all.mut_args(|arg| match LEFT_OUT.contains(&arg.get_id().as_str()) {
        true => arg.hide(true),
        false if arg.get_id() == "model" => arg.short('m'),
        false => arg,
    });
    command
        .about("Use an agent's own interface, in the sandbox")
        .override_usage(format!("checkrein {program} [OPTIONS] [-- ITS ARGUMENTS]"))
        .after_help("Any other argument, and all after --, is the agent's. The exit status is the agent's too.")
}

/// Parts Checkrein's options from the agent's arguments, so that `--` is needed only where a name is both's.
fn split(command: &Command, words: Vec<String>) -> (Vec<String>, Vec<String>) {
    let (mut ours, mut theirs, mut words) = (Vec::new(), Vec::new(), words.into_iter().peekable());
    while let Some(word) = words.next().filter(|word| word != "--") {
        let (name, joined) =
            word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
        let is_named = |arg: &&clap::Arg| {
            arg.get_long().is_some_and(|it| name == format!("--{it}"))
                || arg.get_short().is_some_and(|it| name == format!("-{it}"))
        };
        // To agents, `-c` means to continue, or sets a key.
        let is_a_file = |value: &str| {
            Path::new(value).is_file()
                || !value.contains(' ') && (value.ends_with(".yaml") || value.ends_with(".yml"))
        };
        let names_a_file = joined.or(words.peek().map(String::as_str)).is_some_and(is_a_file);
        let option = command.get_arguments().filter(|arg| !arg.is_hide_set()).find(is_named);
        match option.filter(|arg| arg.get_id() != "config" || names_a_file) {
            Some(option) if option.get_action().takes_values() && joined.is_none() => {
                ours.extend([word].into_iter().chain(words.next()))
            }
            Some(_) => ours.push(word),
            None => theirs.push(word),
        }
    }
    theirs.extend(words);
    (ours, theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_is_the_agents_unless_it_is_one_of_our_options() {
        for (line, ours, theirs) in [
            ("--continue --model opus fix", "--continue --model opus", "fix"),
            (
                "--resume abc --agent reviewer --preset=observe",
                "--preset=observe",
                "--resume abc --agent reviewer",
            ),
            ("-c", "", "-c"),
            ("-c effort=high -c team.yaml", "-c team.yaml", "-c effort=high"),
            ("resume --last -m gpt-6.2-sol", "-m gpt-6.2-sol", "resume --last"),
            ("--dir a -- --model x -- --help", "--dir a", "--model x -- --help"),
        ] {
            let parts = split(&command("claude"), line.split(' ').map(String::from).collect());
            assert_eq!([parts.0.join(" "), parts.1.join(" ")], [ours, theirs], "{line}");
        }
    }
}
