//! Sessions and their audit trail, read alike from a server and straight from a store.

use std::sync::Arc;

use anyhow::anyhow;
use checkrein_config::CommandError;
use checkrein_config::folders::local_user;
use checkrein_engine::{Report, always_approvals, revoke_always_approval};
use checkrein_store::{
    ApprovalAnswer, ApprovalFilter, ApprovalStatus, AuditRecord, Link, Page, SessionFilter, Store,
    TrailQuery,
};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use crate::report::{self, REPORT, ReportQuery};
use crate::{
    ALWAYS, AUDIT, AlwaysApproval, AuditFilter, ChainReport, ChainedRecord, Client, POLICIES,
    Pages, Policy, SESSIONS, Session, ShadowQuery, complete_id, moment,
};

const PAGE: u32 = 200;

/// The name under which a change is recorded when it is made straight in a store.
const ADMIN: &str = "admin";

/// What has been recorded. Each stream fetches a page when the one before is used up.
#[async_trait::async_trait]
pub trait Records: Send + Sync {
    /// The caller's approvals that last for good.
    async fn always_approvals(&self) -> Result<Vec<AlwaysApproval>, CommandError>;

    /// Takes one of those back.
    async fn revoke_always(&self, id: &str) -> Result<AlwaysApproval, CommandError>;

    /// Every session, newest first.
    fn sessions(&self) -> BoxStream<'_, Result<Session, CommandError>>;
    async fn session(&self, id: &str) -> Result<Session, CommandError>;
    /// Ends a session and its descendants, and withdraws their questions.
    async fn end_session(&self, id: &str) -> Result<Session, CommandError>;
    fn audit(&self, filter: AuditFilter) -> BoxStream<'_, Result<ChainedRecord, CommandError>>;
    /// The server level. A store has only the policies that were added over REST.
    async fn policies(&self) -> Result<Vec<Policy>, CommandError>;
    async fn shadow_report(&self, query: ShadowQuery) -> Result<Report, CommandError>;

    async fn report(&self, query: ReportQuery) -> Result<report::Report, CommandError>;
    /// Recomputes the audit trail's hashes. The chain must pass through `expected`.
    async fn verify(&self, expected: Option<Link>) -> Result<ChainReport, CommandError>;

    /// The id of the one session that begins with `start`.
    async fn session_id(&self, start: &str) -> Result<String, CommandError> {
        complete_id("session", self.sessions().map_ok(|session| session.id), start).await
    }
}

#[async_trait::async_trait]
impl Records for Client {
    async fn always_approvals(&self) -> Result<Vec<AlwaysApproval>, CommandError> {
        Ok(self.list(ALWAYS, &[]).try_collect().await?)
    }

    async fn revoke_always(&self, id: &str) -> Result<AlwaysApproval, CommandError> {
        Ok(self.delete(&format!("{ALWAYS}/{id}")).await?)
    }

    fn sessions(&self) -> BoxStream<'_, Result<Session, CommandError>> {
        self.list(SESSIONS, &[]).err_into().boxed()
    }

    async fn session(&self, id: &str) -> Result<Session, CommandError> {
        Ok(self.get(&format!("{SESSIONS}/{id}"), &[]).await?)
    }

    async fn end_session(&self, id: &str) -> Result<Session, CommandError> {
        Ok(self.delete(&format!("{SESSIONS}/{id}")).await?)
    }

    fn audit(&self, filter: AuditFilter) -> BoxStream<'_, Result<ChainedRecord, CommandError>> {
        self.list(AUDIT, &borrowed(&pairs(&filter))).err_into().boxed()
    }

    async fn policies(&self) -> Result<Vec<Policy>, CommandError> {
        Ok(self.list(POLICIES, &[]).try_collect().await?)
    }

    async fn shadow_report(&self, query: ShadowQuery) -> Result<Report, CommandError> {
        Ok(self.get("/v1/shadow-report", &borrowed(&pairs(&query))).await?)
    }

    async fn report(&self, query: ReportQuery) -> Result<report::Report, CommandError> {
        Ok(self.get(REPORT, &borrowed(&pairs(&query))).await?)
    }

    async fn verify(&self, expected: Option<Link>) -> Result<ChainReport, CommandError> {
        let query = Vec::from_iter(expected.map(|link| ("expect".to_owned(), link.to_string())));
        // A long trail takes longer than other calls may.
        Ok(self
            .json(self.request(Method::GET, &format!("{AUDIT}/verify"), &borrowed(&query)))
            .await?)
    }
}

