//! A server with a provider, and a user's machine that is signed in to it.

use std::process::{Child, Command};

use serde_json::Value;

use super::harness::{Ran, Site, finish, probe, text};
use super::provider::{KINDS, Provider};
use super::server::{ADMIN, Server};

/// A server, and the machine of its user `ann`, which has no provider's key.
pub struct Team {
    pub provider: Provider,
    pub server: Server,
    pub laptop: Site,
    pub key: String,
    host: Site,
}

impl Team {
    pub fn new(calls: Vec<(&'static str, Value)>, policies: &str) -> Self {
        Self::of(KINDS[0], calls, policies)
    }

    pub fn of(kind: &str, calls: Vec<(&'static str, Value)>, policies: &str) -> Self {
        let provider = Provider::start(calls);
        let host = Site::new(&format!("{}{}{policies}", provider.config(kind), probe()));
        let server = Server::start(&host);
        let (key, laptop) = (server.key("ann", "user"), Site::new("agent: {default: builtin}"));
        Self { provider, server, laptop, key, host }
    }

    /// Kills the server, and starts it again at the same address.
    pub fn restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.server.process.kill().unwrap();
        self.server.process.wait().unwrap();
        meanwhile(self);
        let address = self.server.url.trim_start_matches("http://");
        let mut serve = self.host.checkrein(&["serve", "-c", "../c.yaml", "--listen", address]);
        self.server = Server::spawn(serve.env("CHECKREIN_ADMIN_TOKEN", ADMIN));
    }

    /// Points a command at the server, as `ann`.
    pub fn sign_in(&self, mut command: Command) -> Command {
        command.env_remove("MAIN_KEY").env("CHECKREIN_TOKEN", &self.key);
        command.env("CHECKREIN_SERVER", &self.server.url);
        command
    }

    pub fn ann(&self, args: &[&str]) -> Ran {
        finish(&mut self.sign_in(self.laptop.checkrein(args)), "")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let usual = ["run", "-c", "../c.yaml", "--json", "--write", "Greet Alice."];
        self.sign_in(self.laptop.checkrein(&[&usual, args].concat()))
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        finish(&mut self.command(args), "")
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    pub fn answer(&self, action: &str) -> Value {
        let question = self.server.question();
        self.server.answer(&self.key, &text(&question["id"]), action);
        question
    }

    pub fn has_no_open_session(&self) -> bool {
        let sessions = self.server.get("/v1/sessions");
        sessions["data"].as_array().unwrap().iter().all(|session| session["ended_at"].is_string())
    }
}
