//! `checkrein serve`.

mod access;
mod approvals;
mod basics;
mod console;
mod crowding;
mod edits;
mod listener;
mod live_policies;
mod logs;
mod metrics;
mod modules;
mod openapi;
mod overview;
mod reload;
mod sdks;
mod stop;
mod swaps;
mod waiting;
