//! `checkrein approvals`.

mod always;
mod text;
mod watch;

use checkrein_api::{APPROVALS, Approval, Client, complete_id, short};
use checkrein_config::CommandError;
use checkrein_engine::Answer;
use checkrein_model::Decision;
use clap::Subcommand;
use futures_util::TryStreamExt;

use crate::exit::Exit;
use crate::terminal::{note, print, print_table};
use checkrein_admin::{ServerArgs, print_json};

#[derive(clap::Args)]
pub struct ApprovalsArgs {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    server: ServerArgs,

    /// Print each approval as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the approvals that are waiting, newest first (the default)
    List {
        /// Also list those that have been resolved
        #[arg(long)]
        all: bool,
    },
    /// Show all of an action, who asks, and why
    Show {
        /// The approval's id, or enough of its start
        id: String,
    },
    /// Let an action go ahead
    Accept {
        /// The approval's id, or enough of its start
        id: String,
        /// Also accept, for the rest of its session, all that `show` says such an approval covers
        #[arg(long)]
        for_session: bool,
        /// Accept that for good, in its workspace
        #[arg(long, conflicts_with = "for_session")]
        always: bool,
        /// What to tell the model
        #[arg(long, value_name = "TEXT")]
        message: Option<String>,
    },
    /// Refuse an action
    Decline {
        /// The approval's id, or enough of its start
        id: String,
        /// What to tell the model
        #[arg(long, value_name = "TEXT")]
        message: Option<String>,
    },
    /// List what you have approved for good, in the data folder or at the server that is named
    Always,
    /// Take one of those back
    Revoke {
        /// Its id, or enough of its start
        id: String,
    },
    /// Ask each waiting approval at this terminal, until interrupted; with --json, only print them
    Watch,
}

pub async fn approvals(args: ApprovalsArgs) -> Result<Exit, CommandError> {
    let (client, json) = (|| args.server.client(), args.json);
    let message = match &args.command {
        Some(Command::Accept { message, .. } | Command::Decline { message, .. }) => message.clone(),
        _ => None,
    };
    let (id, reply) = match args.command.unwrap_or(Command::List { all: false }) {
        Command::List { all } => return list(&client()?, all, json).await,
        Command::Watch => return watch::watch(&client()?, json).await,
        Command::Show { id } => (id, None),
        Command::Always => return always::list(&*args.server.records().await?, json).await,
        Command::Revoke { id } => return always::revoke(&*args.server.records().await?, &id).await,
        Command::Accept { id, always: true, .. } => (id, Some(Answer::ApprovedAlways)),
        Command::Accept { id, for_session: true, .. } => (id, Some(Answer::ApprovedForSession)),
        Command::Accept { id, .. } => (id, Some(Answer::Approved)),
        Command::Decline { id, .. } => (id, Some(Answer::Declined(None))),
    };
    let client = client()?;
    // Resolved approvals are searched too, so that the prefix of an expired one cannot come to match a
    // newer one.
    let all = client.list::<Approval>(APPROVALS, &[("status", "all")]);
    let id = complete_id("approval", all.map_ok(|it| it.id), &id).await?;
    let approval = match reply.clone() {
        Some(reply) => client.answer_with(&id, reply, message).await?,
        None => client.get(&format!("{APPROVALS}/{id}"), &[]).await?,
    };
    print(&if json {
        serde_json::to_string(&approval)?
    } else {
        text::in_full(&client, &approval)?
    })?;
    let accepted = reply.is_some_and(|reply| reply.refusal().is_none());
    Ok(match approval.outcome.map(|outcome| outcome.decision) {
        Some(Decision::Deny) if accepted => Exit::Stopped,
        _ => Exit::Completed,
    })
}

async fn list(client: &Client, all: bool, json: bool) -> Result<Exit, CommandError> {
    let query = [("status", if all { "all" } else { "pending" })];
    let mut approvals = client.list::<Approval>(APPROVALS, &query);
    let mut rows = vec![["ID", "USER", "STATUS", "ASKED BY", "ACTION"].map(String::from)];
    while let Some(approval) = approvals.try_next().await? {
        if json {
            print_json(&approval)?;
            continue;
        }

        let askers: Vec<_> =
            approval.objections().into_iter().filter_map(|ask| Some(ask.policy?.0)).collect();
        let (state, action) = (approval.state(), client.event(&approval.event)?.summary());
        rows.push([short(&approval.id), approval.user, state, askers.join(", "), action]);
    }
    match rows.len() {
        _ if json => {}
        1 => note("No approval is waiting."),
        _ => print_table(rows)?,
    }
    Ok(Exit::Completed)
}
