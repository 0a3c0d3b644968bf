//! `checkrein replay`.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_authoring::replay::report::{self, counted};
use checkrein_authoring::replay::{
    CandidateOptions, History, LoadedCandidate, Selection, load_candidate,
};
use checkrein_config::CommandError;
use checkrein_store::data_folder;
use indicatif::{ProgressBar, ProgressStyle};

use crate::config_args::ConfigArgs;
use crate::entry_args::EntryArgs;
use crate::exit::Exit;
use crate::terminal::{escape_line, note, print};
use checkrein_admin::ServerArgs;

#[derive(clap::Args)]
pub(crate) struct SelectionArgs {
    /// Sessions by id, or files from `sessions export` [default: the latest sessions]
    #[arg(value_name = "SESSION | FILE")]
    named: Vec<String>,

    /// How many of the latest sessions to take [default: 50, or all with --since]
    #[arg(long, value_name = "N", conflicts_with = "named")]
    last: Option<usize>,

    /// Only sessions that began from this time or day on
    #[arg(long, value_name = "TIME", conflicts_with = "named")]
    since: Option<String>,
}

#[derive(clap::Args)]
#[command(mut_arg("config", |arg| arg.required_unless_present_any(["preset", "module"])), mut_arg("agent", |arg| arg.hide(true)))]
pub struct ReplayArgs {
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    config: ConfigArgs,

    /// A component to try, in place of any other version of it
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,

    #[command(flatten)]
    entry: EntryArgs,

    /// The most examples of each kind of change
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,

    /// Show every decision that would change
    #[arg(long, conflicts_with = "examples")]
    all: bool,

    /// Exit with status 1 if a decision would change
    #[arg(long)]
    fail_on_change: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerArgs,
}

pub(crate) async fn load(
    SelectionArgs { named, last, since }: SelectionArgs,
    server: ServerArgs,
    mut options: CandidateOptions,
) -> Result<(History, LoadedCandidate), CommandError> {
    let selection = Selection { named, last, since };
    let history = match selection.files() {
        Some(files) => History::exported(files)?,
        None => {
            let history = History::recorded(server.records().await?, &selection).await?;
            let named = server.named()?;
            let place = named.as_deref().map_or("the store", |server| server.trim_end_matches('/'));
            note(&format!(
                "Replaying {} from {place}.",
                counted(history.sessions.len() as u64, "session")
            ));
            if named.is_none() {
                options.store = Some(Arc::new(data_folder::inspect(server.data_dir).await?) as _);
            }
            history
        }
    };
    let loaded = load_candidate(&options, &history).await?;
    if !loaded.unrunnable.is_empty() {
        let names = escape_line(&loaded.unrunnable.join(", "));
        note(&format!("These cannot be run here, so their recorded verdicts stand: {names}."));
    }
    Ok((history, loaded))
}

pub async fn replay(args: ReplayArgs) -> Result<Exit, CommandError> {
    let options = CandidateOptions {
        config: args.config.into(),
        module: args.module,
        entry: args.entry.into(),
        store: None,
    };
    let (history, loaded) = load(args.selection, args.server, options).await?;
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("Replaying {wide_bar} {percent}%, {eta} left")?);
    let show = |done, all| {
        bar.set_length(all);
        bar.set_position(done);
    };
    let report = history
        .replay(loaded.candidate, if args.all { usize::MAX } else { args.examples }, show)
        .await?;
    bar.finish_and_clear();
    if report.decisions + report.not_comparable == 0 {
        return Err(CommandError::usage(
            "these sessions have no recorded decision, so there is nothing to compare. Choose others.",
        ));
    }
    print(&if args.json { serde_json::to_string(&report)? } else { report::text(&report) })?;
    Ok(if args.fail_on_change && !report.changes.is_empty() {
        Exit::Failed
    } else {
        Exit::Completed
    })
}
