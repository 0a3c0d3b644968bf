//! How much of the store someone may read who may not read all of it.

/// A user, who reads their own sessions and those of the teams that they manage.
#[derive(Clone, Debug, Default)]
pub struct Viewer {
    /// Their name.
    pub user: String,
    /// The teams that they are an admin of.
    pub leads: Vec<String>,
    /// The tags by which a question can name them as an approver, and so let them read it.
    pub tags: Vec<String>,
}

impl Viewer {
    /// One who reads only their own.
    pub fn of(user: &str) -> Self {
        Self { user: user.into(), ..Self::default() }
    }

    /// Whether they manage this team.
    pub fn manages(&self, team: Option<&str>) -> bool {
        self.leads.iter().any(|led| Some(led.as_str()) == team)
    }

    /// Whether they read what is this user's and was billed to this team.
    pub fn sees(&self, user: &str, team: Option<&str>) -> bool {
        self.user == user || self.manages(team)
    }
}
