//! Reports a session's decisions from its server's events, and brings its questions to the terminal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use checkrein_api::{
    APPROVALS, AUDIT, Approval, Client, ClientError, EVENTS, Events, Notice, Record, short,
};
use checkrein_engine::{Answer, AuditRecord};
use checkrein_model::{Action, Decision, Event, Objection, ToolMap};
use futures_util::future::{AbortHandle, abortable};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Method, StatusCode};

use crate::RunTimer;

/// A server that is stopping may still take a connection, and end it at once.
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

/// Shows a person what a server decides.
#[async_trait::async_trait]
pub trait Reporter: Send + Sync {
    /// Shows one decision.
    fn report(
        &self,
        decision: Decision,
        event: &Event,
        action: Option<&Action>,
        objections: &[Objection],
    );
    /// Shows a note under the last decision.
    fn report_note(&self, text: &str);
    /// Puts a question that has just been reported to the person, if there is one.
    async fn ask_person(
        &self,
        event: &Event,
        action: Option<&Action>,
        asks: &[Objection],
        session_scope: Option<&str>,
        allows_always: bool,
    ) -> Option<Answer>;
}

/// Follows one session's events.
#[derive(Clone)]
pub struct EventFollower {
    /// The server.
    pub client: Client,
    /// Where they are shown.
    pub reporter: Arc<dyn Reporter>,
    /// The run's timer, which stands still while a question waits.
    pub timer: Arc<RunTimer>,
    /// What the agent's tools do.
    pub tools: ToolMap,
    /// The folder that it works in.
    pub workspace: String,
}

impl EventFollower {
    pub(super) async fn listen(&self, session: &str) -> Result<Events, ClientError> {
        self.client.events(self.client.request(Method::GET, EVENTS, &[("session", session)])).await
    }

    /// Follows until the session has ended, by when all of its decisions have been reported. What it
    /// misses, as while the server restarts, it reads from the audit trail.
    pub(super) async fn follow(self, session: &str, mut events: Events) -> Result<(), ClientError> {
        let mut questions = FuturesUnordered::new();
        let mut open: HashMap<String, AbortHandle> = HashMap::new();
        // A decision that comes both from the stream and from the trail is reported once.
        let (mut from_stream, mut from_trail) = (HashSet::new(), HashSet::new());
        loop {
            let notice = tokio::select! {
                // So that a question is on the screen, or off it, before the next line is reported.
                biased;
                Some(_) = questions.next() => continue,
                notice = self.client.next_event(&mut events) => notice,
            };
            let (records, approvals): (Vec<Record>, Vec<Approval>) = match notice {
                Ok(Notice { name, data }) if name == "decision" => {
                    let record: Record = self.client.parse(data.as_bytes())?;
                    from_stream.insert(record.fingerprint());
                    (
                        Vec::from_iter(
                            (!from_trail.contains(&record.fingerprint())).then_some(record),
                        ),
                        Vec::new(),
                    )
                }
                Ok(Notice { name, data }) if name == "approval" => {
                    (Vec::new(), vec![self.client.parse(data.as_bytes())?])
                }
                Ok(Notice { name, .. }) if name != "lagged" => continue,
                lagged_or_lost => {
                    if lagged_or_lost.is_err() {
                        self.reporter.report_note(
                            "the server has gone. Waiting a minute for it to come back.",
                        );
                        tokio::time::sleep(RECONNECT_PAUSE).await;
                        events = self.listen(session).await?;
                    }
                    let mut records: Vec<Record> =
                        self.client.list(AUDIT, &[("session", session)]).try_collect().await?;
                    records.sort_by_key(|record| record.at);
                    records.retain(|record| {
                        !from_stream.contains(&record.fingerprint())
                            && !from_trail.contains(&record.fingerprint())
                    });
                    from_trail.extend(records.iter().map(Record::fingerprint));
                    let query = [("session", session), ("status", "all")];
                    (records, self.client.list(APPROVALS, &query).try_collect().await?)
                }
            };
            for record in records {
                if record.change().is_some_and(|it| it == AuditRecord::SESSION_ENDED) {
                    return Ok(());
                }
                self.report_record(&record);
            }
            for approval in approvals {
                if !approval.is_pending() {
                    if let Some(question) = open.remove(&approval.id) {
                        question.abort();
                        self.reporter.report_note(&approval.state());
                    }
                } else if !open.contains_key(&approval.id) {
                    let (id, event) = (approval.id.clone(), self.client.event(&approval.event)?);
                    let (question, handle) = abortable(self.handle_question(approval, event));
                    questions.push(question);
                    open.insert(id, handle);
                }
            }
        }
    }

    fn action(&self, event: &Event) -> Option<Action> {
        event.tool_call().map(|call| self.tools.action(call, Some(&self.workspace)))
    }

    fn report_record(&self, record: &Record) {
        if let Some(event) = record.event() {
            let action = self.action(&event);
            self.reporter.report(record.decision, &event, action.as_ref(), &record.objections());
        }
    }

    /// Asks the person, and sends their answer. It never returns: the run's timer stays paused until
    /// this future is dropped, which is when the server says that the question is resolved, here or
    /// elsewhere.
    async fn handle_question(&self, approval: Approval, event: Event) {
        let _pause = self.timer.pause();
        let (id, event, asks) = (&approval.id, &event, approval.objections());
        if let Some(approvers) = approval.approvers.as_ref().filter(|_| !approval.can_accept) {
            let state = approval.state();
            self.reporter
                .report_note(&format!("approval {} waits for {approvers} ({state})", short(id)));
            return std::future::pending().await;
        }
        let action = self.action(event);
        let reply = self.reporter.ask_person(
            event,
            action.as_ref(),
            &asks,
            approval.session_scope.as_deref(),
            approval.allow_always,
        );
        let elsewhere = format!("waiting for `checkrein approvals accept {}`", short(id));
        match reply.await {
            None => self.reporter.report_note(&format!("{elsewhere} ({})", approval.state())),
            Some(reply) => match self.client.answer(id, reply).await {
                Err(error) if !error.is(StatusCode::CONFLICT) => {
                    self.reporter.report_note(&format!("{error} Now {elsewhere}"));
                }
                _ => {}
            },
        }
        std::future::pending().await
    }
}
