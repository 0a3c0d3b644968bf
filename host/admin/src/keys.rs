//! `checkrein keys`.

use checkrein_api::{KEYS, Key, KeyRole, NewKey, complete_id, short};
use checkrein_config::CommandError;
use checkrein_log::output::{note, print};
use checkrein_model::{escape_line, folded};
use futures_util::TryStreamExt;
use jiff::{Span, SpanRelativeTo};

use crate::ServerArgs;
use crate::listing::{list, moment, print_json};

#[derive(clap::Args)]
pub struct KeysArgs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    server: ServerArgs,
    /// Print each key as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the keys in force, newest first (the default)
    List {
        /// Only this user's
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        /// Also those that have expired or been revoked
        #[arg(long)]
        all: bool,
    },
    /// Issue a key, and print it
    Issue {
        /// Whose it is
        user: String,
        /// user, agent, admin, auditor or metrics
        #[arg(long, default_value = "user", value_parser = role)]
        role: KeyRole,
        /// A note on what it is for
        #[arg(long, value_name = "TEXT")]
        name: Option<String>,
        /// When it stops working: after a time such as 30d or 12h, or on a day such as 2026-03-10
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
    },
    /// Revoke a key, and all that were made with it
    Revoke {
        /// The key's id, or enough of its start
        id: String,
    },
}

fn role(name: &str) -> Result<KeyRole, serde_json::Error> {
    serde_json::from_value(name.into())
}

pub async fn keys(KeysArgs { command, server, json }: KeysArgs) -> Result<(), CommandError> {
    let client = server.client()?;
    match command.unwrap_or(Command::List { user: None, all: false }) {
        Command::List { user, all } => {
            let mut keys: Vec<Key> = client.list(KEYS, &[]).try_collect().await?;
            keys.retain(|key| all || key.is_in_force());
            keys.retain(|key| user.as_ref().is_none_or(|user| folded(user) == folded(&key.user)));
            let headings = ["ID", "USER", "ROLE", "LAST USED", "EXPIRES", "NOTE"];
            Ok(list((keys, "There are no keys."), json, headings, |key| {
                let end =
                    key.revoked_at.map_or_else(|| moment(key.expires_at), |_| "revoked".into());
                [
                    short(&key.id),
                    key.user,
                    key.role.name().into(),
                    moment(key.last_used_at),
                    end,
                    key.name.unwrap_or_default(),
                ]
            })?)
        }
        Command::Issue { user, role, name, expires } => {
            let expires_in = expires.as_deref().and_then(seconds);
            let expires_at = expires.filter(|_| expires_in.is_none());
            if expires_at.as_ref().is_some_and(|it| !it.contains('-')) {
                return Err(CommandError::usage(
                    "--expires is not understood. Write it like 30d, 12h or 2026-03-10.",
                ));
            }
            let key: Key =
                client.post(KEYS, &NewKey { user, role, name, expires_at, expires_in }).await?;
            if json {
                return Ok(print_json(&key)?);
            }
            note(&escape_line(&format!(
                "The {} key of {}. It cannot be shown again.",
                key.role.name(),
                key.user
            )));
            Ok(print(&escape_line(&key.token.unwrap_or_default()))?)
        }
        Command::Revoke { id } => {
            let id =
                complete_id("key", client.list::<Key>(KEYS, &[]).map_ok(|key| key.id), &id).await?;
            let key: Key = client.delete(&format!("{KEYS}/{id}")).await?;
            note(&escape_line(&format!("Revoked the {} key of {}.", key.role.name(), key.user)));
            if json { Ok(print_json(&key)?) } else { Ok(()) }
        }
    }
}

fn seconds(span: &str) -> Option<u64> {
    let length = span.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
    length.ok()?.as_secs().try_into().ok()
}
