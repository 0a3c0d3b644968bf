//! The gateway over real HTTP, between a test's agent and its provider, with real policies.

mod approvals;
mod attachments;
mod bad_input;
mod budgets;
mod calls;
mod catalog;
mod directives;
mod failures;
mod fuzz;
mod harness;
mod history;
mod masking;
mod money;
mod policy_tools;
mod provider_tools;
mod providers;
mod refusals;
mod response_items;
mod response_streams;
mod retries;
mod routing;
mod signed_thinking;
mod streams;
mod text;
mod unusual_parts;
