//! Who is in which team, and each team's level of policies.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use checkrein_model::folded;

use crate::Policies;

/// Every team.
#[derive(Default)]
pub struct Teams {
    /// Each team's policies, by its name.
    pub levels: BTreeMap<String, Policies>,
    /// By the user's folded name.
    members: HashMap<String, Membership>,
}

/// One user's teams, in the order in which they joined [`Teams`].
#[derive(Clone, Default)]
pub struct Membership {
    /// All of them.
    pub teams: Vec<String>,
    /// Those that they manage.
    pub leads: Vec<String>,
}

impl Membership {
    /// The team that a session is billed to: the one that it was opened for, or the first if the user has left that.
    pub fn billed(&self, opened_for: Option<&str>) -> Option<Arc<str>> {
        let own = self.teams.iter().find(|team| Some(team.as_str()) == opened_for);
        own.or(self.teams.first()).map(|team| team.as_str().into())
    }
}

impl Teams {
    /// Makes a user a member of a team, and perhaps its admin.
    pub fn join(&mut self, user: &str, team: &str, is_admin: bool) {
        let Membership { teams, leads } = self.members.entry(folded(user)).or_default();
        for names in [Some(teams), is_admin.then_some(leads)].into_iter().flatten() {
            if names.iter().all(|name| name != team) {
                names.push(team.into());
            }
        }
    }

    /// A user's teams, however their name is spelt.
    pub fn of(&self, user: &str) -> &Membership {
        static NONE: LazyLock<Membership> = LazyLock::new(Membership::default);
        self.members.get(&folded(user)).unwrap_or(&NONE)
    }

    /// The same members, whose teams have no policies.
    pub fn without_policies(&self) -> Self {
        Self { levels: BTreeMap::new(), members: self.members.clone() }
    }

    /// Everyone who is in a team, by folded name.
    pub fn members(&self) -> impl Iterator<Item = (&String, &Membership)> {
        self.members.iter()
    }
}
