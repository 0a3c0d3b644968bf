//! The options of `checkrein run`.

use std::path::PathBuf;

use checkrein_agent::LoopOptions;
use checkrein_config::NativeMode;
use checkrein_model::hint;

use crate::config_args::ConfigArgs;
use checkrein_admin::ServerArgs;

#[derive(Default, clap::Args)]
pub struct RunArgs {
    /// The task; read from standard input if it is absent or `-`
    pub prompt: Option<String>,

    #[command(flatten)]
    pub config: ConfigArgs,

    /// The model to use
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub model: Option<String>,

    /// The folder to work in [default: the current one]
    #[arg(long, value_name = "PATH")]
    pub dir: Option<PathBuf>,

    /// Let the agent change that folder
    #[arg(long)]
    pub write: bool,

    /// Where there are no namespaces, go on with less protection: landlock or none
    #[arg(long, value_name = "MODE", env = "CHECKREIN_WEAKEST_SANDBOX", value_parser = native_mode)]
    pub weakest_sandbox: Option<NativeMode>,

    #[command(flatten)]
    pub server: ServerArgs,

    /// Go on with the last conversation in that folder, with its policy state, spend and masked values
    #[arg(long = "continue", conflicts_with = "resume")]
    pub continuing: bool,
    /// The program's own arguments, if a person uses it.
    #[arg(skip)]
    pub interactive: Option<Vec<String>>,
    /// Print decisions and the result as JSON Lines
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub looping: LoopArgs,
}

fn native_mode(name: &str) -> Result<NativeMode, String> {
    serde_json::from_value(name.into()).map_err(|_| hint(name, ["namespaces", "landlock", "none"]))
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Loops")]
pub struct LoopArgs {
    /// standard, goal, mission or an entry of `agent.loops`; a prompt can also begin with /NAME
    #[arg(long = "loop", value_name = "NAME")]
    name: Option<String>,

    /// The command that must pass before a goal or a mission is done
    #[arg(long, visible_alias = "verify", value_name = "COMMAND", value_parser = command)]
    test_command: Option<String>,

    /// How many turns the agent may take
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=500))]
    max_rounds: Option<u32>,

    /// A mission's stories, in place of the agent's own plan
    #[arg(long, value_name = "FILE")]
    stories: Option<PathBuf>,

    /// Go on with a mission: its id, or `last`
    #[arg(long, value_name = "ID", conflicts_with_all = ["prompt", "stories"])]
    resume: Option<String>,
}

/// Checks a test command. A blank one is refused, since it would always pass.
fn command(text: &str) -> Result<String, &'static str> {
    let is_sound = !text.trim().is_empty() && text.chars().count() <= 2000;
    is_sound.then(|| text.into()).ok_or("give a command of up to 2,000 characters")
}

impl From<LoopArgs> for LoopOptions {
    fn from(LoopArgs { name, test_command, max_rounds, stories, resume }: LoopArgs) -> Self {
        Self { name, test_command, max_rounds, stories, resume }
    }
}
