//! All that Checkrein knows of the model APIs. No other crate names one, and nothing here judges.
//!
//! Each [`Wire`] has a folder with its [`Format`], which reads requests and replies into shapes that
//! are the same for every wire, and writes them back. To add a wire, add a variant and a folder: the
//! compiler then shows each `match` that needs an arm.
#![allow(
    missing_docs,
    reason = "the shapes' fields have the wires' own names, and a comment where that says too little"
)]

mod chat;
mod client_tool;
mod content;
mod dialogue;
mod encoded;
mod error;
mod format;
mod known;
pub mod mask;
mod messages;
pub mod notice;
mod openai;
mod output_cap;
mod provider_kind;
mod reply;
mod request;
mod responses;
mod result;
mod revision;
pub mod side_routes;
pub mod sse;
mod text;
mod transport;
mod usage;
mod wire;

pub use client_tool::ClientTool;
pub use dialogue::{Dialogue, single_request};
pub use error::{ErrorReport, ReplyError, blames_the_request, error_message, is_out_of_quota};
pub use format::Format;
pub use messages::binding;
pub use output_cap::OutputCap;
pub use provider_kind::ProviderKind;
pub use reply::{Call, Choice, Composed, Meter, Relay, Release, response_id};
pub use request::{Content, Conversation, Part, ProviderTool, Role, Stored};
pub use revision::Revision;
pub use text::Text;
pub use usage::meter_reply;
pub use wire::Wire;
