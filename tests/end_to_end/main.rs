//! The built `checkrein` binary, used as a person would. Only the model is scripted.

#![allow(clippy::unwrap_used, reason = "a harness that breaks should fail its test")]

mod access;
mod adapters;
mod agents;
mod approvals;
mod approvals_command;
mod audit;
mod builtins;
mod check;
mod containers;
mod docs;
mod doctor;
mod eval;
mod every_agent;
mod grants;
mod harness;
mod hook;
mod hooked_agents;
mod layers;
mod listener;
mod live_policies;
mod logs;
mod metrics;
mod modules;
mod native_llm;
mod network;
mod omnigent;
mod openapi;
mod planted;
mod policy_tools;
mod provider;
mod reload;
mod remote;
mod run;
mod scenarios;
mod sdks;
mod serve;
mod server;
mod sessions_command;
mod start;
mod stop;
mod swaps;
mod terminal;
