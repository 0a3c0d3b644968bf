//! `checkrein replay`.

mod report;

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_authoring::replay::{CandidateOptions, History, Selection, load_candidate};
use checkrein_config::CommandError;
use checkrein_engine::{Replay, SessionSpec};
use checkrein_store::{SqlStore, data_folder};
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressStyle};

pub use self::report::{changes, counted};
use crate::config_args::ConfigArgs;
use crate::entry_args::EntryArgs;
use crate::exit::Exit;
use crate::server_args::ServerArgs;
use crate::terminal::{escape_line, note, print};

#[derive(clap::Args)]
struct SelectionArgs {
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

pub async fn replay(args: ReplayArgs) -> Result<Exit, CommandError> {
    let SelectionArgs { named, last, since } = args.selection;
    let (selection, mut store) = (Selection { named, last, since }, None);
    let history = match selection.files() {
        Some(files) => History::exported(files)?,
        None => {
            let history = History::recorded(args.server.records().await?, &selection).await?;
            let place =
                args.server.named().map_or("the store", |server| server.trim_end_matches('/'));
            note(&format!(
                "Replaying {} from {place}.",
                counted(history.sessions.len() as u64, "session")
            ));
            if args.server.named().is_none() {
                store = Some(Arc::new(data_folder::inspect(args.server.data_dir).await?) as _);
            }
            history
        }
    };
    let options = CandidateOptions {
        config: args.config.into(),
        module: args.module,
        entry: args.entry.into(),
        store,
    };
    let (candidate, unrunnable) = load_candidate(&options, &history).await?;
    if !unrunnable.is_empty() {
        let names = escape_line(&unrunnable.join(", "));
        note(&format!("These cannot be run here, so their recorded verdicts stand: {names}."));
    }
    let mut replay = Replay::new(
        candidate,
        Arc::new(SqlStore::scratch()?),
        if args.all { usize::MAX } else { args.examples },
    );
    for session in &history.sessions {
        let (user, agent, workspace) =
            (session.user.clone(), session.agent.clone(), session.workspace.clone());
        replay
            .open(
                &session.id,
                session.parent.as_deref(),
                SessionSpec { user, agent, workspace, ..SessionSpec::default() },
            )
            .await?;
    }

    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("Replaying {wide_bar} {percent}%, {eta} left")?);
    let (mut records, last) = history.records().await?;
    let mut first = None;
    while let Some((id, record)) = records.try_next().await? {
        let first = *first.get_or_insert(id);
        bar.set_length(last.abs_diff(first));
        bar.set_position(id.abs_diff(first));
        replay.take(&record).await?;
    }
    bar.finish_and_clear();

    let report = replay.finish();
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
