//! All that Checkrein knows of the model APIs. No other crate names one, and nothing here judges.
//!
//! Each [`Wire`] has a folder with its [`Format`], which reads requests and replies into shapes that
//! are the same for every wire, and writes them back. To add a wire, add a variant and a folder: the
//! compiler then shows each `match` that needs an arm.
#![allow(
    missing_docs,
    reason = "the shapes' fields have the wires' own names, and a comment where that says too little"
)]

mod abilities;
mod address;
mod asked_extras;
mod chat;
mod client_tool;
mod content;
mod converse;
mod dialogue;
mod encoded;
mod error;
mod format;
mod gemini;
mod known;
pub mod mask;
mod messages;
pub mod notice;
mod operation;
mod output_cap;
mod peculiarities;
mod provider_kind;
mod reply;
mod request;
mod responses;
mod result;
mod revision;
pub mod side_routes;
pub mod sse;
mod text;
mod translate;
mod transport;
mod usage;
mod wire;

pub use abilities::maker;
pub use address::Site;
pub use asked_extras::{AskedExtras, may_hold_audio};
pub use client_tool::ClientTool;
pub use dialogue::{Dialogue, single_request};
pub use error::{Cause, ErrorReport, ProviderError, ReplyError};
pub use format::Format;
pub use known::{holds_conversation, holds_own_json};
pub use messages::binding;
pub use operation::{CALL_ROUTES, CALL_SUMMARIES, Operation, without_encrypted_reasoning};
pub use output_cap::OutputCap;
pub use provider_kind::{FromEnvironment, ProviderKind};
pub use reply::{Call, Choice, Meter, Pass, Relay, Release, response_id};
pub use request::{Content, Conversation, Part, ProviderTool, Role, Stored};
pub use revision::Revision;
pub use text::Text;
pub use translate::{
    Composed, ReplyTranslation, StreamTranslator, Target, Translated, Untranslatable, translate,
};
pub use transport::{ACCOUNT_HEADERS, HeaderNeeds, KEY_HEADERS};
pub use usage::meter_reply;
pub use wire::{Framing, ProviderWire, Wire};
