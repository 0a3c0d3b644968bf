//! The servers in `tests/outside`.

use std::io::{BufRead, BufReader};
use std::process::Child;

use serde_json::{Value, json};

use super::certificate::certify_for;
use super::harness::{Site, json_lines, repository};

/// What the websites demand.
pub const SECRET: &str = "made-up-s3cret-7c41e9";
/// A name that only a test's own proxy is asked for.
pub const NAME: &str = "forge.test";

/// An entry of `agent.mcp_servers` for the server that has the conformance suite's tools, and some that misbehave.
pub fn test_server(more: Value) -> Value {
    let mut entry =
        json!({"command": "node", "args": [repository("tests/outside/mcp-server.mjs")]});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    entry
}

/// A git host, two package registries, a search engine and a remote MCP server, which all demand a login.
pub struct Websites {
    pub site: Site,
    /// With TLS, at an address that is loopback and that a sandbox does not take for its own.
    pub origin: String,
    /// The same without TLS.
    pub plain: String,
    child: Child,
}

impl Websites {
    pub fn start() -> Self {
        let site = Site::new("");
        drop(certify_for(&site, "web", &format!("127.0.0.2,DNS:{NAME}")));
        let mut node = site.program("node");
        node.arg(repository("tests/outside/websites.mjs"))
            .arg(site.path(""))
            .env("SECRET", SECRET)
            .stderr(std::process::Stdio::inherit());
        let mut child = node.spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, plain) = line.split_once(' ').unwrap();
        Self { site, origin: origin.into(), plain: plain.into(), child }
    }

    /// The file that makes its certificate trusted.
    pub fn authority(&self) -> String {
        self.site.path("web.crt").display().to_string()
    }

    /// Each request so far, with its `method`, `url`, `host` and `authorization`.
    pub fn requests(&self) -> Vec<Value> {
        json_lines(&self.site.read("requests.jsonl").unwrap_or_default())
    }
}

impl Drop for Websites {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
