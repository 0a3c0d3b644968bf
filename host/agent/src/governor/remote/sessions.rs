//! Opening and ending a run's sessions at a server.

use std::sync::Arc;

use checkrein_api::{Client, ClientError, NewSession, SESSIONS, Session};
use checkrein_config::{CommandError, folders};
use checkrein_model::Secret;
use reqwest::StatusCode;

use super::levels::Level;
use crate::session_locks::{SessionLock, SessionLocks};

/// The sessions that a run has opened, each the parent of the next.
#[derive(Clone)]
pub struct Sessions {
    pub(super) client: Client,
    ids: Vec<String>,
    notes: Option<SessionLocks>,
    /// Of the first, whose end is the end of them all.
    note: Option<Arc<SessionLock>>,
}

impl Sessions {
    /// None is open yet. Those that killed runs have left open at this server are ended first.
    pub async fn new(client: &Client) -> Self {
        let notes = folders::cache().map(|it| SessionLocks::remote(&it, client.address()));
        for note in notes.iter().flat_map(SessionLocks::of_killed_runs) {
            let ended = client.delete::<Session>(&format!("{SESSIONS}/{}", note.session)).await;
            if ended.is_ok() || ended.is_err_and(|error| error.is(StatusCode::NOT_FOUND)) {
                note.remove();
            }
        }
        Self { client: client.patient(), ids: Vec::new(), notes, note: None }
    }

    /// The client, which outlasts a restart of the server.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The one that holds the loop's gates.
    pub fn first(&self) -> Option<&str> {
        self.ids.first().map(String::as_str)
    }

    /// Gives the id and the token of the session to run in. Each level has a session of its own,
    /// so that an ALLOW in one cannot skip the policies of the other.
    pub async fn open(
        &mut self,
        agent: &str,
        workspace: &str,
        levels: &[Level],
        own_loop: bool,
    ) -> Result<(String, Secret), CommandError> {
        let (last, earlier) = levels.split_last().unzip();
        for level in earlier.unwrap_or_default() {
            self.open_one(agent, workspace, level, own_loop).await?;
        }
        let session =
            self.open_one(agent, workspace, last.unwrap_or(&Level::new()), own_loop).await?;
        let token = session.token.ok_or_else(|| self.client.strange("it has no token"))?;
        Ok((session.id, Secret::new(token)))
    }

    async fn open_one(
        &mut self,
        agent: &str,
        workspace: &str,
        level: &Level,
        own_loop: bool,
    ) -> Result<Session, CommandError> {
        let new = NewSession {
            agent: Some(agent.into()),
            workspace: Some(workspace.into()),
            parent: self.ids.last().cloned(),
            policies: Some(level.iter().map(|(policy, _)| policy.clone()).collect()),
            own_loop: Some(own_loop),
            ..NewSession::default()
        };
        let session: Session =
            self.client.post(SESSIONS, &new).await.map_err(|error| blame(error, level))?;
        if self.ids.is_empty() {
            self.note = self.notes.as_ref().and_then(|it| it.write(&session.id)).map(Arc::new);
        }
        self.ids.push(session.id.clone());
        Ok(session)
    }

    /// The run's own comes first, so that its listener hears of the end.
    pub async fn end(&self) -> Result<(), ClientError> {
        for id in self.ids.iter().rev() {
            self.client.delete::<Session>(&format!("{SESSIONS}/{id}")).await?;
        }
        self.note.iter().for_each(|note| note.remove());
        Ok(())
    }
}

/// A refusal of one policy becomes a mistake at that policy's line.
fn blame(error: ClientError, level: &Level) -> CommandError {
    let place = || {
        let ClientError::Refused { field: Some(field), .. } = &error else { return None };
        let index: usize = field.strip_prefix("policies.")?.split('.').next()?.parse().ok()?;
        level.get(index)?.1.as_ref()
    };
    let Some(place) = place() else { return error.into() };
    let message = format!("the server cannot attach this as a session policy: {error}");
    CommandError::Config(place.mistake(message).into())
}
