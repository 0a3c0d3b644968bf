//! `checkrein replay`.

mod candidate;
mod exported;
mod history;
mod report;
mod selection;

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_engine::{Replay, SessionSpec};
use checkrein_store::SqlStore;
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressStyle};

use self::history::History;
pub use self::report::{changes, counted};
use self::selection::Selection;
use crate::args::ConfigArgs;
use crate::client::ServerArgs;
use crate::exit::{Exit, Fault};
use crate::policy::EntryArgs;
use crate::terminal::print;

#[derive(clap::Args)]
#[command(mut_arg("config", |arg| arg.required_unless_present_any(["preset", "module"])), mut_arg("agent", |arg| arg.hide(true)))]
pub struct ReplayArgs {
    #[command(flatten)]
    selection: Selection,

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

pub async fn replay(args: ReplayArgs) -> Result<Exit, Fault> {
    let history = History::open(&args.selection, &args.server).await?;
    let candidate = candidate::load(&args, &history).await?;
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
        return Err(Fault::usage(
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
