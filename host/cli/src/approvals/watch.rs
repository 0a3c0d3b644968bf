//! `checkrein approvals watch`.

use std::collections::HashSet;
use std::io;
use std::io::Write;

use checkrein_api::{APPROVALS, Approval, Client, ClientError, EVENTS, Events, Notice};
use checkrein_config::CommandError;
use futures_util::TryStreamExt;
use reqwest::Method;
use tokio::sync::watch;

use super::text;
use crate::exit::Exit;
use crate::signals::interrupt;
use crate::terminal::{Keyboard, Offer, escape_line, note};

/// The pending approvals that have not been put to the person yet, or are on the screen.
type Queue = watch::Sender<Vec<Approval>>;

pub async fn watch(client: &Client, json: bool) -> Result<Exit, CommandError> {
    let no_terminal = || {
        CommandError::usage(
            "there is no terminal to ask at. Use `accept` and `decline`, or add --json.",
        )
    };
    let keyboard = (!json).then(|| Keyboard::open().ok_or_else(no_terminal)).transpose()?;
    let interrupt = interrupt()?;
    let request = client.request(Method::GET, EVENTS, &[("only", "approval")]);
    let (events, queue) = (client.events(request).await?, Queue::default());
    note(&format!("Watching {} for approvals. Ctrl-C ends this.", client.address()));
    let watching = async {
        match keyboard {
            None => print(client, events).await,
            Some(keyboard) => tokio::select! {
                followed = follow(client, events, &queue) => followed,
                asked = ask(client, keyboard, &queue) => asked,
            },
        }
    };
    tokio::select! {
        exit = watching => exit,
        () = interrupt => Ok(Exit::Interrupted),
    }
}

async fn print(client: &Client, mut events: Events) -> Result<Exit, CommandError> {
    loop {
        match client.next_event(&mut events).await? {
            Notice { name, data } if name == "approval" => writeln!(io::stdout(), "{data}")?,
            _ => note("warning: some approvals were missed. `checkrein approvals` lists them."),
        }
    }
}

async fn follow(client: &Client, mut events: Events, queue: &Queue) -> Result<Exit, CommandError> {
    let mut seen = HashSet::new();
    loop {
        let Notice { name, data } = client.next_event(&mut events).await?;
        let approvals: Vec<Approval> = if name == "approval" {
            vec![client.parse(data.as_bytes())?]
        } else {
            let pending: Vec<Approval> = client.list(APPROVALS, &[]).try_collect().await?;
            let still_waits = |old: &Approval| pending.iter().any(|new| new.id == old.id);
            queue.send_modify(|queue| queue.retain(still_waits));
            pending
        };
        for approval in approvals {
            if !approval.is_pending() {
                seen.remove(&approval.id);
                queue.send_modify(|queue| queue.retain(|waiting| waiting.id != approval.id));
            } else if (approval.can_accept || approval.approvers.is_none())
                && seen.insert(approval.id.clone())
            {
                queue.send_modify(|queue| queue.push(approval));
            }
        }
    }
}

/// Asks the oldest first, until the keyboard closes.
async fn ask(client: &Client, mut keyboard: Keyboard, queue: &Queue) -> Result<Exit, CommandError> {
    let mut changes = queue.subscribe();
    loop {
        let (id, offer, screen) = {
            let oldest = &changes.wait_for(|queue| !queue.is_empty()).await?[0];
            let offer =
                Offer { for_session: oldest.session_scope.is_some(), always: oldest.allow_always };
            let skip = "       Type l to leave it for someone else.";
            let screen = format!("\n{}\n{skip}\n{}", text::in_full(client, oldest)?, offer.line());
            (oldest.id.clone(), offer, screen)
        };
        let is_gone = |queue: &Vec<Approval>| queue.iter().all(|waiting| waiting.id != id);
        let typed = tokio::select! {
            typed = keyboard.ask(&screen) => Some(typed?),
            _ = changes.wait_for(is_gone) => None,
        };
        queue.send_modify(|queue| queue.retain(|waiting| waiting.id != id));
        let given = match typed.as_ref().map(Option::as_deref) {
            Some(None) => return Ok(Exit::Completed),
            Some(Some("l" | "L")) => continue,
            Some(Some(typed)) => client.answer(&id, offer.reply(typed)).await,
            None => client.get(&format!("{APPROVALS}/{id}"), &[]).await,
        };
        let said = match given {
            Ok(approval) => text::outcome(&approval),
            Err(refusal @ ClientError::Refused { .. }) => refusal.to_string(),
            Err(error) => return Err(error.into()),
        };
        note(&format!("       {}", escape_line(&said)));
    }
}
