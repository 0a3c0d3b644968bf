//! The sessions to replay and their records: from a server, the data folder, or exported files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use checkrein_api::{AuditFilter, Policy, Records, Session};
use checkrein_config::CommandError;
use checkrein_engine::{AuditRecord, Candidate, Replay, Report, SessionSpec};
use checkrein_store::SqlStore;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use super::exported;
use super::selection::{Selection, in_order};

/// No record comes later than this after the end of its session.
const END_MARGIN: Duration = Duration::from_secs(60);

/// Recorded sessions.
pub struct History {
    /// Whole trees, with each parent before its children.
    pub sessions: Vec<Session>,
    source: Source,
}

enum Source {
    /// With the filter that selects their records.
    Trail(Box<dyn Records>, Box<AuditFilter>),
    Files(BTreeMap<i64, AuditRecord>),
}

/// A record with its id.
type Entry = (i64, AuditRecord);

impl History {
    /// The sessions in files from `sessions export`.
    pub fn exported(files: &[String]) -> Result<Self, CommandError> {
        let (sessions, records) = exported::read(files)?;
        Ok(Self { sessions: in_order(sessions), source: Source::Files(records) })
    }

    /// The chosen sessions of a server or a store.
    pub async fn recorded(
        records: Box<dyn Records>,
        selection: &Selection,
    ) -> Result<Self, CommandError> {
        let sessions = in_order(selection.choose(&*records).await?);
        let first = sessions.iter().map(|session| session.created_at).min();
        let first = first.ok_or_else(|| CommandError::usage("there is no session to replay. Run an agent first, or give --server or --data-dir."))?;
        let ends: Option<Vec<_>> = sessions.iter().map(|session| session.ended_at).collect();
        let last = ends.and_then(|ends| ends.into_iter().max()?.checked_add(END_MARGIN).ok());
        let filter = AuditFilter {
            session: (sessions.len() == 1).then(|| sessions[0].id.clone()),
            since: Some(first.to_string()),
            until: last.map(|last| last.to_string()),
            ..AuditFilter::default()
        };
        Ok(Self { sessions, source: Source::Trail(records, filter.into()) })
    }

    /// The server policies of the source, as far as it knows them.
    pub(super) async fn policies(&self) -> Result<Vec<Policy>, CommandError> {
        let Source::Trail(records, _) = &self.source else { return Ok(Vec::new()) };
        records.policies().await
    }

    /// Decides every record again. `progress` gets how far it has come, and how far there is to go in all.
    pub async fn replay(
        &self,
        candidate: Candidate,
        examples: usize,
        progress: impl Fn(u64, u64),
    ) -> Result<Report, CommandError> {
        let mut replay = self.open(candidate, examples).await?;
        let ((mut records, last), mut first) = (self.records().await?, None);
        while let Some((id, record)) = records.try_next().await? {
            let first = *first.get_or_insert(id);
            progress(id.abs_diff(first), last.abs_diff(first));
            replay.take(&record).await?;
        }
        Ok(replay.finish())
    }

    /// A replay that has the sessions, and no record yet.
    pub(super) async fn open(
        &self,
        candidate: Candidate,
        examples: usize,
    ) -> Result<Replay, CommandError> {
        let mut replay = Replay::new(candidate, Arc::new(SqlStore::scratch()?), examples);
        for Session { id, parent, user, team, agent, workspace, .. } in &self.sessions {
            let spec = SessionSpec {
                user: user.clone(),
                team: team.clone(),
                agent: agent.clone(),
                workspace: workspace.clone(),
                ..SessionSpec::default()
            };
            replay.open(id, parent.as_deref(), spec).await?;
        }
        Ok(replay)
    }

    /// The records in order, which may include other sessions', and the id of the last.
    pub(super) async fn records(
        &self,
    ) -> Result<(BoxStream<'_, Result<Entry, CommandError>>, i64), CommandError> {
        let (trail, filter) = match &self.source {
            Source::Trail(trail, filter) => (trail, AuditFilter::clone(filter)),
            Source::Files(records) => {
                let entries = records.iter().map(|(id, record)| Ok((*id, record.clone())));
                return Ok((
                    stream::iter(entries).boxed(),
                    records.keys().last().copied().unwrap_or(0),
                ));
            }
        };
        // A busy server goes on recording meanwhile, so the last record is fixed first.
        let last = trail.audit(filter.clone()).try_next().await?.map_or(0, |newest| newest.id);
        let records = trail.audit(AuditFilter { order: Some("asc".into()), ..filter });
        let records = records.try_take_while(move |it| std::future::ready(Ok(it.id <= last)));
        Ok((records.map_ok(|it| (it.id, it.record.into())).boxed(), last))
    }
}
