//! `checkrein sessions`.

mod folder;
pub mod record;
mod session;

use std::io::{self, Write};

use checkrein_model::{Timestamp, Usage};
use clap::Subcommand;
use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use crate::client::{Client, ServerArgs, short};
use crate::exit::{Exit, Fault};
use crate::terminal::{decision_lines, note, print, print_table};
use record::{AUDIT, Record};
pub use session::{PATH, Session};

const USUAL_LIMIT: usize = 50;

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
        #[arg(long, value_name = "N", default_value_t = USUAL_LIMIT)]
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

/// The server that is named, or else the data folder.
pub async fn source(server: &ServerArgs) -> Result<Client, Fault> {
    match server.named() {
        Some(_) => server.client(),
        None => folder::client(server.data_dir.clone()).await,
    }
}

pub async fn sessions(args: SessionsArgs) -> Result<Exit, Fault> {
    let client = source(&args.server).await?;
    let find = async |start: &str| client.complete_id("session", PATH, &[], start).await;
    match args.command.unwrap_or(Command::List { limit: USUAL_LIMIT }) {
        Command::List { limit } => list(&client, limit, args.json).await?,
        Command::Show { id } => {
            let id = find(&id).await?;
            describe(&client, &client.get(&format!("{PATH}/{id}"), &[]).await?, args.json)?;
            if !args.json {
                recount(&client, &id).await?;
            }
        }
        Command::Export { id } => export(&client, &find(&id).await?).await?,
        Command::End { id } => {
            let ended = client.delete(&format!("{PATH}/{}", find(&id).await?)).await?;
            describe(&client, &ended, args.json)?;
        }
    }
    Ok(Exit::Completed)
}

fn moment(at: Timestamp) -> String {
    format!("{at:.0}")
}

async fn list(client: &Client, limit: usize, json: bool) -> Result<(), Fault> {
    let wanted = client.list(PATH, &[]).take(limit.saturating_add(1));
    let mut found: Vec<Value> = wanted.try_collect().await?;
    let has_more = found.len() > limit;
    found.truncate(limit);
    if json {
        found.iter().try_for_each(|given| writeln!(io::stdout(), "{given}"))?;
    } else if !found.is_empty() {
        let head = ["ID", "STARTED", "STATE", "USER", "AGENT", "COST", "WORKSPACE", "TITLE"];
        let mut rows = vec![head.map(String::from)];
        for given in &found {
            let session: Session = client.read(given)?;
            let cost = session.usage().cost.to_string();
            rows.push([
                short(&session.id),
                moment(session.created_at),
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

fn describe(client: &Client, given: &Value, json: bool) -> Result<(), Fault> {
    if json {
        return Ok(writeln!(io::stdout(), "{given}")?);
    }
    let session: Session = client.read(given)?;
    let Usage { tokens, cost, assumed, unpriced_tokens, .. } = session.usage();
    let facts = [
        ("session", Some(session.id)),
        ("name", session.name),
        ("title", session.title),
        ("parent", session.parent),
        ("user", Some(session.user)),
        ("agent", session.agent),
        ("workspace", session.workspace),
        ("started", Some(moment(session.created_at))),
        ("ended", session.ended_at.map(moment)),
        ("cost", Some(cost.to_string())),
        ("assumed", (assumed.0 > 0).then(|| format!("{assumed} of it is at assumed prices"))),
        ("tokens", Some(format!("{} in, {} out", tokens.all_input(), tokens.output))),
        ("unpriced", (unpriced_tokens > 0).then(|| format!("{unpriced_tokens} tokens"))),
    ];
    Ok(print_table(facts.into_iter().filter_map(|(label, text)| Some([label.into(), text?])))?)
}

/// Prints what a run would have narrated, and each change.
async fn recount(client: &Client, id: &str) -> Result<(), Fault> {
    let query = [("session", id), ("order", "asc")];
    let mut records = client.list::<Record>(AUDIT, &query);
    print("")?;
    while let Some(record) = records.try_next().await? {
        if record.is_notable() {
            let lines = decision_lines(record.decision, &record.headline(), &record.objections());
            let at = moment(record.at);
            let indent = format!("\n{}  ", " ".repeat(at.len()));
            print(&format!("{at}  {}", lines.replace('\n', &indent)))?;
        }
    }
    Ok(())
}

async fn export(client: &Client, id: &str) -> Result<(), Fault> {
    let session: Value = client.get(&format!("{PATH}/{id}"), &[]).await?;
    writeln!(io::stdout(), "{}", json!({"session": session}))?;
    let query = [("session", id), ("order", "asc")];
    let mut records = client.list::<Value>(AUDIT, &query);
    while let Some(record) = records.try_next().await? {
        writeln!(io::stdout(), "{}", json!({"record": record}))?;
    }
    Ok(())
}
