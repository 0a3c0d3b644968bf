//! Follows the store, so that this process's listeners hear of what other processes do.

use std::sync::Arc;
use std::time::Duration;

use checkrein_store::{ApprovalFilter, AuditRecord, Page, RecordKind, StoreError, TrailQuery};

use crate::Server;

const INTERVAL: Duration = Duration::from_millis(250);
const PAGE: u32 = 2000;

#[derive(Default)]
struct Follower {
    /// Records that were read in the last round. They are posted a round late, so that this process
    /// has had time to note which ones it posted itself.
    waiting: Vec<AuditRecord>,
}

pub async fn follow(server: Arc<Server>) {
    let (mut follower, mut is_failing) = (Follower::default(), false);
    loop {
        let round = async {
            server.catch_up().await?;
            follower.decisions(&server).await?;
            approvals(&server).await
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
        if !notices.decisions.has_listeners() {
            let mut announced = notices.announced.lock();
            // Checked again under the lock, since a listener that has just arrived has set
            // `last_record`.
            if !notices.decisions.has_listeners() {
                announced.forget_decisions();
            }
            self.waiting.clear();
            return Ok(());
        }
        for mut record in std::mem::take(&mut self.waiting) {
            if notices.announced.lock().take_posted(&record) {
                continue;
            }
            if record.phase == RecordKind::Change {
                let is_end =
                    record.text_at(&["action"]).is_some_and(|it| it == AuditRecord::SESSION_ENDED);
                let session = store.session(record.session.as_str().into()).await?;
                let Some(session) = session.filter(|_| is_end) else { continue };
                record.user = session.user;
            }
            notices.decisions.post(|| record);
        }
        let Some(last) = notices.announced.lock().last_record else { return Ok(()) };
        let entries = store
            .trail(TrailQuery { after: Some(last), limit: PAGE, ..TrailQuery::default() })
            .await?
            .entries;
        let mut announced = notices.announced.lock();
        if announced.last_record == Some(last) {
            announced.last_record = Some(entries.last().map_or(last, |entry| entry.link.id));
            self.waiting.extend(entries.into_iter().map(|entry| entry.record));
        }
        Ok(())
    }
}

/// A listener may hear of a question twice, as it may when it begins to listen.
async fn approvals(Server { store, notices, .. }: &Server) -> Result<(), StoreError> {
    if !notices.approvals.has_listeners() {
        notices.announced.lock().questions.clear();
        return Ok(());
    }
    let filter = ApprovalFilter { pending: Some(true), ..ApprovalFilter::default() };
    let mut unlisted = notices.announced.lock().questions.clone();
    for record in store.approvals(filter, Page { after: None, limit: PAGE }).await?.records {
        if !unlisted.remove(&record.id)
            && notices.announced.lock().questions.insert(record.id.clone())
        {
            notices.approvals.post(|| record);
        }
    }
    for id in unlisted {
        let ended = store.approval(id.clone()).await?.filter(|record| record.outcome.is_some());
        if let Some(record) = ended.filter(|_| notices.announced.lock().questions.remove(&id)) {
            notices.approvals.post(|| record);
        }
    }
    Ok(())
}
