//! The `teams` block.

use checkrein_model::{check_team_name, folded};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{DEFAULTS, Mistakes, Place, PolicyEntries};

/// The name of the policy that a team's `models` is short for.
pub const MODELS_POLICY: &str = "team.models";

/// One entry of `teams`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TeamSettings {
    /// Its users.
    members: Vec<String>,
    /// The users who manage it. They are members too.
    admins: Vec<String>,
    /// The groups of the identity provider whose users are members.
    groups: Vec<String>,
    /// The groups whose users manage it.
    admin_groups: Vec<String>,
    /// The only models that its members may use. `*` stands for any characters. It is short for a policy named
    /// `team.models`, of `models.allow_only`.
    #[schemars(with = "Vec<String>", length(min = 1))]
    models: Option<Vec<String>>,
    /// Its level of policies, in order.
    pub policies: PolicyEntries,
}

/// A team, apart from its policies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TeamDefinition {
    /// The users who are named as members.
    pub members: Vec<String>,
    /// The users who manage it. They are members too.
    pub admins: Vec<String>,
    /// The groups of the identity provider whose users are members.
    pub groups: Vec<String>,
    /// The groups whose users manage it.
    pub admin_groups: Vec<String>,
    /// The only models that its members may use.
    pub models: Option<Vec<String>>,
}

impl TeamDefinition {
    /// The entry that `models` is short for.
    pub fn models_entry(&self) -> Option<Value> {
        self.models.as_ref().map(|models| DEFAULTS.team_models.with(json!(models)))
    }
}

impl TeamSettings {
    /// All but its policies.
    pub fn definition(&self) -> TeamDefinition {
        let Self { members, admins, groups, admin_groups, models, .. } = self.clone();
        TeamDefinition { members, admins, groups, admin_groups, models }
    }
}

pub(crate) fn finish_reading(
    teams: &mut IndexMap<String, TeamSettings>,
    block: &Place,
    mistakes: &mut Mistakes,
) {
    let mut names = std::collections::HashSet::new();
    for (name, team) in teams {
        let place = block.under(&[name]);
        mistakes.extend(check_team_name(name).err().map(|remedy| place.mistake(remedy)));
        if !names.insert(folded(name)) {
            mistakes
                .push(place.mistake("another team's name differs only in letter case. Keep one."));
        }
        for (key, names) in [("members", &team.members), ("admins", &team.admins)] {
            if names.iter().any(|name| name.trim().is_empty() || name.contains(',')) {
                let remedy = "a name is empty or holds a comma. Give one name in each entry.";
                mistakes.push(place.under(&[key]).mistake(remedy));
            }
        }
        team.policies.set_places(&place.under(&["policies"]));
        if let Some(entry) = team.definition().models_entry() {
            team.policies.imply(MODELS_POLICY, Some((entry, place.under(&["models"]))));
        }
    }
}
