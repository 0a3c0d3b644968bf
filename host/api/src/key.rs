//! Keys, and the exchange by which a command line gets one.

use checkrein_model::Timestamp;
use checkrein_store::{Role, TokenRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const KEYS: &str = "/v1/keys";
pub const LOGINS: &str = "/v1/logins";

/// A key to issue.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// Whose it is.
    pub user: String,
    #[serde(default)]
    pub role: KeyRole,
    /// A note on what it is for.
    pub name: Option<String>,
    /// The RFC 3339 time, or the start of the UTC day, at which it stops working.
    pub expires_at: Option<String>,
    /// The same, in seconds from now.
    #[schemars(range(min = 1, max = 315_360_000))]
    pub expires_in: Option<u64>,
}

/// `user` opens, reads and answers for the user's sessions. `agent` acts in them and cannot approve
/// or change a policy. `admin` does everything. `auditor` reads everything and changes nothing.
/// `metrics` reads only `/metrics`.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum KeyRole {
    #[default]
    User,
    Agent,
    Admin,
    Auditor,
    Metrics,
}

impl From<KeyRole> for Role {
    fn from(role: KeyRole) -> Self {
        match role {
            KeyRole::User => Self::User,
            KeyRole::Agent => Self::Agent,
            KeyRole::Admin => Self::Admin,
            KeyRole::Auditor => Self::Auditor,
            KeyRole::Metrics => Self::Metrics,
        }
    }
}

/// A key.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub id: String,
    pub user: String,
    pub role: Role,
    pub name: Option<String>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    /// When it, or a session token that it made, was last used. Another replica's use shows within 10 seconds.
    #[schemars(with = "Option<String>")]
    pub last_used_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub revoked_at: Option<Timestamp>,
    /// The key itself. It is given once, when it is issued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl Key {
    pub fn is_in_force(&self) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| end > Timestamp::now())
    }
}

impl From<TokenRecord> for Key {
    fn from(
        TokenRecord { id, role, user, name, at, revoked, expires, used, .. }: TokenRecord,
    ) -> Self {
        Self {
            id,
            user,
            role,
            name,
            created_at: at,
            expires_at: expires,
            last_used_at: used,
            revoked_at: revoked,
            token: None,
        }
    }
}

/// A login that waits for a person to enter its code in the console.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewLogin {
    /// What to show the person.
    pub code: String,
    /// What to ask for the key with. Show it to nobody.
    pub secret: String,
    /// Where the code is entered, if the server knows its own address.
    pub url: Option<String>,
}

/// Names a login to its server.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginSecret {
    pub secret: String,
}

/// What has come of a login.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LoginKey {
    /// Null until a person has entered the code. It is given once.
    pub key: Option<Key>,
}
