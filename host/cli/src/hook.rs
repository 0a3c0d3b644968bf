//! `checkrein hook`. The hook parses its own command line, so these arguments serve help and completions.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};

#[derive(clap::Args)]
pub struct HookArgs {
    /// Whose hook this is
    #[arg(value_parser = PossibleValuesParser::new(checkrein_hook::agents().map(|(word, help)| PossibleValue::new(word).help(help))))]
    agent: String,
    /// The folder of a pack whose hook.yaml has that hook, if it does not come with Checkrein
    #[arg(long, value_name = "FOLDER")]
    pack: Option<PathBuf>,
    /// The server's address, such as http://127.0.0.1:6767
    #[arg(long, value_name = "URL", env = "CHECKREIN_SERVER", hide_env_values = true)]
    server: Option<String>,
    /// A file that holds an agent key, used in place of CHECKREIN_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Refuse after this long, approvals included [default: 25, or 300 with --setup]
    #[arg(long, value_name = "SECONDS")]
    deadline: Option<u64>,
    /// Print the settings or extension that install the hook with these options
    #[arg(long)]
    setup: bool,
}

/// Runs the hook if that is the command and no help is asked for, and otherwise returns.
pub fn answer_if_called() {
    let mut words =
        std::env::args_os().skip(1).skip_while(|word| word == "-v" || word == "--verbose");
    if words.next().is_some_and(|word| word == "hook") {
        let words: Vec<_> = words.collect();
        if !words.iter().any(|word| word == "--help" || word == "-h") {
            checkrein_hook::main(words);
        }
    }
}
