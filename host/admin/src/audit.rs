//! `checkrein audit`. It reads the store itself, so it needs no server and no key.

use std::io;
use std::path::PathBuf;

use checkrein_api::{AuditFilter, ChainReport, ChainedRecord};
use checkrein_config::CommandError;
use checkrein_server::prune;
use checkrein_store::{AuditEntry, Link, Pruned, Trail, Verification, data_folder};
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::{escape_line, try_print};

const PAGE: u32 = 1000;

#[derive(clap::Subcommand)]
pub enum AuditCommand {
    /// Print records, newest first
    List(ListArgs),
    /// Check that no record was edited, removed, inserted or moved; exits 1 if one was
    Verify {
        /// The head that an earlier verification printed, which the chain must pass through
        #[arg(long, value_name = "ID:HASH")]
        expect: Option<Link>,
        #[command(flatten)]
        shared: SharedArgs,
    },
    /// Remove old records, as a server with `store.audit_retention_days` does
    Prune {
        /// How many days to keep
        #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u16).range(1..))]
        keep_days: u16,
        #[command(flatten)]
        shared: SharedArgs,
    },
}

#[derive(clap::Args)]
pub struct SharedArgs {
    /// Where the audit trail is kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ListArgs {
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
    limit: u32,
    #[command(flatten)]
    shared: SharedArgs,
}

pub async fn audit(command: AuditCommand) -> Result<Exit, CommandError> {
    match command {
        AuditCommand::List(args) => list(args).await,
        AuditCommand::Verify { expect, shared } => {
            let found = data_folder::inspect(shared.data_dir).await?.verify_trail(expect).await?;
            let exit = if found.broken.is_none() { Exit::Completed } else { Exit::Failed };
            print(&if shared.json {
                json!(ChainReport::from(found)).to_string()
            } else {
                verification_text(&found)
            })?;
            Ok(exit)
        }
        AuditCommand::Prune { keep_days, shared } => {
            let Pruned { records, approvals, leftovers } =
                prune(&data_folder::inspect(shared.data_dir).await?, keep_days).await?;
            print(&match shared.json {
                true => json!({"records": records, "approvals": approvals, "leftovers": leftovers})
                    .to_string(),
                false => format!(
                    "Removed {records} records, {approvals} approvals, and {leftovers} memos and masked values."
                ),
            })?;
            Ok(Exit::Completed)
        }
    }
}

async fn list(args: ListArgs) -> Result<Exit, CommandError> {
    let ListArgs { session, phase, decision, policy, user, since, until, order, limit, shared } =
        args;
    let filter = AuditFilter { session, phase, decision, policy, user, since, until, order };
    let mut query = filter
        .query()
        .map_err(|(flag, remedy)| CommandError::usage(format!("--{flag}: {remedy}")))?;
    let store = data_folder::inspect(shared.data_dir).await?;
    let mut wanted = (limit > 0).then_some(limit);
    loop {
        query.limit = wanted.unwrap_or(PAGE).min(PAGE);
        let page = store.trail(query.clone()).await?;
        wanted = wanted.map(|wanted| wanted - page.entries.len() as u32);
        for entry in page.entries {
            let line = if shared.json {
                json!(ChainedRecord::from(entry)).to_string()
            } else {
                row(&entry)
            };
            if !print(&line)? {
                return Ok(Exit::Completed);
            }
        }
        query.after = page.next;
        if page.next.is_none() || wanted == Some(0) {
            return Ok(Exit::Completed);
        }
    }
}

fn row(AuditEntry { link, record }: &AuditEntry) -> String {
    let subject = record.text_at(&["action"]).or_else(|| record.text_at(&["data", "name"]));
    let standing = Some(record.standing_approvals()).filter(|scopes| !scopes.is_empty());
    let standing = standing.map(|scopes| format!("(standing approval: {})", scopes.join("; ")));
    let about = [
        subject.as_deref(),
        record.policy.as_deref(),
        record.reason.as_deref(),
        standing.as_deref(),
    ];
    let line = format!(
        "{:>6}  {:.0}  {:<32}  {:<5}  {:<12}  {}  {}",
        link.id,
        record.at,
        record.session,
        record.decision.name(),
        record.phase.name(),
        record.user,
        about.into_iter().flatten().collect::<Vec<_>>().join("  ")
    );
    escape_line(line.trim_end())
}

pub fn verification_text(Verification { records, anchor, head, broken }: &Verification) -> String {
    let pruned = anchor.as_ref().map(|anchor| format!(", after those pruned up to {}", anchor.id));
    let (pruned, head) = (pruned.unwrap_or_default(), escape_line(&head.to_string()));
    match broken {
        None if *records == 0 && anchor.is_none() => {
            "The trail is empty: it has no records.".into()
        }
        None => format!("The trail is whole: {records} records{pruned}.\nHead: {head}"),
        Some(broken) => format!(
            "The trail breaks at record {}: {}.\nSound before it: {records} records{pruned}.",
            broken.id, broken.cause
        ),
    }
}

fn print(line: &str) -> io::Result<bool> {
    try_print(&format!("{line}\n"))
}
