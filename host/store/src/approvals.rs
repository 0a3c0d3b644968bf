//! Questions that outlive the process that asked them.

use checkrein_config::AnswerRule;
use checkrein_model::{Json, Objection, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{AuditRecord, Delivery, Page, Result, Viewer};

/// One question, and what came of it.
#[derive(Clone, Debug)]
pub struct ApprovalRecord {
    /// Its id.
    pub id: String,
    /// Its session.
    pub session: SessionId,
    /// Whose session that is.
    pub user: String,
    /// The team that it is billed to.
    pub team: Option<String>,
    /// The model that is at work.
    pub model: Option<String>,
    /// What a person is shown.
    pub shown: ShownQuestion,
    /// What is needed to go on, which may hold masked originals. It is stored encrypted.
    pub private: Option<Vec<u8>>,
    /// When it was asked.
    pub at: Timestamp,
    /// When it lapses.
    pub expires: Timestamp,
    /// Its answer.
    pub answer: Option<ApprovalAnswer>,
    /// The final decision, as `evaluate` would give it.
    pub outcome: Option<Json>,
}

/// A question as a person sees it. It holds no masked original.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShownQuestion {
    /// The action.
    pub event: Json,
    /// Who asks, and why.
    pub asks: Vec<Objection>,
    /// Whether it may be approved for the rest of the session.
    pub can_last: bool,
    /// What that would cover, in words. Without any, it covers exactly this action.
    #[serde(default)]
    pub scope: Option<String>,
    /// Whether it may be approved for good, in its workspace.
    #[serde(default)]
    pub allows_always: bool,
    /// Who may accept it.
    #[serde(default)]
    pub answer_rule: AnswerRule,
    /// Whether an agent's connection waits for it.
    pub held: bool,
}

/// How a question was closed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovalAnswer {
    /// How.
    pub status: ApprovalStatus,
    /// By whom, if by a person.
    pub by: Option<String>,
    /// Whether an agent's key declined, as a hook does when it stops waiting. That is no person's refusal.
    #[serde(default)]
    pub by_agent: bool,
    /// Whether the approval is for the rest of the session.
    pub lasting: bool,
    /// Whether the approval is for good, in the session's workspace.
    #[serde(default)]
    pub always: bool,
    /// What the person tells the model. It holds no masked original.
    #[serde(default)]
    pub message: Option<String>,
    /// When.
    pub at: Timestamp,
}

/// The ways in which a question closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalStatus {
    /// A person said yes.
    Accepted,
    /// A person said no.
    Declined,
    /// Nobody answered in time.
    Expired,
    /// The agent stopped waiting.
    Withdrawn,
}

/// Which approvals to list.
#[derive(Clone, Debug, Default)]
pub struct ApprovalFilter {
    /// Only those that they see.
    pub viewer: Option<Viewer>,
    /// Only this session's.
    pub session: Option<SessionId>,
    /// Only those with no answer, or only those with one, which are in the order of their answers.
    pub pending: Option<bool>,
    /// Whether the newest comes last.
    pub oldest_first: bool,
}

/// Some of the approvals that were asked for.
#[derive(Debug, Default)]
pub struct ApprovalPage {
    /// In the order that the filter asks for.
    pub records: Vec<ApprovalRecord>,
    /// Whether more follow.
    pub has_more: bool,
}

/// How much is waiting for an answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    /// How many questions.
    pub count: u32,
    /// The size of what they show.
    pub bytes: u64,
}

/// The part of a [`Store`](crate::Store) that keeps approvals.
#[async_trait::async_trait]
pub trait Approvals: Send + Sync {
    /// Records a new question, and the webhook's message about it.
    async fn add_approval(
        &self,
        approval: ApprovalRecord,
        delivery: Option<Delivery>,
    ) -> Result<()>;

    /// One approval, with its private part for as long as it has no outcome.
    async fn approval(&self, id: String) -> Result<Option<ApprovalRecord>>;

    /// Approvals without their private parts. A page ends early once it holds 16 MiB.
    async fn approvals(&self, filter: ApprovalFilter, page: Page) -> Result<ApprovalPage>;

    /// Those that have no answer, in one session or in all.
    async fn approval_backlog(&self, session: Option<SessionId>) -> Result<Backlog>;

    /// The ids of those with no outcome that have an answer, or that lapse by `now`.
    async fn due_approvals(&self, now: Timestamp) -> Result<Vec<String>>;

    /// Gives a question its answer. Returns false if it already has one.
    async fn answer_approval(
        &self,
        id: String,
        answer: ApprovalAnswer,
        change: Option<AuditRecord>,
    ) -> Result<bool>;

    /// Makes this process the one that ends an approval, unless another that is alive is. One that a
    /// connection waits for belongs to the process that asked it.
    async fn claim_approval(&self, id: String) -> Result<bool>;

    /// Records the final decision with `change`, unless there is one, and forgets the private part.
    async fn conclude_approval(
        &self,
        id: String,
        outcome: Json,
        change: Option<AuditRecord>,
    ) -> Result<()>;
}

impl ApprovalAnswer {
    /// The end of a question that no person answered.
    pub fn by_nobody(status: ApprovalStatus, at: Timestamp) -> Self {
        Self { status, by: None, by_agent: false, lasting: false, always: false, message: None, at }
    }
}
