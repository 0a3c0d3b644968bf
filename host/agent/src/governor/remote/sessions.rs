//! Opening and ending a run's sessions at a server.

use std::sync::Arc;

use checkrein_api::{Client, ClientError, NewSession, SESSIONS, Session};
use checkrein_config::{CommandError, folders};
use checkrein_model::Secret;
use reqwest::StatusCode;

use super::levels::LevelPolicies;
use crate::session_locks::{SessionLock, SessionLocks};

/// The sessions that a run has opened, each the parent of the next.
#[derive(Clone)]
pub struct Sessions {
    pub(super) client: Client,
    pub(super) ids: Vec<String>,
    locks: Option<SessionLocks>,
    /// The lock of the first session. One is enough, since ending that session ends its descendants.
    session_lock: Option<Arc<SessionLock>>,
}

impl Sessions {
    /// Starts with no session open, after ending those that killed runs have left open at this server.
    pub async fn new(client: &Client) -> Self {
        let locks = folders::cache().map(|it| SessionLocks::remote(&it, client.address()));
        for session_lock in locks.iter().flat_map(SessionLocks::of_killed_runs) {
            let ended =
                client.delete::<Session>(&format!("{SESSIONS}/{}", session_lock.session)).await;
            if ended.is_ok() || ended.is_err_and(|error| error.is(StatusCode::NOT_FOUND)) {
                session_lock.remove();
            }
        }
        Self { client: client.waiting_for_restart(), ids: Vec::new(), locks, session_lock: None }
    }

    /// The client, which outlasts a restart of the server.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The first session, which holds the loop's gates.
    pub fn first(&self) -> Option<&str> {
        self.ids.first().map(String::as_str)
    }

    /// Gives the id and the token of the session to run in. Each level has a session of its own,
    /// so that an ALLOW in one cannot skip the policies of the other.
    pub(super) async fn open(
        &mut self,
        each: &NewSession,
        levels: &[LevelPolicies],
        earlier: Option<&[String]>,
    ) -> Result<(String, Secret), CommandError> {
        let (none, count) = (LevelPolicies::new(), earlier.map_or(levels.len().max(1), <[_]>::len));
        if count < levels.len() {
            return Err(CommandError::usage(
                "the configuration has gained a level of policies since",
            ));
        }
        let mut last = None;
        for at in 0..count {
            let resume = earlier.map(|ids| ids[at].clone());
            last = Some(
                self.open_one(
                    NewSession { resume, ..each.clone() },
                    levels.get(at).unwrap_or(&none),
                )
                .await?,
            );
        }
        let opened = last.and_then(|session| Some((session.id, Secret::new(session.token?))));
        Ok(opened.ok_or_else(|| self.client.unexpected_response("it has no token"))?)
    }

    async fn open_one(
        &mut self,
        new: NewSession,
        level: &LevelPolicies,
    ) -> Result<Session, CommandError> {
        let policies = Some(level.iter().map(|(policy, _)| policy.clone()).collect());
        let new = NewSession { parent: self.ids.last().cloned(), policies, ..new };
        let session: Session =
            self.client.post(SESSIONS, &new).await.map_err(|error| locate_refusal(error, level))?;
        if self.ids.is_empty() {
            self.session_lock =
                self.locks.as_ref().and_then(|it| it.write(&session.id)).map(Arc::new);
        }
        self.ids.push(session.id.clone());
        Ok(session)
    }

    /// Ends the sessions. The innermost goes first, so that the follower of its events hears of the end.
    pub async fn end(&self) -> Result<(), ClientError> {
        for id in self.ids.iter().rev() {
            self.client.delete::<Session>(&format!("{SESSIONS}/{id}")).await?;
        }
        self.session_lock.iter().for_each(|session_lock| session_lock.remove());
        Ok(())
    }
}

/// A refusal of one policy becomes a mistake at that policy's line.
fn locate_refusal(error: ClientError, level: &LevelPolicies) -> CommandError {
    let place = || {
        let ClientError::Refused { field: Some(field), .. } = &error else { return None };
        let index: usize = field.strip_prefix("policies.")?.split('.').next()?.parse().ok()?;
        level.get(index)?.1.as_ref()
    };
    let Some(place) = place() else { return error.into() };
    let message = format!("the server cannot attach this as a session policy: {error}");
    CommandError::Config(place.mistake(message).into())
}
