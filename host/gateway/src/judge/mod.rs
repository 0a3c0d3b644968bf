//! What becomes of a request and its reply, whatever their wire.

mod context;
mod decoy;
mod definitions;
mod history;
mod mcp;
mod mcp_texts;
mod memo;
mod pairing;
mod part;
pub mod policy_tools;
mod reply;
mod request;
mod run_events;
mod served_tools;

pub use context::Judge;
pub use reply::{ReplyContext, judge_reply, size_key};
pub use request::{AdmittedRequest, JudgedRequest};

/// How many characters of a system prompt an `llm_request` shows.
const SYSTEM_PREVIEW: usize = 200;
/// How many characters of other text an `llm_request` or `llm_response` shows.
const TEXT_PREVIEW: usize = 500;
