//! A real agent with the hook installed as `--setup` says, a server, and a reviewing model.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::{Json, Router};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::harness::{BINARY, KEY, Ran, Site, finish, text};
use super::hook_setup::{PROMPT, agent, dsh};
use super::loopback::serve;
use super::provider::Provider;
use super::reviewers::{llm, review};
use super::server::{ADMIN, Server};

pub struct Hooked {
    pub site: Site,
    pub server: Server,
    /// The hook's, in seconds.
    pub deadline: &'static str,
    briefs: Arc<Mutex<Vec<Value>>>,
    _reviewer: Runtime,
}

impl Hooked {
    /// The reviewer allows an operation that holds `good`, and denies any other.
    pub fn new(config: &str) -> Self {
        let briefs = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&briefs);
        let (url, _reviewer) =
            serve(Router::new().fallback(async move |Json(body): Json<Value>| {
                let brief: Value =
                    serde_json::from_str(&text(&body["messages"][1]["content"])).unwrap();
                let is_good = brief["operation"]["input"].to_string().contains("good");
                seen.lock().unwrap().push(brief);
                let (decision, authorization) =
                    if is_good { ("allow", "authorized") } else { ("deny", "unapproved") };
                Json(llm(review(decision, authorization, "routine")).1)
            }));
        let site = Site::new(config);
        let variables =
            [("CHECKREIN_ADMIN_TOKEN", ADMIN), ("LLM_BASE_URL", &url), ("LLM_API_KEY", KEY)];
        let server = Server::spawn(Server::command(&site).envs(variables));
        // DSH runs hooks in its sandbox, which hides the rest of the temporary folder.
        // If the binary cannot be linked, it lies on another file system, and is not hidden.
        site.write("work/.key", server.key("ann", "agent"));
        _ = std::fs::hard_link(BINARY, site.path("work/.checkrein"));
        Self { site, server, deadline: "300", briefs, _reviewer }
    }

    /// What the reviewer was shown.
    pub fn briefs(&self) -> Vec<Value> {
        self.briefs.lock().unwrap().clone()
    }

    /// The user's words in each of those briefs.
    pub fn user_requests(&self) -> Value {
        self.briefs().iter().map(|brief| brief["userRequests"].clone()).collect()
    }

    pub fn made<const N: usize>(&self, files: [&str; N]) -> [bool; N] {
        files.map(|file| self.site.path("work").join(file).exists())
    }

    pub fn hook(&self, name: &str) -> Command {
        let linked = self.site.path("work/.checkrein");
        let mut hook = self.site.program(if linked.exists() { linked } else { BINARY.into() });
        hook.args(["hook", name, "--server", &self.server.url]);
        hook.args(["--token-file", ".key", "--deadline", self.deadline]);
        hook
    }

    /// Gives the agent one prompt. `dsh` has its bridge and the plugin for prompts.
    pub fn run(&self, name: &str, provider: &Provider) -> Ran {
        let setup = |name| finish(self.hook(name).arg("--setup"), "");
        let mut command = match name {
            "dsh" => dsh(&self.site, provider, &[setup(name), setup("dsh-prompts")], false),
            "dsh-bridge-alone" => dsh(&self.site, provider, &[setup("dsh")], false),
            "dsh-review" => dsh(&self.site, provider, &[setup(name)], true),
            _ => agent(name, &self.site, provider, &setup(name).stdout),
        };
        finish(&mut command, PROMPT)
    }
}
