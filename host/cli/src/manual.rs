//! `checkrein schema`, `manual` and `completions`, which describe the program to editors, packages and shells.

use std::io::{Write, stdout};
use std::path::PathBuf;

use checkrein_config::CommandError;
use checkrein_manual::{commands, editor_schema, keys};
use checkrein_runtime::PolicyModule;
use checkrein_setup::{ConfigOptions, Setup};

use crate::exit::Exit;

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// Also describe the handlers in this configuration's `policy_modules`
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Print the reference page of the keys
    #[arg(long, conflicts_with = "config")]
    markdown: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct ManualArgs {
    /// The folder to write them to, such as ~/.local/share/man/man1
    folder: Option<PathBuf>,

    /// Print the reference page of the commands
    #[arg(long)]
    markdown: bool,
}

pub async fn schema(args: SchemaArgs) -> Result<Exit, CommandError> {
    if args.markdown {
        return print(keys::page());
    }
    // The user's own file is not read, since a mistake in it may be why they want the schema.
    let setup = Setup::load(&ConfigOptions { config: args.config, ..Default::default() }).await?;
    let modules = setup.registry.modules().await?;
    let handlers = PolicyModule::descriptions_in(&modules);
    print(format!("{:#}\n", editor_schema::with_handlers(&handlers)))
}

pub fn manual(args: ManualArgs, program: clap::Command) -> Result<Exit, CommandError> {
    let program = program.subcommand(crate::run::interactive_command("PROGRAM").name("PROGRAM"));
    let Some(folder) = args.folder else { return print(commands::page(program)) };
    commands::write_man_pages(program, &folder).map_err(|error| {
        CommandError::usage(format!("{} cannot be written to: {error}.", folder.display()))
    })?;
    Ok(Exit::Completed)
}

pub fn completions(
    shell: clap_complete::Shell,
    mut program: clap::Command,
) -> Result<Exit, CommandError> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "checkrein", &mut script);
    print(script)
}

fn print(text: impl AsRef<[u8]>) -> Result<Exit, CommandError> {
    stdout().write_all(text.as_ref())?;
    Ok(Exit::Completed)
}
