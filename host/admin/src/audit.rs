//! `checkrein audit`.

use checkrein_api::{AuditFilter, ChainedRecord, Records};
use checkrein_config::CommandError;
use checkrein_log::output::{print, try_print};
use checkrein_model::escape_line;
use checkrein_server::prune;
use checkrein_store::{Link, Pruned, data_folder};
use futures_util::{StreamExt, TryStreamExt};
use serde_json::json;

use crate::{Ending, ServerArgs};

#[derive(clap::Args)]
pub struct AuditArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: ServerArgs,
    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print records, newest first
    List(Box<ListArgs>),
    /// Check that no record was edited, removed, inserted or moved; exits 1 if one was
    Verify {
        /// The head that an earlier verification printed, which the chain must pass through
        #[arg(long, value_name = "ID:HASH")]
        expect: Option<Link>,
    },
    /// Remove old records from the data folder, as a server with `store.audit_retention_days` does
    Prune {
        /// How many days to keep
        #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u16).range(1..))]
        keep_days: u16,
    },
}

#[derive(clap::Args)]
struct ListArgs {
    /// Only this session's
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this type of event, or `change`
    #[arg(long)]
    phase: Option<String>,
    /// Only ALLOW, ASK or DENY
    #[arg(long)]
    decision: Option<String>,
    /// Only what this policy decided
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Only this user's decisions, and the changes that they made
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only what was billed to this team
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// From this RFC 3339 time or UTC day on
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Before this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// asc or desc
    #[arg(long)]
    order: Option<String>,
    /// How many to print; 0 prints all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

pub async fn audit(
    AuditArgs { command, mut server, json }: AuditArgs,
) -> Result<Ending, CommandError> {
    // A data folder that is given is meant, although the environment may name a server.
    if server.data_dir.is_some() && server.server == std::env::var("CHECKREIN_SERVER").ok() {
        server.server = None;
    }
    match command {
        Command::List(args) => list(&*server.records().await?, *args, json).await?,
        Command::Verify { expect } => {
            let found = server.records().await?.verify(expect).await?;
            print(&if json { json!(found).to_string() } else { found.in_words() })?;
            return Ok(Ending::from(&found));
        }
        Command::Prune { .. } if server.named()?.is_some() => {
            return Err(CommandError::usage(
                "a server prunes its own trail. Set `store.audit_retention_days` there, or give --data-dir.",
            ));
        }
        Command::Prune { keep_days } => {
            let Pruned { records, approvals, leftovers } =
                prune(&data_folder::inspect(server.data_dir).await?, keep_days).await?;
            print(&match json {
                true => json!({"records": records, "approvals": approvals, "leftovers": leftovers})
                    .to_string(),
                false => format!(
                    "Removed {records} records, {approvals} approvals, and {leftovers} memos and masked values."
                ),
            })?;
        }
    }
    Ok(Ending::Sound)
}

async fn list(records: &dyn Records, args: ListArgs, json: bool) -> Result<(), CommandError> {
    let ListArgs { session, phase, decision, policy, user, team, since, until, order, limit } =
        args;
    let filter = AuditFilter { session, phase, decision, policy, user, team, since, until, order };
    let mut entries = records.audit(filter).take(if limit == 0 { usize::MAX } else { limit });
    while let Some(entry) = entries.try_next().await? {
        let line = if json { json!(entry).to_string() } else { row(&entry) };
        if !try_print(&format!("{line}\n"))? {
            break;
        }
    }
    Ok(())
}

fn row(ChainedRecord { id, record, .. }: &ChainedRecord) -> String {
    let name = || record.event.node().at(&["data", "name"])?.text();
    let (subject, scopes) = (record.change().or_else(name), &record.standing_approvals);
    let standing =
        (!scopes.is_empty()).then(|| format!("(standing approval: {})", scopes.join("; ")));
    let about = [
        subject.as_deref(),
        record.policy.as_deref(),
        record.reason.as_deref(),
        standing.as_deref(),
    ];
    let line = format!(
        "{id:>6}  {:.0}  {:<32}  {:<7}  {:<12}  {}  {}",
        record.at,
        record.session.as_deref().unwrap_or_default(),
        record.outcome(),
        record.phase.name(),
        record.user,
        about.into_iter().flatten().collect::<Vec<_>>().join("  ")
    );
    escape_line(line.trim_end())
}
