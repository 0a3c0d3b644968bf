//! The batch in which a session tree's changes are written, and the state that is loaded to build one.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::{Digest, Masked, SessionId, Usage};

use crate::{AccountKey, AuditRecord, CapBalance, Charge, HoldRequest, Subject};

/// Who shares some stored values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StateOwner {
    /// One session.
    Session(SessionId),
    /// A root session and its descendants.
    Tree(SessionId),
    /// One user's sessions.
    User(Arc<str>),
    /// One team's sessions.
    Team(Arc<str>),
    /// All sessions.
    Server,
}

impl StateOwner {
    /// Its name in the store.
    pub fn name(&self) -> String {
        self.name_parts().concat()
    }

    pub(crate) fn name_parts(&self) -> [&str; 2] {
        match self {
            Self::Session(id) => ["session:", id.as_str()],
            Self::Tree(id) => ["tree:", id.as_str()],
            Self::User(name) => ["user:", name],
            Self::Team(name) => ["team:", name],
            Self::Server => ["server", ""],
        }
    }
}

/// The address of one stored value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateKey {
    /// Who shares it.
    pub holder: StateOwner,
    /// The attached policy that alone may read it.
    pub owner: Arc<str>,
    /// The owner's name for it.
    pub key: String,
}

/// One stored value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredValue {
    /// Its content.
    pub bytes: Vec<u8>,
    /// The version of the handler whose form it has, unless it is the host's own.
    pub version: Option<String>,
    /// Whether it holds a masked original, and so must be encrypted.
    pub sealed: bool,
}

/// All the values of one holder, by owner and then by key.
pub type StateValues = HashMap<Arc<str>, HashMap<String, StoredValue>>;

/// What to load for one session.
#[derive(Clone, Debug)]
pub struct StateSelection {
    /// The root first, and the session last. Each one's values are loaded, and the tree's.
    pub lineage: Arc<[SessionId]>,
    /// The holders beyond the tree whose values are loaded too.
    pub shared: Vec<StateOwner>,
    /// The revision of the tree up to which its memos and masked values are known already, or -1.
    pub since: i64,
}

impl StateSelection {
    /// The root of the tree.
    pub fn root(&self) -> &SessionId {
        &self.lineage[0]
    }

    /// The session itself.
    pub fn session(&self) -> &SessionId {
        &self.lineage[self.lineage.len() - 1]
    }
}

/// A [`StateSelection`] as the store had it at one moment.
#[derive(Debug, Default)]
pub struct LoadedState {
    /// The revisions of the rules, of each session's policies, of the tree and of each shared holder.
    pub revisions: HashMap<Subject, i64>,
    /// The values of every holder.
    pub values: HashMap<StateOwner, StateValues>,
    /// The session's newer memos.
    pub memos: Vec<(Digest, Arc<str>)>,
    /// The tree's newer masked values, by tag.
    pub originals: HashMap<String, Masked>,
    /// After a stale batch, what each account in its [`Batch::spend`] has used.
    pub spend: Vec<Usage>,
}

/// A revision that a batch was built on.
#[derive(Clone, Debug)]
pub struct RevisionCheck {
    /// Of what.
    pub subject: Subject,
    /// Its number.
    pub seen: i64,
    /// Whether the batch changes the subject, and so raises the number by one.
    pub raises: bool,
}

/// What an account had used when a policy read it.
#[derive(Clone, Debug)]
pub struct SpendRead {
    /// The account.
    pub account: AccountKey,
    /// The first day that counted.
    pub since_day: i64,
    /// What was read.
    pub usage: Usage,
}

/// Changes that take effect together, and only if all that they were built on still holds.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Whose batch it is, and what is loaded if it proves stale.
    pub selection: StateSelection,
    /// The revisions that must not have changed. A batch with memos or masked values must raise the
    /// tree's revision.
    pub checks: Vec<RevisionCheck>,
    /// The id of the token that must not have been revoked.
    pub token: Option<String>,
    /// The spend that must not have changed, apart from this batch's own charge.
    pub spend: Vec<SpendRead>,
    /// New values, or none for a deletion.
    pub writes: HashMap<StateKey, Option<StoredValue>>,
    /// The session's new memos.
    pub memos: HashMap<Digest, Arc<str>>,
    /// The tree's new masked values, by tag. They are stored encrypted.
    pub originals: HashMap<String, Masked>,
    /// Records for the audit trail, in order.
    pub records: Vec<Arc<AuditRecord>>,
    /// Usage to charge.
    pub charge: Option<Charge>,
    /// Money to set aside, if it fits.
    pub hold: Option<HoldRequest>,
}

impl Batch {
    /// A batch that checks and changes nothing.
    pub fn new(lineage: Arc<[SessionId]>) -> Self {
        Self {
            selection: StateSelection { lineage, shared: Vec::new(), since: -1 },
            checks: Vec::new(),
            token: None,
            spend: Vec::new(),
            writes: HashMap::new(),
            memos: HashMap::new(),
            originals: HashMap::new(),
            records: Vec::new(),
            charge: None,
            hold: None,
        }
    }

    /// The revision that the tree has once the batch is in.
    pub(crate) fn next_revision(&self) -> i64 {
        let is_tree =
            |check: &&RevisionCheck| matches!(check.subject, Subject::State(StateOwner::Tree(_)));
        self.checks.iter().find(is_tree).map_or(0, |check| check.seen + 1)
    }
}

/// What came of a batch.
#[derive(Debug)]
pub enum Committed {
    /// All of it took effect.
    Whole,
    /// All took effect but the hold, which does not fit. This is the room under each of its caps.
    WithoutHold(Vec<CapBalance>),
    /// Nothing took effect, since something that it was built on has changed. This is how things stand.
    Stale(Box<LoadedState>),
}
