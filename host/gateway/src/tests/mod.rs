//! The gateway over real HTTP, between a test's agent and its provider, with real policies.

mod approvals;
mod attachments;
mod bad_input;
mod calls;
mod catalog;
mod directives;
mod failures;
mod fuzz;
mod harness;
mod history;
mod money;
mod provider_tools;
mod providers;
mod response_items;
mod response_streams;
mod routing;
mod streams;
mod text;
