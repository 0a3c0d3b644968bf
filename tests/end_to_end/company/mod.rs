//! A server for a company: its teams, people, approvers, reports and exports.

mod approvers;
mod export;
mod people;
mod reports;
mod teams;
mod webhook;
mod whole;

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::harness::{Ran, Site, text};
use crate::support::server::Server;

/// Opens a session with a key, and gives its id.
#[track_caller]
fn open(server: &Server, key: &str, body: Value) -> String {
    text(&server.ok(key, "POST /v1/sessions", body)["id"])
}

fn status(server: &Server, key: &str, route: &str) -> u16 {
    server.call(key, route, Value::Null).0
}

fn budget(dollars: f64) -> Value {
    json!({"name": "pool", "handler": "cost.team_period_cost_budget", "factory_params": {"period": "year", "max_cost_usd": dollars}})
}

/// Runs `checkrein login`, while `enter` gives its code to the server.
fn log_in(laptop: &Site, args: &[&str], enter: impl FnOnce(&str)) -> Ran {
    let mut login = laptop.checkrein(&[&["login"], args].concat()).spawn().unwrap();
    let mut said = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = said.next().unwrap();
    enter(first.split_once("enter the code ").unwrap_or_else(|| panic!("{first}")).1);
    Ran { stderr: said.collect(), ..Ran::of(login) }
}
