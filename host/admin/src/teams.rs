//! `checkrein teams`.

use checkrein_api::{Client, Policy, TEAMS, Team, TeamKeys};
use checkrein_config::CommandError;
use checkrein_log::output::note;
use checkrein_model::{escape_line, folded};
use futures_util::TryStreamExt;

use crate::ServerArgs;
use crate::listing::list;

#[derive(clap::Args)]
pub struct TeamsArgs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    server: ServerArgs,
    /// Print each team or policy as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the teams that you may see (the default)
    List,
    /// Add a team
    Add(Lists),
    /// Replace some of a team's lists. An option with no value empties its list
    Set(Lists),
    /// Add members to a team
    Join(Members),
    /// Take members out of a team
    Leave(Members),
    /// List a team's policies
    Policies {
        /// The team
        team: String,
    },
    /// Remove a team, with its policies
    Remove {
        /// The team
        team: String,
    },
}

#[derive(clap::Args)]
struct Lists {
    /// The team
    team: String,
    /// Its users
    #[arg(long, value_name = "USER", num_args = 0.., value_delimiter = ',')]
    members: Option<Vec<String>>,
    /// The users who manage it
    #[arg(long, value_name = "USER", num_args = 0.., value_delimiter = ',')]
    admins: Option<Vec<String>>,
    /// The identity provider's groups whose users are members
    #[arg(long, value_name = "GROUP", num_args = 0..)]
    groups: Option<Vec<String>>,
    /// The groups whose users manage it
    #[arg(long, value_name = "GROUP", num_args = 0..)]
    admin_groups: Option<Vec<String>>,
    /// The only models that it may use, such as 'claude-sonnet-*'
    #[arg(long, value_name = "MODEL", num_args = 0.., value_delimiter = ',')]
    models: Option<Vec<String>>,
}

#[derive(clap::Args)]
struct Members {
    /// The team
    team: String,
    /// The users
    #[arg(required = true, value_delimiter = ',')]
    users: Vec<String>,
}

impl From<Lists> for TeamKeys {
    fn from(Lists { members, admins, groups, admin_groups, models, .. }: Lists) -> Self {
        let models = models.map(|models| Some(models).filter(|it| !it.is_empty()));
        Self { name: None, members, admins, groups, admin_groups, models }
    }
}

pub async fn teams(TeamsArgs { command, server, json }: TeamsArgs) -> Result<(), CommandError> {
    let (client, path) = (server.client()?, |team: &str| Client::item(TEAMS, team));
    let teams: Vec<Team> = match command.unwrap_or(Command::List) {
        Command::List => client.list(TEAMS, &[]).try_collect().await?,
        Command::Add(lists) => {
            vec![
                client
                    .post(TEAMS, &TeamKeys { name: Some(lists.team.clone()), ..lists.into() })
                    .await?,
            ]
        }
        Command::Set(lists) => {
            vec![client.patch(&path(&lists.team), &TeamKeys::from(lists)).await?]
        }
        Command::Join(Members { team, users }) => {
            let Team { definition, .. } = client.get(&path(&team), &[]).await?;
            let members = Some([definition.members, users].concat());
            vec![client.patch(&path(&team), &TeamKeys { members, ..TeamKeys::default() }).await?]
        }
        Command::Leave(Members { team, users }) => {
            vec![leave(&client, &path(&team), &users).await?]
        }
        Command::Policies { team } => {
            return policies(&client, &format!("{}/policies", path(&team)), json).await;
        }
        Command::Remove { team } => {
            let team: Team = client.delete(&path(&team)).await?;
            note(&escape_line(&format!("Removed the team {}.", team.name)));
            return Ok(());
        }
    };
    let headings = ["TEAM", "MODELS", "ADMINS", "GROUPS", "MEMBERS"];
    Ok(list((teams, "There are no teams."), json, headings, |team| {
        let Team { name, definition: it, all_members, .. } = team;
        let (models, groups) =
            (it.models.unwrap_or(vec!["any".into()]), [it.groups, it.admin_groups].concat());
        [name, models.join(", "), it.admins.join(", "), groups.join(", "), all_members.join(", ")]
    })?)
}

async fn leave(client: &Client, path: &str, users: &[String]) -> Result<Team, CommandError> {
    let Team { definition, .. } = client.get(path, &[]).await?;
    let is_in = |names: &[String], name: &String| names.iter().any(|it| folded(it) == folded(name));
    let named = [&definition.members[..], &definition.admins].concat();
    if let Some(user) = users.iter().find(|user| !is_in(&named, user)) {
        let remedy = "Check the name. Someone who is there through a group leaves it at the identity provider.";
        return Err(CommandError::usage(format!("the team does not name `{user}`. {remedy}")));
    }
    let [members, admins] = [definition.members, definition.admins]
        .map(|names| Some(names.into_iter().filter(|name| !is_in(users, name)).collect()));
    Ok(client.patch(path, &TeamKeys { members, admins, ..TeamKeys::default() }).await?)
}

async fn policies(client: &Client, path: &str, json: bool) -> Result<(), CommandError> {
    let policies: Vec<Policy> = client.list(path, &[]).try_collect().await?;
    let headings = ["NAME", "HANDLER", "STATE", "PARAMETERS"];
    Ok(list((policies, "There are no policies."), json, headings, |policy| {
        let state = match policy.entry.mode {
            _ if !policy.enabled => "off",
            checkrein_config::Mode::Shadow => "shadow",
            checkrein_config::Mode::Enforce => "enforced",
        };
        let params =
            Some(&policy.entry.factory_params).filter(|it| !it.is_null()).map(ToString::to_string);
        [policy.name, policy.entry.handler, state.into(), params.unwrap_or_default()]
    })?)
}
