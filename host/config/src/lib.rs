//! Reads and checks configuration. A [`Document`] is a YAML file that knows the line of each value, and
//! [`Config`] is what it says. Omnigent's spellings of a policy entry are translated here, so no other
//! crate knows them.

mod agent;
mod agent_environment;
mod approvers;
pub mod authorities;
mod catalog;
mod checkpoints;
mod command_error;
pub mod connection;
mod container;
mod credential;
mod defaults;
mod document;
mod edits;
mod endpoint_grant;
mod features;
mod file;
mod files;
mod flat_entry;
pub mod folders;
mod grants;
mod label;
mod llm;
mod loops;
mod mcp;
mod network;
mod oidc;
mod omnigent;
mod outgoing;
mod pacing;
mod policy;
mod presets;
mod provider;
mod sandbox_lists;
pub mod schema;
mod server;
mod team;
#[cfg(test)]
mod tests;
mod trust;
mod written;
mod written_entry;

pub use command_error::CommandError;

pub use agent::{Access, AgentSettings, Layer, SandboxSettings, Scalar, Workspaces};
pub use agent_environment::{Memory, ShellSettings};
pub use approvers::{AnswerRule, Approvers};
pub use catalog::Catalog;
pub use checkpoints::CheckpointSettings;
pub use container::{ContainerEngine, ContainerLimits, NativeMode, SandboxKind};
pub use credential::CredentialSettings;
pub use defaults::{DEFAULTS, Defaults, Exempted, HandlerDefaults};
pub use document::{Document, Mistake, Mistakes, Place};
pub use endpoint_grant::Endpoint;
pub use features::{
    Compaction, SEARCH_CREDENTIALS, Searxng, WebSearch, is_header_name, is_variable_name,
};
pub use file::{Config, GatewaySettings, OCI_SCHEME, StoreSettings, oci_reference};
pub use files::{read_bounded, read_document, read_settings, replace_file, write_atomically};
pub use flat_entry::FlatEntry;
pub use grants::{Grants, HttpGrant, LlmGrant};
pub use label::{Label, Labels};
pub use llm::Llm;
pub use loops::{ApprovalMode, Driver, Gate, Loop, LoopGate, LoopSettings, Stories, Story};
pub use mcp::{McpServerSettings, OAuthSettings, ServerAccess};
pub use network::{Listing, NetworkMode, NetworkSettings, Unlisted};
pub use oidc::Oidc;
pub use omnigent::reserved_prefix;
pub use outgoing::{Otlp, Webhook, WebhookFormat};
pub use pacing::{Pacing, ProviderLimits, Retry};
pub use policy::{Handler, Limits, Mode, OnError, PolicyEntries, PolicyEntry};
pub use presets::Preset;
pub use provider::Provider;
pub use server::{ServerLimits, ServerSettings, Tls};
pub use team::{MODELS_POLICY, TeamDefinition, TeamSettings};
pub use trust::{Signer, Trust};
pub use written::{Source, WrittenValues};
