//! The command line.

use clap::{Parser, Subcommand};

use crate::approvals::ApprovalsArgs;
use crate::config_args::ConfigArgs;
use crate::eval::EvalArgs;
use crate::run::RunArgs;
use crate::serve::ServeArgs;
use crate::sessions::SessionsArgs;
use checkrein_log::Format;

/// Runs AI coding agents in a sandbox, under WebAssembly policies.
#[derive(Parser)]
#[command(
    name = "checkrein",
    version,
    override_usage = "checkrein PROGRAM [OPTIONS] [-- ITS ARGUMENTS]\n       checkrein COMMAND"
)]
#[command(
    after_help = "A PROGRAM is an agent with its own interface: claude, codex, gemini, pi, opencode, kilo, copilot, omp, or one of your packs."
)]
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
    /// Show what a session has changed in the workspace
    Diff(crate::changes::DiffArgs),
    /// Put the files that a session has changed back as they were
    Undo(crate::changes::UndoArgs),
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
    #[command(mut_arg("config", needed_without_own_file))]
    Eval(EvalArgs),
    /// Decide recorded sessions again, and report what a configuration or a module would change
    Replay(crate::replay::ReplayArgs),
    /// Load a configuration, report every mistake, and print the policies in force
    #[command(mut_arg("config", needed_without_own_file))]
    Check(ConfigArgs),
    /// Report the engines, isolation, agents and providers found, and how to mend what is missing
    Doctor(crate::doctor::DoctorArgs),
    /// Write, test, look at and ship policies
    #[command(subcommand)]
    Policy(crate::policy::PolicyCommand),
    /// Look at the agents' adapters, and ship one
    #[command(subcommand)]
    Adapter(crate::adapter::AdapterCommand),
    /// List MCP servers, approve a project's, or log in to one
    #[command(subcommand)]
    Mcp(crate::mcp::McpCommand),
    #[command(flatten)]
    Admin(checkrein_admin::Command),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the JSON Schema of the configuration file, for an editor
    Schema(crate::manual::SchemaArgs),
    /// Write a manual page for each command
    Manual(crate::manual::ManualArgs),
    /// Show an allow, an ask, a deny, a budget stop and an undo, with a scripted model and no key
    Demo,
    /// Write a configuration to start from, in ~/.config/checkrein/config.yaml, and propose this project's package hosts
    Init,
    #[command(external_subcommand)]
    Program(Vec<String>),
}

impl Command {
    /// How the log is written, if the command is a server.
    pub fn log_format(&self) -> Option<Format> {
        if let Self::Serve(serve) = self { Some(serve.log_format) } else { None }
    }
}

fn needed_without_own_file(config: clap::Arg) -> clap::Arg {
    match checkrein_setup::ConfigOptions::file(None).config {
        Some(_) => config,
        None => config.required_unless_present("preset"),
    }
}
