//! Sessions, and the tokens that reach them.

use checkrein_model::{Decision, Digest, SessionId, Timestamp};

use crate::{AuditRecord, Page, Result, Viewer};

/// A session as it was opened.
#[derive(Clone, Debug)]
pub struct SessionRecord {
    /// Its id.
    pub id: SessionId,
    /// Its parent.
    pub parent: Option<SessionId>,
    /// Whose it is.
    pub user: String,
    /// Its user's own name for it, which none of their other open sessions has.
    pub alias: Option<String>,
    /// The team that it is billed to, for as long as its user is a member.
    pub team: Option<String>,
    /// The agent's name.
    pub agent: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// Whether it is of a run that chose its loop, so that its agent's usual gates do not hold.
    pub own_loop: bool,
    /// When it was opened.
    pub at: Timestamp,
    /// When it was ended.
    pub ended: Option<Timestamp>,
}

/// What a token lets its bearer do.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Everything.
    Admin,
    /// Open, read and answer for one user's sessions.
    User,
    /// Act in one user's sessions, with no say over them.
    Agent,
    /// Act in one session.
    Session,
    /// Read the metrics, and nothing else.
    Metrics,
    /// Read everything, and change nothing.
    Auditor,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 6] =
        [Self::Admin, Self::User, Self::Agent, Self::Session, Self::Metrics, Self::Auditor];

    /// Its name in the store and in the API.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::User => "user",
            Self::Agent => "agent",
            Self::Session => "session",
            Self::Metrics => "metrics",
            Self::Auditor => "auditor",
        }
    }
}

/// A token, without the token itself.
#[derive(Clone, Debug)]
pub struct TokenRecord {
    /// Its id, which is no secret.
    pub id: String,
    /// What it may do.
    pub role: Role,
    /// Whose it is.
    pub user: String,
    /// The one session that a session token reaches.
    pub session: Option<SessionId>,
    /// The id of the key with which it was made. Revoking that revokes this.
    pub issuer: Option<String>,
    /// A note on what it is for.
    pub name: Option<String>,
    /// When it was issued.
    pub at: Timestamp,
    /// When it was revoked.
    pub revoked: Option<Timestamp>,
    /// When it stops working.
    pub expires: Option<Timestamp>,
    /// About when it was last used.
    pub used: Option<Timestamp>,
}

/// The part of a [`Store`](crate::Store) that says who is who. A method that takes a `change`
/// adds that to the audit trail in the same step.
#[async_trait::async_trait]
pub trait Directory: Send + Sync {
    /// Records a new session with its policies. Returns false if its alias is taken.
    async fn create_session(
        &self,
        session: SessionRecord,
        policies: Vec<crate::PolicyRecord>,
    ) -> Result<bool>;

    /// Opens an ended session again, with these policies. Returns false if it is open, or is not there.
    async fn reopen_session(
        &self,
        session: SessionRecord,
        policies: Vec<crate::PolicyRecord>,
        change: AuditRecord,
    ) -> Result<bool>;

    /// One session, open or ended.
    async fn session(&self, id: SessionId) -> Result<Option<SessionRecord>>;

    /// The latest session that a user has called by this name, open or ended.
    async fn session_named(&self, user: String, alias: String) -> Result<Option<SessionId>>;

    /// Sessions, newest first.
    async fn sessions(&self, filter: SessionFilter, page: Page) -> Result<Vec<SessionRecord>>;

    /// How many of a user's sessions have not been ended.
    async fn open_sessions(&self, user: String) -> Result<u64>;

    /// Ends a session and its descendants, with their policies and tokens. Returns their ids.
    async fn end_session(&self, id: SessionId, change: AuditRecord) -> Result<Vec<SessionId>>;

    /// Records a token by its digest, and its user if they are new. It fails if that user has been removed.
    async fn add_token(
        &self,
        digest: Digest,
        token: TokenRecord,
        change: Option<AuditRecord>,
    ) -> Result<()>;

    /// The token with this digest, unless it is revoked or has expired.
    async fn token(&self, digest: Digest) -> Result<Option<TokenRecord>>;

    /// The tokens that are not a session's, revoked or not, newest first.
    async fn keys(&self, page: Page) -> Result<Vec<TokenRecord>>;

    /// Notes when the keys with these ids were last used.
    async fn note_uses(&self, uses: Vec<(String, Timestamp)>) -> Result<()>;

    /// Revokes a token, and those that were issued with it. Returns it, if there is one.
    async fn revoke_token(&self, id: String, change: AuditRecord) -> Result<Option<TokenRecord>>;

    /// Lets a browser's secret stand for a key until it expires. Both are given by their digests.
    async fn sign_in(&self, digest: Digest, key: Digest, expires: Timestamp) -> Result<()>;

    /// The key that a browser's secret stands for.
    async fn signed_in(&self, digest: Digest) -> Result<Option<Digest>>;

    /// Forgets a browser's secret. Returns false if it was not known.
    async fn sign_out(&self, digest: Digest) -> Result<bool>;
}

/// Which sessions to list. Each field that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct SessionFilter {
    /// Only those that they see.
    pub viewer: Option<Viewer>,
    /// Whose they are.
    pub user: Option<String>,
    /// The team that they were opened for.
    pub team: Option<String>,
    /// Their agent.
    pub agent: Option<String>,
    /// The session that they are the children of.
    pub parent: Option<String>,
    /// They began then, or later.
    pub since: Option<Timestamp>,
    /// They began before this.
    pub until: Option<Timestamp>,
    /// Whether they have been ended.
    pub has_ended: Option<bool>,
    /// They have had a question, or a denial.
    pub objection: Option<Decision>,
}
