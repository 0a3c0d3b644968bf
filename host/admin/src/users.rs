//! `checkrein users`.

use checkrein_api::{Client, NewUser, RemovedUser, USERS, User};
use checkrein_config::CommandError;
use checkrein_log::output::{note, print};
use checkrein_model::escape_line;
use futures_util::TryStreamExt;

use crate::ServerArgs;
use crate::listing::{list, moment, print_json};

#[derive(clap::Args)]
pub struct UsersArgs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    server: ServerArgs,
    /// Print each user as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List everyone who has had a key, or is in a team (the default)
    List,
    /// End a user's keys, sign-ins, sessions and questions, and keep them from signing in
    Remove {
        /// The user
        name: String,
    },
    /// Add a user, or let one sign in again who was removed
    Add {
        /// The user
        name: String,
    },
}

pub async fn users(UsersArgs { command, server, json }: UsersArgs) -> Result<(), CommandError> {
    let client = server.client()?;
    let users: Vec<User> = match command.unwrap_or(Command::List) {
        Command::List => client.list(USERS, &[]).try_collect().await?,
        Command::Add { name } => vec![client.post(USERS, &NewUser { name }).await?],
        Command::Remove { name } => {
            let removed: RemovedUser = client.delete(&Client::item(USERS, &name)).await?;
            let RemovedUser { name, teams, keys, sessions, questions } = &removed;
            for team in teams {
                note(&escape_line(&format!(
                    "The server's file still names {name} in the team {team}."
                )));
            }
            let words = format!(
                "Removed {name}. Keys ended: {keys}. Sessions: {sessions}. Questions: {questions}."
            );
            return Ok(if json { print_json(&removed) } else { print(&escape_line(&words)) }?);
        }
    };
    let headings = ["USER", "TEAMS", "KEYS", "LAST SEEN"];
    Ok(list((users, "There are no users."), json, headings, |user| {
        let team = |team: &String| {
            format!("{team}{}", if user.manages.contains(team) { " (admin)" } else { "" })
        };
        let teams = Vec::from_iter(user.teams.iter().map(team)).join(", ");
        let roles = Vec::from_iter(user.roles.iter().map(|role| role.name()));
        let keys = user.removed_at.map_or_else(|| roles.join(", "), |_| "removed".into());
        [user.name, teams, keys, moment(user.last_seen_at)]
    })?)
}
