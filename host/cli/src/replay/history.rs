//! The sessions to replay and their records: from a server, the data folder, or exported files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use checkrein_engine::AuditRecord;
use checkrein_model::{Mistake, Mistakes};
use checkrein_server::moment;
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::Value;

use super::counted;
use crate::client::{Client, ServerArgs};
use crate::exit::Fault;
use crate::policy::{Attached, POLICIES};
use crate::sessions::{self, Session};
use crate::terminal::note;

const AUDIT: &str = "/v1/audit";

/// More than a record can come after the end of its session.
const SLACK: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Selection {
    /// Sessions by id, or files from `sessions export` [default: the latest sessions]
    #[arg(value_name = "SESSION | FILE")]
    named: Vec<String>,

    /// How many of the latest sessions to take [default: 50, or all with --since]
    #[arg(long, value_name = "N", conflicts_with = "named")]
    last: Option<usize>,

    /// Only sessions that began from this time or day on
    #[arg(long, value_name = "TIME", conflicts_with = "named")]
    since: Option<String>,
}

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

/// An audit record as a server gives it.
#[derive(Deserialize)]
struct Given {
    id: i64,
    #[serde(flatten)]
    record: AuditRecord,
}

/// A line of `sessions export`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Exported {
    Session(Box<Session>),
    Record(Box<Given>),
}

impl History {
    pub async fn open(selection: &Selection, server: &ServerArgs) -> Result<Self, Fault> {
        let is_id = |word: &String| {
            word.bytes().all(|byte| byte.is_ascii_hexdigit()) && !Path::new(word).is_file()
        };
        if !selection.named.iter().all(is_id) {
            return Self::exported(&selection.named);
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

    fn exported(files: &[String]) -> Result<Self, Fault> {
        let (mut sessions, mut records) = (HashMap::new(), BTreeMap::new());
        for file in files {
            let mistake =
                |line, message| Mistakes::from(Mistake { file: file.into(), line, message });
            let unreadable = |error| {
                mistake(
                    None,
                    format!(
                        "the file cannot be read: {error}. Give sessions' ids, or else files from `checkrein sessions export`."
                    ),
                )
            };
            let text = DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(File::open(file).map_err(unreadable)?);
            for (number, line) in (1..).zip(BufReader::new(text).lines()) {
                let line = line.map_err(unreadable)?;
                match serde_json::from_str(&line) {
                    Ok(Exported::Session(session)) => _ = sessions.insert(session.id.clone(), *session),
                    Ok(Exported::Record(record)) => {
                        let Given { id, record } = *record;
                        if !sessions.contains_key(&record.session) {
                            return Err(mistake(Some(number), "this record's session is not on an earlier line. Export the session again.".into()).into());
                        }
                        if records.insert(id, record.clone()).is_some_and(|earlier| earlier != record) {
                            return Err(mistake(Some(number), "another record has this id. Replay exports of one store at a time.".into()).into());
                        }
                    }
                    Err(_) if line.trim().is_empty() => {}
                    Err(error) => return Err(mistake(Some(number), format!("this is not a line of `checkrein sessions export`: {error}. Export the session again.")).into()),
                }
            }
        }
        Ok(Self {
            sessions: in_order(sessions.into_values().collect()),
            is_in_folder: false,
            source: Source::Files(records),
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

impl Selection {
    /// The chosen sessions, each with its whole tree, since a tree shares state and budgets.
    async fn choose(&self, client: &Client) -> Result<Vec<Session>, Fault> {
        let since = moment("since", self.since.clone())
            .map_err(|(_, why)| Fault::usage(format!("--since: {why}")))?;
        let mut all: Vec<Session> = client.list(sessions::PATH, &[]).try_collect().await?;
        let parents = Parents::of(&all);
        let root = |id: &String| parents.lineage(id).last().cloned();

        let mut roots = HashSet::new();
        for start in &self.named {
            let id = client.complete_id("session", sessions::PATH, &[], start).await?;
            if all.iter().all(|session| session.id != id) {
                return Err(Fault::usage(format!(
                    "there is no session {id}. `checkrein sessions` lists them."
                )));
            }
            roots.extend(root(&id));
        }
        if self.named.is_empty() {
            let latest = all.iter().filter(|it| {
                it.parent.is_none() && since.is_none_or(|since| it.created_at >= since)
            });
            let most = self.last.unwrap_or(if since.is_some() { usize::MAX } else { 50 });
            roots.extend(latest.take(most).map(|session| session.id.clone()));
        }
        all.retain(|session| root(&session.id).is_some_and(|root| roots.contains(&root)));
        Ok(all)
    }
}

/// Sessions that began in the same millisecond cannot be ordered by time, so it goes by depth.
fn in_order(mut sessions: Vec<Session>) -> Vec<Session> {
    let parents = Parents::of(&sessions);
    sessions.sort_by_cached_key(|session| parents.lineage(&session.id).count());
    sessions
}

struct Parents(HashMap<String, String>);

impl Parents {
    fn of(sessions: &[Session]) -> Self {
        Self(sessions.iter().filter_map(|it| Some((it.id.clone(), it.parent.clone()?))).collect())
    }

    /// A session and its ancestors. It ends even if an edited file has them in a ring.
    fn lineage<'a>(&'a self, id: &'a String) -> impl Iterator<Item = &'a String> {
        std::iter::successors(Some(id), |id| self.0.get(*id)).take(self.0.len() + 1)
    }
}
