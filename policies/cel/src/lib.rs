//! The `cel.` policy: a rule written as one expression, with nothing to compile.

mod cel_policy;
mod fields;
mod outcome;
mod program;
mod session_state;
mod syntax;
mod view;

checkrein_sdk::export_policies!(cel_policy::CelPolicy);
