//! The built `checkrein` binary, used as a person would. Only the model is scripted.

#![allow(clippy::unwrap_used, reason = "a harness that breaks should fail its test")]

mod agents;
mod authoring;
mod commands;
mod company;
mod config;
mod hooks;
mod interactive;
mod manual;
mod outside;
mod policies;
mod providers;
mod run;
mod serve;
mod store;
mod support;