fn pairs(query: &impl Serialize) -> Vec<(String, String)> {
    let text = serde_urlencoded::to_string(query).expect("a query has only plain values");
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

fn borrowed(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
    pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

/// A store, whose admin is whoever can open it. A server may be running on it meanwhile.
pub struct StoredRecords(pub Arc<dyn Store>);

#[async_trait::async_trait]
impl Records for StoredRecords {
    async fn always_approvals(&self) -> Result<Vec<AlwaysApproval>, CommandError> {
        Ok(always_approvals(&*self.0, &local_user()).await?.into_iter().map(Into::into).collect())
    }

    async fn revoke_always(&self, id: &str) -> Result<AlwaysApproval, CommandError> {
        let revoked = revoke_always_approval(&*self.0, &local_user(), id, &local_user()).await?;
        Ok(revoked.ok_or_else(|| anyhow!("there is no such approval. Check its id."))?.into())
    }

    fn sessions(&self) -> BoxStream<'_, Result<Session, CommandError>> {
        let pages = stream::try_unfold(None, move |after| async move {
            let page =
                self.0.sessions(SessionFilter::default(), Page { after, limit: PAGE }).await?;
            let last = page.last().map(|last| last.id.to_string());
            Ok::<_, checkrein_store::StoreError>(
                last.map(|last| (stream::iter(page).map(Ok), Some(last))),
            )
        });
        pages.try_flatten().and_then(|record| Session::load(&*self.0, record)).err_into().boxed()
    }

    async fn session(&self, id: &str) -> Result<Session, CommandError> {
        let record = self.0.session(id.into()).await?;
        let record = record.ok_or_else(|| anyhow!("there is no such session. Check its id."))?;
        Ok(Session::load(&*self.0, record).await?)
    }

    async fn end_session(&self, id: &str) -> Result<Session, CommandError> {
        self.session(id).await?;
        let change =
            AuditRecord::change(ADMIN, Some(&id.into()), AuditRecord::SESSION_ENDED, json!({}));
        for ended in self.0.end_session(id.into(), change).await? {
            let pending = ApprovalFilter {
                session: Some(ended),
                pending: Some(true),
                ..ApprovalFilter::default()
            };
            let first = || self.0.approvals(pending.clone(), Page { after: None, limit: 1 });
            while let Some(question) = first().await?.records.pop() {
                let (status, at) = (ApprovalStatus::Withdrawn, self.0.clock().now());
                let answer = ApprovalAnswer::by_nobody(status, at);
                self.0.answer_approval(question.id, answer, None).await?;
            }
        }
        self.session(id).await
    }

    fn audit(&self, filter: AuditFilter) -> BoxStream<'_, Result<ChainedRecord, CommandError>> {
        let query = match filter.query() {
            Ok(query) => TrailQuery { limit: PAGE, ..query },
            Err(refusal) => return stream::iter([Err(bad_option(refusal))]).boxed(),
        };
        let pages = stream::try_unfold(Pages::new(&*self.0, query), |mut pages| async move {
            Ok::<_, CommandError>(
                pages.next().await?.map(|entries| (stream::iter(entries).map(Ok), pages)),
            )
        });
        pages.try_flatten().map_ok(ChainedRecord::from).boxed()
    }

    async fn policies(&self) -> Result<Vec<Policy>, CommandError> {
        let records = self.0.policies(None).await?;
        Ok(records.iter().enumerate().map(|(at, record)| Policy::added(record, at)).collect())
    }

    async fn shadow_report(&self, query: ShadowQuery) -> Result<Report, CommandError> {
        let since = moment("since", query.since.clone()).map_err(bad_option)?;
        Ok(query.report(&*self.0, since).await?)
    }

    async fn report(&self, query: ReportQuery) -> Result<report::Report, CommandError> {
        Ok(query.plan(self.0.clock().now()).map_err(bad_option)?.report(&*self.0, None).await?)
    }

    async fn verify(&self, expected: Option<Link>) -> Result<ChainReport, CommandError> {
        Ok(self.0.verify_trail(expected).await?.into())
    }
}

fn bad_option((name, remedy): (&str, String)) -> CommandError {
    CommandError::usage(format!("--{name}: {remedy}"))
}
