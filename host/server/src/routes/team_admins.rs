//! How far a team's own admin can change its members.

use std::collections::HashSet;

use checkrein_config::TeamDefinition;
use checkrein_model::folded;
use checkrein_store::{Page, Role, SessionFilter};

use crate::Server;
use crate::rest::ApiError;
use crate::rules::Team;

/// Of these users, those whom only a server's admin can put in a team, since that lets its admins read and approve
/// their work: anyone who already works here, has more than a user's rights, or has been removed.
pub async fn established(server: &Server, users: &[String]) -> Result<HashSet<String>, ApiError> {
    let keys = server.all_keys().await?;
    let keys = keys.iter().filter(|key| matches!(key.role, Role::Admin | Role::Auditor));
    let mut found = HashSet::from_iter(keys.map(|key| folded(&key.user)));
    for name in users {
        let known = server.store.user(name.clone()).await?;
        let user = Some(known.as_ref().map_or(name.trim(), |it| &it.name).into());
        let (filter, one) =
            (SessionFilter { user, ..SessionFilter::default() }, Page { after: None, limit: 1 });
        if crate::accounts::is_reserved(name)
            || known.is_some_and(|it| it.removed.is_some())
            || !server.engine.rules().teams.of(name).teams.is_empty()
            || !server.store.sessions(filter, one).await?.is_empty()
        {
            found.insert(folded(name));
        }
    }
    Ok(found)
}

/// A team's admin changes only its members, and only so far as that touches no other team and no admin's rule.
pub fn check_change(
    server: &Server,
    team: &Team,
    new: &TeamDefinition,
    established: &HashSet<String>,
) -> Result<(), ApiError> {
    let old = team.definition.clone().unwrap_or_default();
    if (TeamDefinition { members: old.members.clone(), ..new.clone() }) != old {
        return Err(ApiError::forbidden(
            "only an admin of the server can change more than `members`. Ask one.",
        ));
    }
    let [before, after] =
        [&old, new].map(|it| HashSet::<_>::from_iter(it.members.iter().map(|name| folded(name))));
    let rules = server.engine.rules();
    let is_outsider = |user: &String| {
        established.contains(user) && !rules.teams.of(user).teams.contains(&team.name)
    };
    // A server's policy can depend on the team too, as a pool for each team does.
    let has_admins_rules = old.models.is_some()
        || team.records.iter().any(|record| record.locked)
        || rules.server.iter().next().is_some();
    let remedy = if after.difference(&before).any(is_outsider) {
        "only an admin of the server can add someone who already works here, or who has been removed. Ask one."
    } else if has_admins_rules && !before.is_subset(&after) {
        "an admin of the server has set rules that can depend on this team, so only one can take a member out. Ask one."
    } else {
        return Ok(());
    };
    Err(ApiError::forbidden(remedy).at("members"))
}
