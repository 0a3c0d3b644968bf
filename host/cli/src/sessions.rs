//! `checkrein sessions`.

use checkrein_api::{AuditFilter, ChainedRecord, Records, Session, short};
use checkrein_authoring::replay::ExportLine;
use checkrein_config::CommandError;
use checkrein_model::{Timestamp, Usage};
use clap::Subcommand;
use futures_util::{StreamExt, TryStreamExt};

use crate::exit::Exit;
use crate::terminal::{decision_lines, escape_line, note, print, print_table};
use checkrein_admin::{ServerArgs, print_json};

const DEFAULT_LIMIT: usize = 50;

#[derive(clap::Args)]
pub struct SessionsArgs {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    server: ServerArgs,

    /// Print each session as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List sessions, newest first (the default)
    List {
        /// The most to list
        #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Show a session, with its tool calls and all that was questioned, refused or changed
    Show {
        /// The session's id, or enough of its start
        id: String,
    },
    /// Print a session and then its audit records, as JSON Lines
    Export {
        /// The session's id, or enough of its start
        id: String,
    },
    /// End a session and its descendants
    End {
        /// The session's id, or enough of its start
        id: String,
    },
}

pub async fn sessions(args: SessionsArgs) -> Result<Exit, CommandError> {
    let records = &*args.server.records().await?;
    match args.command.unwrap_or(Command::List { limit: DEFAULT_LIMIT }) {
        Command::List { limit } => list(records, limit, args.json).await?,
        Command::Show { id } => {
            let id = records.session_id(&id).await?;
            describe(records.session(&id).await?, args.json)?;
            if !args.json {
                print_decisions(records, id).await?;
            }
        }
        Command::Export { id } => export(records, records.session_id(&id).await?).await?,
        Command::End { id } => {
            describe(records.end_session(&records.session_id(&id).await?).await?, args.json)?
        }
    }
    Ok(Exit::Completed)
}

fn format_time(at: Timestamp) -> String {
    format!("{at:.0}")
}

async fn list(records: &dyn Records, limit: usize, json: bool) -> Result<(), CommandError> {
    let wanted = records.sessions().take(limit.saturating_add(1));
    let mut found: Vec<Session> = wanted.try_collect().await?;
    let has_more = found.len() > limit;
    found.truncate(limit);
    if json {
        found.iter().try_for_each(print_json)?;
    } else if !found.is_empty() {
        let head = ["ID", "STARTED", "STATE", "USER", "AGENT", "COST", "WORKSPACE", "TITLE"];
        let mut rows = vec![head.map(String::from)];
        for session in found {
            let cost = session.spent().cost.to_string();
            rows.push([
                short(&session.id),
                format_time(session.created_at),
                if session.ended_at.is_some() { "ended" } else { "open" }.into(),
                session.user,
                session.agent.unwrap_or_default(),
                cost,
                session.workspace.unwrap_or_default(),
                session.title.unwrap_or_default(),
            ]);
        }
        print_table(rows)?;
    } else if !has_more {
        note("There are no sessions.");
    }
    if has_more {
        note("There are older sessions. `checkrein sessions list --limit N` lists more.");
    }
    Ok(())
}

fn describe(session: Session, json: bool) -> Result<(), CommandError> {
    if json {
        return Ok(print_json(&session)?);
    }
    let Usage { tokens, cost, assumed, unpriced_tokens, .. } = session.spent();
    let facts = [
        ("session", Some(session.id)),
        ("name", session.name),
        ("title", session.title),
        ("parent", session.parent),
        ("user", Some(session.user)),
        ("team", session.team),
        ("agent", session.agent),
        ("workspace", session.workspace),
        ("started", Some(format_time(session.created_at))),
        ("ended", session.ended_at.map(format_time)),
        ("cost", Some(cost.to_string())),
        ("assumed", (assumed.0 > 0).then(|| format!("{assumed} of it is at assumed prices"))),
        ("tokens", Some(format!("{} in, {} out", tokens.all_input(), tokens.output))),
        ("unpriced", (unpriced_tokens > 0).then(|| format!("{unpriced_tokens} tokens"))),
    ];
    Ok(print_table(facts.into_iter().filter_map(|(label, text)| Some([label.into(), text?])))?)
}

/// Prints the decisions that a run would have shown, and each change.
async fn print_decisions(records: &dyn Records, id: String) -> Result<(), CommandError> {
    let mut records = records.audit(in_order(id));
    print("")?;
    while let Some(ChainedRecord { record, .. }) = records.try_next().await? {
        if record.is_notable() {
            let lines = match record.change() {
                Some(_) => {
                    let words = record.reason.as_ref().unwrap_or(&record.summary);
                    escape_line(&format!("{:<6} {words}", record.outcome()))
                }
                None => decision_lines(record.decision, &record.summary, &record.objections()),
            };
            let at = format_time(record.at);
            let indent = format!("\n{}  ", " ".repeat(at.len()));
            print(&format!("{at}  {}", lines.replace('\n', &indent)))?;
        }
    }
    Ok(())
}

async fn export(records: &dyn Records, id: String) -> Result<(), CommandError> {
    print_json(&ExportLine::Session(records.session(&id).await?.into()))?;
    let mut trail = records.audit(in_order(id));
    while let Some(record) = trail.try_next().await? {
        print_json(&ExportLine::Record(record.into()))?;
    }
    Ok(())
}

fn in_order(session: String) -> AuditFilter {
    AuditFilter { session: Some(session), order: Some("asc".into()), ..AuditFilter::default() }
}
