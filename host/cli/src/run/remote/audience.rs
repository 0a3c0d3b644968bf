//! Narrates a session from its server's events, and brings its questions to the terminal.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_agent::Clock;
use checkrein_model::{Action, Event, ToolMap};
use futures_util::future::{AbortHandle, abortable};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::StatusCode;

use crate::approvals::approval::{self, Approval};
use crate::client::{Client, ClientError, Events, Notice, short};
use crate::run::narrator::Narrator;
use crate::sessions::record::Record;

pub struct Audience {
    pub client: Client,
    pub narrator: Arc<Narrator>,
    pub clock: Arc<Clock>,
    pub tools: ToolMap,
    pub workspace: String,
}

impl Audience {
    /// Follows until the session has ended, by when all of its decisions have been told.
    pub async fn follow(self, session: &str, mut events: Events) -> Result<(), ClientError> {
        let mut questions = FuturesUnordered::new();
        let mut open: HashMap<String, AbortHandle> = HashMap::new();
        loop {
            let Notice { name, data } = tokio::select! {
                // So that a question is on the screen, or off it, before the next line is told.
                biased;
                Some(_) = questions.next() => continue,
                notice = self.client.next_event(&mut events) => notice?,
            };
            let news: Vec<Approval> = match name.as_str() {
                "decision" => {
                    let record: Record = self.client.parse(data.as_bytes())?;
                    if record.change() == Some("session.ended") {
                        return Ok(());
                    }
                    self.tell(&record);
                    continue;
                }
                "approval" => vec![self.client.parse(data.as_bytes())?],
                "lagged" => {
                    self.narrator
                        .aside("some decisions were missed here. The server has them all.");
                    let query = [("session", session), ("status", "all")];
                    self.client.list(approval::PATH, &query).try_collect().await?
                }
                _ => continue,
            };
            for approval in news {
                if !approval.is_pending() {
                    if let Some(question) = open.remove(&approval.id) {
                        question.abort();
                        self.narrator.aside(&approval.state());
                    }
                } else if !open.contains_key(&approval.id) {
                    let id = approval.id.clone();
                    let (question, handle) = abortable(self.attend(approval));
                    questions.push(question);
                    open.insert(id, handle);
                }
            }
        }
    }

    fn action(&self, event: &Event) -> Option<Action> {
        event.tool_call().map(|call| self.tools.action(call, Some(&self.workspace)))
    }

    fn tell(&self, record: &Record) {
        if let Some(event) = record.event() {
            let action = self.action(&event);
            self.narrator.report(record.decision, &event, action.as_ref(), &record.objections());
        }
    }

    /// Keeps the clock still until it is dropped, which is when the server says that the question
    /// is resolved, here or elsewhere.
    async fn attend(&self, approval: Approval) {
        let _pause = self.clock.pause();
        let (Approval { id, event, .. }, asks) = (&approval, approval.asks());
        let action = self.action(event);
        let reply =
            self.narrator.put(event, action.as_ref(), &asks, approval.session_scope.as_deref());
        let elsewhere = format!("waiting for `checkrein approvals accept {}`", short(id));
        match reply.await {
            None => self.narrator.aside(&format!("{elsewhere} ({})", approval.state())),
            Some(reply) => match approval::answer(&self.client, id, reply).await {
                Err(error) if !error.is(StatusCode::CONFLICT) => {
                    self.narrator.aside(&format!("{error} Now {elsewhere}"));
                }
                _ => {}
            },
        }
        std::future::pending().await
    }
}
