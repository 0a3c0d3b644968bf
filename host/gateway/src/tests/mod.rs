//! The gateway over real HTTP, between a test's agent and its provider, with real policies.

mod approvals;
mod calls;
mod catalog;
mod directives;
mod failures;
mod harness;
mod history;
mod money;
mod provider_tools;
mod providers;
mod streams;
mod text;
