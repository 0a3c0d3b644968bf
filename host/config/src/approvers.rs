//! Who may answer a policy's questions.

use checkrein_model::folded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Those who may accept a policy's questions, besides the server's admins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approvers {
    /// These users.
    #[schemars(length(max = 1000), inner(length(min = 1)))]
    pub users: Vec<String>,
    /// The members of these teams.
    #[schemars(length(max = 1000), inner(length(min = 1)))]
    pub teams: Vec<String>,
    /// The admins of these teams.
    #[schemars(length(max = 1000), inner(length(min = 1)))]
    pub team_admins: Vec<String>,
}

impl Approvers {
    /// One word for each name, which is the same for each spelling of it. Someone is an approver if they
    /// [are known by](Self::naming) one of them.
    pub fn tags(&self) -> Vec<String> {
        let kinds = [("user", &self.users), ("team", &self.teams), ("admins", &self.team_admins)];
        let tag = |kind: &str, name: &str| format!("<{kind} {}>", serde_json::json!(folded(name)));
        kinds.iter().flat_map(|(kind, names)| names.iter().map(|name| tag(kind, name))).collect()
    }

    /// Every way to name a user who is in `teams`, and an admin of those in `leads`.
    pub fn naming(user: &str, teams: &[String], leads: &[String]) -> Self {
        Self { users: vec![user.into()], teams: teams.into(), team_admins: leads.into() }
    }
}

/// Who may accept a question. By default that is its session's user, an admin of their team, or an admin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct AnswerRule {
    /// If present, they take the place of the user and of the team's admins.
    pub approvers: Option<Approvers>,
    /// Whether the session's user may not, whoever they are.
    pub forbids_own: bool,
}

impl AnswerRule {
    /// Whether the session's user may accept, whoever they are.
    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }

    /// Whom a question waits for, if that is not as usual.
    pub fn in_words(&self) -> Option<String> {
        let mut names = Vec::new();
        match &self.approvers {
            None if !self.forbids_own => return None,
            None => names.push("an admin of the team".to_owned()),
            Some(Approvers { users, teams, team_admins }) => {
                names.extend(users.iter().cloned());
                names.extend(teams.iter().map(|team| format!("a member of {team}")));
                names.extend(team_admins.iter().map(|team| format!("an admin of {team}")));
            }
        }
        let named = names.join(", ");
        let or = if names.is_empty() { "" } else { " or " };
        let own = if self.forbids_own { ", other than the session's user" } else { "" };
        Some(format!("{named}{or}an admin of the server{own}"))
    }
}
