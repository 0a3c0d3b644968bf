//! A real OpenID provider, and people who use the console in Chromium. `tests/console/people.mjs` runs both.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::harness::{KEY, Site, repository, text};

pub struct Browser {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
    issuer: String,
}

impl Browser {
    /// `accounts` has the groups of each address that the provider knows.
    pub fn start(site: &Site, accounts: Value) -> Self {
        let mut node = site.program("node");
        node.arg(repository("tests/console/people.mjs")).arg(accounts.to_string());
        node.env("NODE_PATH", std::env::var_os("NODE_PATH").unwrap()).stderr(Stdio::inherit());
        let mut process = node.spawn().unwrap();
        let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { issuer: answers.next().unwrap().unwrap(), process, answers }
    }

    /// The keys of `server.oidc` that reach the provider.
    pub fn settings(&self) -> String {
        format!(
            "issuer: '{}', client_id: checkrein, client_secret_env: MAIN_KEY, scopes: [email, groups]",
            self.issuer
        )
    }

    /// Registers the server at this address with the provider.
    pub fn register(&mut self, url: &str) {
        self.act("register", &[url, KEY]);
    }

    /// Does one of the script's actions, and gives the text that it ends at.
    #[track_caller]
    pub fn act(&mut self, action: &str, args: &[&str]) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", json!([action, args])).unwrap();
        let answer: Value = serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap();
        assert!(answer["error"].is_null(), "{action} {args:?}: {}", text(&answer["error"]));
        answer["text"].as_str().unwrap_or_default().into()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The end of its input closes the browser.
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
