//! The command line.

use std::path::PathBuf;

use checkrein_model::config::{NativeMode, Preset};
use checkrein_model::hint;
use clap::{Parser, Subcommand};

use crate::approvals::ApprovalsArgs;
use crate::client::ServerArgs;
use crate::sessions::SessionsArgs;

/// Runs AI coding agents in a sandbox, under WebAssembly policies.
#[derive(Parser)]
#[command(name = "checkrein", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,

    /// Also log what policies and the agent print
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run an agent on one task
    #[command(after_help = "Exit status: 0 completed, 1 failed, 2 bad usage or configuration, \
                            3 stopped by a policy or limit, 124 timed out, 130 interrupted.")]
    Run(RunArgs),
    /// Serve the gateway and the REST API
    #[command(alias = "server")]
    Serve(ServeArgs),
    /// Answer an agent's own hook with a server's decision
    Hook(crate::hook::HookArgs),
    /// List, read and answer the questions that wait at a server
    Approvals(ApprovalsArgs),
    /// List, read, export and end sessions, at a server or in the data folder
    Sessions(SessionsArgs),
    /// List the missions in the data folder, or show one
    Missions(crate::missions::MissionsArgs),
    /// Decide JSON Lines events offline
    #[command(mut_arg("config", |arg| arg.required_unless_present("preset")))]
    Eval(EvalArgs),
    /// Decide recorded sessions again, and report what a configuration or a module would change
    Replay(crate::replay::ReplayArgs),
    /// Load a configuration, report every mistake, and print the policies in force
    #[command(mut_arg("config", |arg| arg.required_unless_present("preset")))]
    Check(ConfigArgs),
    /// Report the engines, isolation, agents and providers found, and how to mend what is missing
    Doctor(crate::doctor::DoctorArgs),
    /// Write, test, look at and ship policies
    #[command(subcommand)]
    Policy(crate::policy::PolicyCommand),
    /// Look at the agents' adapters, and ship one
    #[command(subcommand)]
    Adapter(crate::adapter::AdapterCommand),
    /// Read, verify or prune the audit trail in a data folder
    #[command(subcommand)]
    Audit(crate::audit::AuditCommand),
    /// Move a SQLite store to PostgreSQL
    #[command(subcommand)]
    Store(crate::store::StoreCommand),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Show an allow, an ask, a deny and a budget stop, with a scripted model and no key
    Demo,
}

#[derive(Clone, Default, clap::Args)]
pub struct ConfigArgs {
    /// The configuration file
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// observe, balanced, locked-down or none; `run` uses balanced where there is no policy
    #[arg(long, value_name = "NAME", value_parser = preset)]
    pub preset: Option<Preset>,

    /// A file of agent settings and policies, laid over the configuration's `agent` block
    #[arg(long, value_name = "FILE")]
    pub agent_config: Option<PathBuf>,

    /// kilo (the default), another agent in `adapter list`, builtin, or an entry of `agents`
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,

    /// Apply this entry of `workspaces.instances`
    #[arg(long, value_name = "ID")]
    pub workspace: Option<String>,

    /// Apply this entry of `routes`
    #[arg(long, value_name = "NAME")]
    pub route: Option<String>,

    /// The folder whose `.checkrein.yaml` may choose the agent.
    #[arg(skip)]
    pub repository: Option<PathBuf>,

    /// Whether the command governs agents itself, and so is never left without policies by default.
    #[arg(skip)]
    pub governs: bool,
}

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

    /// Print decisions and the result as JSON Lines
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub looping: crate::run::LoopArgs,
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The configuration file
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// observe, balanced, locked-down or none; the default is balanced where there is no policy
    #[arg(long, value_name = "NAME", value_parser = preset)]
    pub preset: Option<Preset>,

    /// HOST:PORT, or a port on loopback; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:6767")]
    pub listen: String,

    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", env = "CHECKREIN_LOG_FORMAT", default_value = "text")]
    pub log_format: crate::log::Format,

    /// Where state and the audit trail are kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct EvalArgs {
    /// The file of events; standard input if it is absent or `-`
    pub events: Option<PathBuf>,

    #[command(flatten)]
    pub config: ConfigArgs,
}

fn native_mode(name: &str) -> Result<NativeMode, String> {
    serde_json::from_value(name.into()).map_err(|_| hint(name, ["namespaces", "landlock", "none"]))
}

pub fn preset(name: &str) -> Result<Preset, String> {
    let found = Preset::ALL.into_iter().find(|preset| preset.name() == name);
    found.ok_or_else(|| hint(name, Preset::ALL.map(Preset::name)))
}
