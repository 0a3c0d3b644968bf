//! Writing, testing, trying and shipping policies.

mod compatibility;
mod projects;
mod registry;
mod replay;
mod scenarios;
mod shadow;
mod signatures;
mod suggest;
