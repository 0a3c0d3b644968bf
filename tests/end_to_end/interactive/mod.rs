//! `checkrein PROGRAM`: agents with their own interfaces, at a terminal.

mod lasting;
mod own_config;
mod questions;
mod real_agents;
mod subscriptions;
mod terminal;
