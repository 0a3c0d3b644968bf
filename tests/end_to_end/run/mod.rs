//! `checkrein run`.

mod basics;
mod company_proxy;
mod containers;
mod file_changes;
mod isolation;
mod loops;
mod missions;
mod network;
mod permits;
mod remote;
mod start;
mod terminal;
mod undo;
