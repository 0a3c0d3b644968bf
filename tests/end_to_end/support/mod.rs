//! What the tests are written with. Nothing here is a test.

pub mod balancer;
pub mod belongings;
pub mod builtin_agent;
pub mod certificate;
pub mod clis;
pub mod entries;
pub mod events;
pub mod harness;
pub mod hook_payloads;
pub mod hook_setup;
pub mod hooked;
pub mod loopback;
pub mod outside;
pub mod own_agent;
pub mod pages;
pub mod postgres;
pub mod provider;
pub mod proxy;
pub mod pseudo_terminal;
pub mod reviewers;
pub mod screen;
pub mod server;
pub mod shell_agent;
pub mod signing;
pub mod team;
pub mod uploads;
