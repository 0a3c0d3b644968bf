//! The names under which spend is kept.

use std::ops::Deref;

use checkrein_model::{Digest, Json, SessionId, prefix};
use serde_json::json;

const USERS: &str = "user:";
const TEAMS: &str = "team:";
const LINES: &str = "model:";
const COVERED_LINES: &str = "covered-model:";

/// One account of the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccountKey(pub(crate) String);

impl AccountKey {
    /// One session alone.
    pub fn session(id: &SessionId) -> Self {
        Self(["session:", id.as_str()].concat())
    }

    /// A session and its descendants.
    pub fn subtree(id: &SessionId) -> Self {
        Self(["subtree:", id.as_str()].concat())
    }

    /// The part of [`Self::subtree`] that subscriptions cover.
    pub fn covered(id: &SessionId) -> Self {
        Self(["covered:", id.as_str()].concat())
    }

    /// All of a user's sessions.
    pub fn user(user: &str) -> Self {
        Self([USERS, user].concat())
    }

    /// All the sessions that are billed to a team.
    pub fn team(team: &str) -> Self {
        Self([TEAMS, team].concat())
    }

    /// One line of a report.
    pub fn line(line: &SpendLine) -> Self {
        Self(format!("{LINES}{}", line.key()))
    }

    /// The part of that line that subscriptions cover.
    pub fn covered_line(line: &SpendLine) -> Self {
        Self(format!("{COVERED_LINES}{}", line.key()))
    }

    /// How the keys of [`Self::user`], [`Self::line`] and [`Self::covered_line`] begin, for one user or for all.
    pub fn report_prefixes(only: Option<&str>) -> [String; 3] {
        let user = only.map(|user| format!("[{},", json!(user))).unwrap_or_default();
        [
            format!("{USERS}{}", only.unwrap_or_default()),
            format!("{LINES}{user}"),
            format!("{COVERED_LINES}{user}"),
        ]
    }

    /// What a key of one of those three kinds is for. A user's has nothing but the user.
    pub fn spend_line(&self) -> Option<SpendLine> {
        if let Some(user) = self.0.strip_prefix(USERS) {
            return Some(SpendLine { user: user.into(), ..SpendLine::default() });
        }
        let parts = self.0.strip_prefix(LINES).or_else(|| self.0.strip_prefix(COVERED_LINES))?;
        // The released format's lines end after the model.
        let mut parts = serde_json::from_str::<Vec<Option<String>>>(parts).ok()?.into_iter();
        let [user, model, team, agent, project] = std::array::from_fn(|_| parts.next().flatten());
        Some(SpendLine { user: user?, model, team, agent, project })
    }
}

/// What spend, denials and approvals are counted by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SpendLine {
    /// Whose session it was.
    pub user: String,
    /// The model. Spend has it as `PROVIDER/MODEL`, and the rest without the provider.
    pub model: Option<String>,
    /// The team that was billed.
    pub team: Option<String>,
    /// The agent's name.
    pub agent: Option<String>,
    /// The folder that the agent worked in.
    pub project: Option<String>,
}

impl SpendLine {
    /// The same, with the names that a client chooses cut to what an index can hold.
    pub fn shortened(self) -> Self {
        let [model, agent] = [self.model, self.agent].map(|name| name.map(|it| within(it, 300)));
        Self { model, agent, project: self.project.map(|it| within(it, 600)), ..self }
    }

    fn key(&self) -> Json {
        Json::of(&(&self.user, &self.model, &self.team, &self.agent, &self.project))
    }
}

/// A name that takes at most `bytes` as JSON. One that is cut ends with a digest, and so stays apart from others.
fn within(name: String, bytes: usize) -> String {
    if name.len() * 6 <= bytes || json!(name).to_string().len() <= bytes {
        return name;
    }
    format!("{}…{}", prefix(&name, bytes / 7), &Digest::of(&name).hex()[..16])
}

impl Deref for AccountKey {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
impl From<&str> for AccountKey {
    fn from(key: &str) -> Self {
        Self(key.into())
    }
}
