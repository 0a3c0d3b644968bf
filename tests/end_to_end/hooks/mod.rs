//! Agents' own hooks.

mod auto_review;
mod gates;
mod payloads;
mod real_agents;
mod real_gates;
