//! Who is in which team during a replay.

use std::collections::{BTreeMap, HashMap};

use checkrein_api::Session;
use checkrein_config::TeamSettings;
use checkrein_engine::Teams;
use checkrein_model::folded;

/// A session records only the team that it is billed to, so its user's other teams come from their other sessions
/// and from the configuration. A user with no recorded team stays in none, as in a local run.
pub fn memberships(sessions: &[Session], configured: &BTreeMap<String, TeamSettings>) -> Teams {
    // By folded user and then by folded team, which is the order in which a server lists a user's teams.
    let mut by_user = HashMap::<String, BTreeMap<String, &str>>::new();
    for session in sessions {
        if let Some(team) = session.team.as_deref() {
            by_user.entry(folded(&session.user)).or_default().insert(folded(team), team);
        }
    }
    for (team, settings) in configured {
        let definition = settings.definition();
        for user in definition.members.iter().chain(&definition.admins) {
            if let Some(own) = by_user.get_mut(&folded(user)) {
                own.entry(folded(team)).or_insert(team.as_str());
            }
        }
    }
    let mut teams = Teams::default();
    for (user, own) in &by_user {
        own.values().for_each(|team| teams.join(user, team, false));
    }
    teams
}
