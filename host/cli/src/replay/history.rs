//! The sessions to replay and their records: from a server, the data folder, or exported files.

use std::collections::BTreeMap;
use std::time::Duration;

use checkrein_engine::AuditRecord;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde_json::Value;

use super::counted;
use super::exported::{self, Given};
use super::selection::{Selection, in_order};
use crate::client::{Client, ServerArgs};
use crate::exit::Fault;
use crate::policy::{Attached, POLICIES};
use crate::sessions::record::AUDIT;
use crate::sessions::{self, Session};
use crate::terminal::note;

/// More than a record can come after the end of its session.
const SLACK: Duration = Duration::from_secs(60);

pub struct History {
    /// Whole trees, with each parent before its children.
    pub sessions: Vec<Session>,
    pub is_in_folder: bool,
    source: Source,
}

enum Source {
    /// With the times between which the records lie.
    Trail(Box<Client>, Vec<(&'static str, String)>),
    Files(BTreeMap<i64, AuditRecord>),
}

/// A record with its id.
type Entry = (i64, AuditRecord);

impl History {
    pub async fn open(selection: &Selection, server: &ServerArgs) -> Result<Self, Fault> {
        if let Some(files) = selection.files() {
            let (sessions, records) = exported::read(files)?;
            let source = Source::Files(records);
            return Ok(Self { sessions: in_order(sessions), is_in_folder: false, source });
        }
        let client = sessions::source(server).await?;
        let sessions = in_order(selection.choose(&client).await?);
        let first = sessions.iter().map(|session| session.created_at).min();
        let first = first.ok_or_else(|| Fault::usage("there is no session to replay. Run an agent first, or give --server or --data-dir."))?;
        let ends: Option<Vec<_>> = sessions.iter().map(|session| session.ended_at).collect();
        let last = ends.and_then(|ends| ends.into_iter().max()?.checked_add(SLACK).ok());
        let place = server.named().map_or("the store", |_| client.address());
        note(&format!("Replaying {} from {place}.", counted(sessions.len() as u64, "session")));
        let mut span = vec![("since", first.to_string())];
        span.extend(last.map(|last| ("until", last.to_string())));
        Ok(Self {
            sessions,
            is_in_folder: server.named().is_none(),
            source: Source::Trail(client.into(), span),
        })
    }

    /// The server policies of the source, as far as it knows them.
    pub async fn policies(&self) -> Result<Vec<Attached>, Fault> {
        let Source::Trail(client, _) = &self.source else { return Ok(Vec::new()) };
        Ok(client.list(POLICIES, &[]).try_collect().await?)
    }

    /// The records in order, which may include other sessions', and the id of the last.
    pub async fn records(&self) -> Result<(BoxStream<'_, Result<Entry, Fault>>, i64), Fault> {
        let (client, span) = match &self.source {
            Source::Trail(client, span) => (client, span),
            Source::Files(records) => {
                let entries = records.iter().map(|(id, record)| Ok((*id, record.clone())));
                return Ok((
                    stream::iter(entries).boxed(),
                    records.keys().last().copied().unwrap_or(0),
                ));
            }
        };
        let mut query: Vec<_> = span.iter().map(|(key, value)| (*key, value.as_str())).collect();
        if let [only] = self.sessions.as_slice() {
            query.push(("session", &only.id));
        }
        let newest: Value = client.get(AUDIT, &[&query[..], &[("limit", "1")]].concat()).await?;
        let last = newest["data"][0]["id"].as_i64().unwrap_or(0);
        query.push(("order", "asc"));
        // A busy server goes on recording meanwhile.
        let records = client
            .list::<Given>(AUDIT, &query)
            .try_take_while(move |it| std::future::ready(Ok(it.id <= last)));
        Ok((records.map_ok(|Given { id, record }| (id, record)).map_err(Fault::from).boxed(), last))
    }
}
