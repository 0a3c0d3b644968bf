//! `checkrein adapter`.

mod publish;

use std::io;
use std::io::Write;
use std::path::PathBuf;

use checkrein_admin::print_json;
use checkrein_agent::{Agent, feature_table, sample_run};
use checkrein_config::{CommandError, Mistakes, Provider};
use checkrein_gateway::Providers;
use checkrein_runtime::ResolvedRun;
use checkrein_setup::{ConfigOptions, Setup};
use checkrein_wire::ProviderKind;
use serde_json::json;

use crate::config_args::ConfigArgs;
use crate::exit::Exit;
use crate::terminal::print_table;

#[derive(clap::Subcommand)]
pub enum AdapterCommand {
    /// List the agent CLIs, and say which adapters are unverified
    List(ListArgs),
    /// Print as JSON how an agent would be started, without starting it
    Render(RenderArgs),
    /// Make a pack's folder one `.wasm` file, which can be signed
    Build(publish::BuildArgs),
    /// Push a pack's folder or an adapter component to an OCI registry
    Push(publish::PushArgs),
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// Also list this configuration's `adapters`
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Print JSON, with how each setting reaches each agent
    #[arg(long)]
    json: bool,

    /// Print the manual's tables
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

#[derive(clap::Args)]
pub struct RenderArgs {
    /// The task
    #[arg(default_value = "PROMPT")]
    prompt: String,

    #[command(flatten)]
    config: ConfigArgs,

    /// The model to use
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
}

pub async fn adapter(command: AdapterCommand) -> Result<Exit, CommandError> {
    match command {
        AdapterCommand::List(args) => list(args).await?,
        AdapterCommand::Render(args) => render(args).await?,
        AdapterCommand::Build(args) => publish::build(args).await?,
        AdapterCommand::Push(args) => publish::push(args).await?,
    }
    Ok(Exit::Completed)
}

async fn list(args: ListArgs) -> Result<(), CommandError> {
    let setup = Setup::load(&ConfigOptions::file(args.config)).await?;
    let mut rows = Vec::new();
    for agent in Agent::all_bundled(&setup.runtime).await?.iter().chain(&setup.adapters) {
        rows.extend(feature_table::Row::of(agent).await?);
    }
    if args.json {
        print_json(&json!({"object": "list", "data": rows}))?;
    } else if args.markdown {
        write!(io::stdout(), "{}", feature_table::markdown(&rows))?;
    } else {
        let heading = feature_table::SUMMARY.map(str::to_uppercase);
        print_table([heading].into_iter().chain(rows.iter().map(feature_table::Row::summary)))?;
    }
    Ok(())
}

async fn render(args: RenderArgs) -> Result<(), CommandError> {
    let Setup { config, agent: settings, runtime, .. } = Setup::load(&args.config.into()).await?;
    let agent = Agent::load(&runtime, settings.agent(), &config.adapters).await?;
    let (name, mut llm, mut mistakes) = (agent.name(), config.llm, Mistakes::default());
    let no_adapter =
        || CommandError::usage(format!("{name} is part of Checkrein, and has no adapter."));
    let program = &agent.description().ok_or_else(no_adapter)?.program;
    if llm.providers.is_empty() {
        let usual = ProviderKind::from_environment(None)
            .into_iter()
            .find(|it| it.kind.speaks(agent.wires()[0]));
        llm.providers.extend(usual.map(|it| Provider::new(it.id, it.kind)));
    }
    let providers = Providers::new(&llm, &mut mistakes);
    mistakes.check()?;
    let route = providers.select(args.model.as_deref(), name, agent.wires());
    let run =
        ResolvedRun { prompt: args.prompt, ..sample_run(&route.map_err(CommandError::Usage)?) };
    let launch = agent.render(&settings, run).await.map_err(CommandError::usage)?;
    let launch = launch.ok_or_else(no_adapter)?;

    let program = settings.command.as_ref().map_or(program.into(), |it| it.to_string_lossy());
    let rendered = json!({
        "argv": Vec::from_iter([program.into_owned()].into_iter().chain(launch.args)),
        "env": launch.env,
        "files": launch.files,
        "captured_files": launch.captured_files,
        "stdin": launch.stdin,
        "manifest": launch.manifest,
        "warnings": launch.warnings,
    });
    Ok(writeln!(io::stdout(), "{rendered:#}")?)
}
