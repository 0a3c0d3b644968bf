//! Sessions.

use checkrein_engine::{session_labels, session_usage};
use checkrein_model::{self as model, Money, Timestamp, Tokens};
use checkrein_store::{SessionRecord, Store, StoreError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::NewPolicy;

pub const SESSIONS: &str = "/v1/sessions";

/// A session to open.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// Whose it is. Only an admin may name someone else.
    pub user: Option<String>,
    /// The id of a session whose policies it obeys and whose budgets it spends from.
    pub parent: Option<String>,
    /// A name by which `x-checkrein-session` can reach it.
    pub name: Option<String>,
    /// The user's team that it is billed to. The default is that of `x-checkrein-team`, or else their first by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// An agent or an entry of `agents`, which chooses the agent level.
    pub agent: Option<String>,
    /// The absolute path of the folder that the agent works in.
    pub workspace: Option<String>,
    /// Whether it is of a run that chose its own loop. The gates of the agent's `loop` hold otherwise.
    pub own_loop: Option<bool>,
    /// The session level, in order.
    pub policies: Option<Vec<NewPolicy>>,
    /// The id of an ended session to open again, with its state, spend and masked values. Give the `user`, `parent`
    /// and `workspace` that it had. One that had a `name` cannot be opened again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
}

/// A session.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    pub user: String,
    /// The team that it was opened for.
    pub team: Option<String>,
    pub parent: Option<String>,
    pub name: Option<String>,
    /// Its label `title`, which `agent.auto_title` sets.
    pub title: Option<String>,
    pub agent: Option<String>,
    pub workspace: Option<String>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub ended_at: Option<Timestamp>,
    pub usage: Usage,
    /// How many of its own actions were denied. Only a list has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denials: Option<u64>,
    /// The session's token. It is given once, when the session is opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// What a session and its descendants have used.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub total_cost_usd: f64,
    /// What is set aside for requests under way.
    pub held_usd: f64,
    /// What attempts that a provider broke off may have cost besides. It counts against caps.
    pub doubtful_usd: f64,
    /// The part of the cost that is charged at assumed prices, for models whose own are not known.
    #[serde(default)]
    pub assumed_usd: f64,
    /// The part of the cost that is only a list price, since a subscription covers it.
    #[serde(default)]
    pub covered_usd: f64,
    /// How much less it cost than on the models that were asked for.
    pub saved_usd: f64,
    /// Input that was neither read from a cache nor written to one.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub total_tokens: u64,
    /// Tokens that have no price, and so are missing from the cost.
    pub unpriced_tokens: u64,
}

impl Session {
    /// A stored session, with its usage and its title.
    pub async fn load(store: &dyn Store, record: SessionRecord) -> Result<Self, StoreError> {
        let (usage, held) = session_usage(store, &record.id).await?;
        let tokens = usage.tokens;
        // Without its key, a store still lists its sessions.
        let title =
            session_labels(store, &record.id).await.ok().and_then(|mut it| it.remove("title"));
        Ok(Self {
            id: record.id.to_string(),
            user: record.user,
            team: record.team,
            parent: record.parent.map(|parent| parent.to_string()),
            name: record.alias,
            title,
            agent: record.agent,
            workspace: record.workspace,
            created_at: record.at,
            ended_at: record.ended,
            usage: Usage {
                total_cost_usd: usage.cost.usd(),
                held_usd: held.usd(),
                doubtful_usd: usage.doubtful.usd(),
                assumed_usd: usage.assumed.usd(),
                covered_usd: usage.covered.usd(),
                saved_usd: usage.saved.usd(),
                input_tokens: tokens.input,
                output_tokens: tokens.output,
                cache_read_input_tokens: tokens.cache_read,
                cache_creation_input_tokens: tokens.cache_write,
                total_tokens: tokens.total(),
                unpriced_tokens: usage.unpriced_tokens,
            },
            denials: None,
            token: None,
        })
    }

    /// What it and its descendants have used.
    pub fn spent(&self) -> model::Usage {
        let usage = &self.usage;
        let tokens = Tokens {
            input: usage.input_tokens,
            output: usage.output_tokens,
            cache_read: usage.cache_read_input_tokens,
            cache_write: usage.cache_creation_input_tokens,
            ..Tokens::default()
        };
        let [cost, saved, doubtful, assumed] =
            [usage.total_cost_usd, usage.saved_usd, usage.doubtful_usd, usage.assumed_usd]
                .map(Money::from_usd);
        model::Usage {
            tokens,
            cost,
            unpriced_tokens: usage.unpriced_tokens,
            saved,
            doubtful,
            assumed,
            covered: Money::from_usd(usage.covered_usd),
        }
    }
}
