//! Teams.

use checkrein_config::TeamDefinition;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::PolicySource;

pub const TEAMS: &str = "/v1/teams";
/// Names the team that a new session is billed to.
pub const TEAM_HEADER: &str = "x-checkrein-team";

/// A team.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Team {
    pub name: String,
    #[serde(flatten)]
    pub definition: TeamDefinition,
    /// Everyone whom it binds, in lower case: those named, and those who were in its groups at their last sign-in.
    pub all_members: Vec<String>,
    /// What to send as `If-Match` with a change.
    pub version: String,
    /// Whether the caller may change its policies.
    pub can_manage: bool,
    /// `config` or `api`. Only its file can change the members of a team of the first kind.
    #[schemars(with = "String")]
    pub source: PolicySource,
}

/// The keys of a team to set. Each replaces the old list whole.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamKeys {
    /// A new team's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its users.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<String>>,
    /// The users who manage it. They are members too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admins: Option<Vec<String>>,
    /// The groups of the identity provider whose users are members.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<String>>,
    /// The groups whose users manage it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admin_groups: Option<Vec<String>>,
    /// The only models that its members may use, where `*` stands for any characters. Null allows all.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<String>>", length(min = 1))]
    pub models: Option<Option<Vec<String>>>,
}

/// Tells a null from a key that is left out.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}
