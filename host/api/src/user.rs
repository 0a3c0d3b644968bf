//! Users.

use checkrein_model::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const USERS: &str = "/v1/users";

/// Someone who has had a key, or whom a team names.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub name: String,
    pub teams: Vec<String>,
    /// The teams that they are an admin of.
    pub manages: Vec<String>,
    /// The roles of their keys that are in force.
    pub roles: Vec<checkrein_store::Role>,
    #[schemars(with = "Option<String>")]
    pub last_seen_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub removed_at: Option<Timestamp>,
}

/// A user to add, or to let in again after their removal.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: String,
}

/// How much the removal of a user has ended.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemovedUser {
    pub name: String,
    /// The teams whose entries in the file still name them.
    pub teams: Vec<String>,
    pub keys: usize,
    pub sessions: usize,
    pub questions: usize,
}
