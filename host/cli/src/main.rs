//! The `checkrein` command.

mod adapter;
mod approvals;
mod args;
mod changes;
mod check;
mod config_args;
mod demo;
mod doctor;
mod entry_args;
mod eval;
mod exit;
mod hook;
mod init;
mod manual;
mod mcp;
mod missions;
mod policy;
mod replay;
mod run;
mod serve;
mod sessions;
mod signals;
mod terminal;

use std::process::ExitCode;

use checkrein_admin::Ending;
use checkrein_config::CommandError;
use clap::{CommandFactory, Parser};

use args::{Args, Command};
use exit::Exit;

/// A decision makes hundreds of small allocations, which this allocator serves in half the time of the
/// system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    hook::answer_if_called();
    match std::env::args_os().nth(1).as_ref().and_then(|arg| arg.to_str()) {
        Some(checkrein_sandbox::HELPER_ARG) => return checkrein_sandbox::helper_main(),
        Some(checkrein_terminal::GUARD_ARG) => return checkrein_terminal::guard_main(),
        _ => {}
    }
    let args = Args::parse();
    let exit = checkrein_log::start(args.command.log_format(), args.verbose)
        .and_then(|()| dispatch(args.command))
        .unwrap_or_else(|fault| {
            if !fault.is_broken_pipe() {
                checkrein_log::fatal_error(&fault);
            }
            Exit::from(&fault)
        });
    checkrein_log::flush();
    ExitCode::from(exit.code())
}

#[tokio::main]
async fn dispatch(command: Command) -> Result<Exit, CommandError> {
    match command {
        Command::Run(args) => run::run(args).await,
        Command::Diff(args) => changes::diff(args),
        Command::Undo(args) => changes::undo(args).await,
        Command::Serve(args) => serve::serve(args).await,
        Command::Hook(_) => unreachable!("the hook has ended the process"),
        Command::Eval(args) => eval::eval(args).await,
        Command::Replay(args) => replay::replay(args).await,
        Command::Check(args) => check::check(args.into()).await,
        Command::Adapter(command) => adapter::adapter(command).await,
        Command::Doctor(args) => doctor::doctor(args).await,
        Command::Policy(command) => policy::policy(command).await,
        Command::Approvals(args) => approvals::approvals(args).await,
        Command::Sessions(args) => sessions::sessions(args).await,
        Command::Missions(args) => missions::missions(args),
        Command::Mcp(command) => mcp::mcp(command).await,
        Command::Admin(command) => Ok(match command.run().await? {
            Ending::Sound => Exit::Completed,
            Ending::BrokenTrail => Exit::Failed,
        }),
        Command::Completions { shell } => manual::completions(shell, Args::command()),
        Command::Schema(args) => manual::schema(args).await,
        Command::Manual(args) => manual::manual(args, Args::command()),
        Command::Init => init::init().await,
        Command::Program(words) => run::interactive(words, Args::command()).await,
        Command::Demo => demo::demo().await,
    }
}
