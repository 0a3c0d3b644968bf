//! The types that every other crate shares: events, verdicts and money.
//!
//! Nothing here does I/O.

mod address;
mod answer;
mod clock;
mod escape;
mod event;
mod extras;
pub mod granted_calls;
mod id;
pub mod json;
pub mod mcp;
mod model_facts;
mod money;
mod names;
mod price;
mod quota;
mod secret;
pub mod strict;
mod suggest;
mod text;
mod tool;
mod trace;
mod vault;
mod verdict;

pub use address::{has_login, http_url, is_loopback, is_private_in_transit};
pub use answer::Answer;
pub use clock::Clock;
pub use escape::{escape_block, escape_line};
pub use event::{
    Attachment, ChangeKind, ChangedFile, Destination, Event, EventData, FileChange,
    LastUserMessage, LlmRequest, LlmResponse, Origin, OutgoingRequest, Phase, RefChange, RefUpdate,
    RefusedFiles, Request, ToolDefinition, ToolDefinitions, TurnEnd, TurnStart, headline, in_full,
};
pub use extras::{Extras, PriceFactors, ServiceTier};
pub use id::{Digest, SessionId, random_hex, to_hex};
pub use jiff::Timestamp;
pub use json::Json;
pub use model_facts::{ModelFacts, Tier, Tiers};
pub use money::{Account, Money, Tokens, Usage};
pub use names::{check_team_name, folded};
pub use price::{Caching, Price};
pub use quota::{Claim, Quota};
pub use secret::Secret;
pub use suggest::{choices, hint, nearest};
pub use text::{decode, prefix, with_causes};
pub use tool::{Action, CodeCall, ToolCall, ToolKind, ToolMap, ToolShape};
pub use trace::{TRACE_HEADER, TraceParent};
pub use vault::{Masked, Setting, Unmasker, Vault, count_placeholders, has_placeholder};
pub use verdict::{
    BindingCap, Decision, Directives, FinalDecision, Gauge, Level, Objection, Scope, SpendCap,
    Verdict,
};
