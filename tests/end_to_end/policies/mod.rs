//! The builtins, and what policies are granted.

mod builtins;
mod grants;
mod policy_tools;
mod review;
mod scopes;
