//! Narrates a session from its server's events, and brings its questions to the terminal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use checkrein_agent::Clock;
use checkrein_model::{Action, Event, ToolMap};
use futures_util::future::{AbortHandle, abortable};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Method, StatusCode};

use crate::approvals::approval::{self, Approval};
use crate::client::{Client, ClientError, Events, Notice, short};
use crate::run::narrator::Narrator;
use crate::sessions::record::{AUDIT, Record};

/// A server that is stopping may still take a connection, and end it at once.
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

pub struct Audience {
    pub client: Client,
    pub narrator: Arc<Narrator>,
    pub clock: Arc<Clock>,
    pub tools: ToolMap,
    pub workspace: String,
}

impl Audience {
    pub async fn listen(&self, session: &str) -> Result<Events, ClientError> {
        self.client
            .events(self.client.request(Method::GET, "/v1/events", &[("session", session)]))
            .await
    }

    /// Follows until the session has ended, by when all of its decisions have been told. What it
    /// misses, as while the server restarts, it reads from the audit trail.
    pub async fn follow(self, session: &str, mut events: Events) -> Result<(), ClientError> {
        let mut questions = FuturesUnordered::new();
        let mut open: HashMap<String, AbortHandle> = HashMap::new();
        // A decision that comes both from the stream and from the trail is told once.
        let (mut heard, mut read) = (HashSet::new(), HashSet::new());
        loop {
            let notice = tokio::select! {
                // So that a question is on the screen, or off it, before the next line is told.
                biased;
                Some(_) = questions.next() => continue,
                notice = self.client.next_event(&mut events) => notice,
            };
            let (records, news): (Vec<Record>, Vec<Approval>) = match notice {
                Ok(Notice { name, data }) if name == "decision" => {
                    let record: Record = self.client.parse(data.as_bytes())?;
                    heard.insert(record.mark());
                    (Vec::from_iter((!read.contains(&record.mark())).then_some(record)), Vec::new())
                }
                Ok(Notice { name, data }) if name == "approval" => {
                    (Vec::new(), vec![self.client.parse(data.as_bytes())?])
                }
                Ok(Notice { name, .. }) if name != "lagged" => continue,
                lagged_or_lost => {
                    if lagged_or_lost.is_err() {
                        self.narrator
                            .aside("the server has gone. Waiting a minute for it to come back.");
                        tokio::time::sleep(RECONNECT_PAUSE).await;
                        events = self.listen(session).await?;
                    }
                    let mut records: Vec<Record> =
                        self.client.list(AUDIT, &[("session", session)]).try_collect().await?;
                    records.sort_by_key(|record| record.at);
                    records.retain(|record| {
                        !heard.contains(&record.mark()) && !read.contains(&record.mark())
                    });
                    read.extend(records.iter().map(Record::mark));
                    let query = [("session", session), ("status", "all")];
                    (records, self.client.list(approval::PATH, &query).try_collect().await?)
                }
            };
            for record in records {
                if record.change().is_some_and(|it| it == "session.ended") {
                    return Ok(());
                }
                self.tell(&record);
            }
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
