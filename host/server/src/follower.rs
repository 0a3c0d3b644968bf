//! Follows a store that replicas share, so that this one's listeners hear of what the others do.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use checkrein_store::{ApprovalFilter, AuditRecord, Page, StoreError, TrailQuery};

use crate::Server;
use crate::notices::mark;

const INTERVAL: Duration = Duration::from_millis(250);
const PAGE: u32 = 2000;

#[derive(Default)]
struct Follower {
    /// The last record that was read, while someone listens.
    last: Option<i64>,
    /// Records wait a round, by which time this process has marked those that are its own.
    waiting: Vec<AuditRecord>,
    /// The approvals that have been announced, and have yet to end.
    open: HashSet<String>,
}

pub async fn follow(server: Arc<Server>) {
    let (mut follower, mut is_failing) = (Follower::default(), false);
    loop {
        let round = async {
            server.catch_up().await?;
            follower.decisions(&server).await?;
            follower.approvals(&server).await
        };
        let result = round.await;
        match &result {
            Err(error) if !is_failing => tracing::error!("everything is denied, since {error}"),
            Ok(()) if is_failing => tracing::info!("the store works again"),
            _ => {}
        }
        is_failing = result.is_err();
        tokio::time::sleep(INTERVAL).await;
    }
}

impl Follower {
    async fn decisions(
        &mut self,
        Server { store, notices, .. }: &Server,
    ) -> Result<(), StoreError> {
        for mut record in self
            .waiting
            .drain(..)
            .filter(|it| !notices.posted.lock().remove(&mark(it)))
            .collect::<Vec<_>>()
        {
            if record.phase == AuditRecord::CHANGE {
                let ended = store.session(record.session.as_str().into()).await?;
                let Some(session) = ended.filter(|_| record.event["action"] == "session.ended")
                else {
                    continue;
                };
                record.user = session.user;
            }
            notices.decisions.post(|| record);
        }
        if self.last.is_none() || !notices.decisions.is_heard() {
            notices.posted.lock().clear();
            let newest = store
                .trail(TrailQuery { newest_first: true, limit: 1, ..TrailQuery::default() })
                .await?;
            self.last = Some(newest.entries.first().map_or(0, |entry| entry.link.id));
            return Ok(());
        }
        for entry in store
            .trail(TrailQuery { after: self.last, limit: PAGE, ..TrailQuery::default() })
            .await?
            .entries
        {
            self.last = Some(entry.link.id);
            self.waiting.push(entry.record);
        }
        Ok(())
    }

    /// A listener may hear of a question twice, as it may when it begins to listen.
    async fn approvals(
        &mut self,
        Server { store, notices, .. }: &Server,
    ) -> Result<(), StoreError> {
        if !notices.approvals.is_heard() {
            self.open.clear();
            return Ok(());
        }
        let filter = ApprovalFilter { pending: Some(true), ..ApprovalFilter::default() };
        let mut unlisted = self.open.clone();
        for record in store.approvals(filter, Page { after: None, limit: PAGE }).await?.records {
            if !unlisted.remove(&record.id) {
                self.open.insert(record.id.clone());
                notices.approvals.post(|| record);
            }
        }
        for id in unlisted {
            match store.approval(id.clone()).await? {
                Some(record) if record.outcome.is_none() => continue,
                ended => ended.into_iter().for_each(|record| notices.approvals.post(|| record)),
            }
            self.open.remove(&id);
        }
        Ok(())
    }
}
