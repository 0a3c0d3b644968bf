//! How much a caller may read, and whose names they give.

use checkrein_config::Approvers;
use checkrein_model::folded;
use checkrein_store::{Role, StoreError, Viewer};

use crate::Server;
use crate::accounts::Caller;
use crate::rest::ApiError;

impl Server {
    /// None if the caller reads everything. It is as other replicas have last changed the teams.
    pub(crate) async fn viewer(&self, caller: &Caller) -> Result<Option<Viewer>, StoreError> {
        if caller.role == Role::User {
            self.catch_up().await?;
        }
        Ok(self.known_viewer(caller))
    }

    /// The same, as this process last knew the teams. An agent's key has none of its user's standing in them.
    pub(crate) fn known_viewer(&self, caller: &Caller) -> Option<Viewer> {
        if caller.role != Role::User {
            return (!caller.reads_all()).then(|| Viewer::of(&caller.user));
        }
        let rules = self.engine.rules();
        let it = rules.teams.of(&caller.user);
        let tags = Approvers::naming(&caller.user, &it.teams, &it.leads).tags();
        Some(Viewer { user: caller.user.clone(), leads: it.leads.clone(), tags })
    }

    /// A user's name as the store spells it.
    pub(crate) async fn spelling(&self, caller: &Caller, name: &str) -> Result<String, StoreError> {
        if folded(name) == folded(&caller.user) {
            return Ok(caller.user.clone());
        }
        Ok(self.store.user(name.into()).await?.map_or_else(|| name.trim().into(), |user| user.name))
    }

    /// The user's team that a caller names in `field`, as it is spelt.
    pub(crate) async fn team_of(
        &self,
        user: &str,
        field: &str,
        name: &str,
    ) -> Result<String, ApiError> {
        self.catch_up().await?;
        let rules = self.engine.rules();
        let teams = &rules.teams.of(user).teams;
        teams.iter().find(|own| folded(own) == folded(name)).cloned().ok_or_else(|| {
            let remedy = match teams.is_empty() {
                true => "Leave it out.".into(),
                false => format!("Name one of: {}.", teams.join(", ")),
            };
            ApiError::invalid(field, format!("the user is in no such team. {remedy}"))
        })
    }
}
