//! Which sessions to replay, and in what order.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use checkrein_api::{Records, Session, moment};
use checkrein_config::CommandError;
use futures_util::TryStreamExt;

/// Which sessions to replay. With nothing set, it is the latest 50.
pub struct Selection {
    /// Sessions by the start of their ids, or else files from `sessions export`.
    pub named: Vec<String>,
    /// How many of the latest sessions to take.
    pub last: Option<usize>,
    /// Only sessions that began from this time or day on.
    pub since: Option<String>,
}

impl Selection {
    /// The files that are named, unless every word is a session's id.
    pub fn files(&self) -> Option<&[String]> {
        let is_id = |word: &String| {
            word.bytes().all(|byte| byte.is_ascii_hexdigit()) && !Path::new(word).is_file()
        };
        (!self.named.iter().all(is_id)).then_some(&self.named)
    }

    /// The chosen sessions, each with its whole tree, since a tree shares state and budgets.
    pub(super) async fn choose(&self, records: &dyn Records) -> Result<Vec<Session>, CommandError> {
        let since = moment("since", self.since.clone())
            .map_err(|(_, why)| CommandError::usage(format!("--since: {why}")))?;
        let mut all: Vec<Session> = records.sessions().try_collect().await?;
        let parents = Parents::of(&all);
        let root = |id: &String| parents.lineage(id).last().cloned();

        let mut roots = HashSet::new();
        for start in &self.named {
            let id = records.session_id(start).await?;
            if all.iter().all(|session| session.id != id) {
                return Err(CommandError::usage(format!(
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

/// Sessions that began in the same millisecond cannot be ordered by time, so they are sorted by depth,
/// which puts each parent before its children.
pub fn in_order(mut sessions: Vec<Session>) -> Vec<Session> {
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
