//! The builtins, and what policies are granted.

mod builtins;
mod command_cases;
mod grants;
mod policy_tools;
mod review;
mod scopes;
