//! A running `checkrein serve`, and a client for it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::events::call;
use super::harness::{Ran, Site, eventually, finish, text};

pub const ADMIN: &str = "admin-token-of-the-tests";

/// It is killed when dropped.
pub struct Server {
    pub url: String,
    pub process: Child,
    log: Arc<Mutex<String>>,
    client: Client,
}

/// A status, and the body as JSON or else as a string.
pub type Answer = (u16, Value);

impl Server {
    /// Serves the site's `c.yaml` on a free port, with [`ADMIN`] as its token.
    pub fn start(site: &Site) -> Self {
        Self::spawn(Self::command(site).env("CHECKREIN_ADMIN_TOKEN", ADMIN))
    }

    pub fn command(site: &Site) -> Command {
        site.checkrein(&["serve", "-c", "../c.yaml", "--listen", "127.0.0.1:0"])
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut said = String::new();
        let url = loop {
            let line = lines.next().unwrap_or_else(|| panic!("the server ended: {said}"));
            said += &format!("{line}\n");
            if let Some((_, url)) = line.split_once("Listening on ") {
                break url.split(['"', ' ']).next().unwrap().to_owned();
            }
        };
        let log = Arc::new(Mutex::new(said));
        let kept = Arc::clone(&log);
        std::thread::spawn(move || {
            lines.for_each(|line| *kept.lock().unwrap() += &format!("{line}\n"))
        });
        let client =
            Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(300));
        Self { url, process, log, client: client.build().unwrap() }
    }

    /// Runs a command of the site's against this server, as its admin.
    pub fn cli(&self, site: &Site, args: &[&str]) -> Ran {
        finish(
            site.checkrein(args).env("CHECKREIN_SERVER", &self.url).env("CHECKREIN_TOKEN", ADMIN),
            "",
        )
    }

    /// Starts the built-in agent on the site's workspace through this server, as its admin.
    pub fn run(&self, site: &Site, args: &[&str]) -> Child {
        let mut run = site.checkrein(&["run", "--server", &self.url, "--agent", "builtin"]);
        run.args(["--write", "--json"]).args(args).arg("Work.");
        run.env("CHECKREIN_TOKEN", ADMIN).spawn().unwrap()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process), signal)
            .unwrap();
    }

    /// Waits for the process to end.
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.process.try_wait().unwrap()).code()
    }

    /// Waits for the log to hold these words.
    #[track_caller]
    pub fn logged(&self, words: &str) {
        eventually(|| self.log().contains(words).then_some(()));
    }

    /// `route` is a method and a path, such as `GET /healthz`.
    pub fn request(&self, token: &str, route: &str) -> RequestBuilder {
        let (method, path) = route.split_once(' ').unwrap();
        self.client
            .request(method.parse().unwrap(), format!("{}{path}", self.url))
            .bearer_auth(token)
    }

    /// A null body is left out.
    pub fn call(&self, token: &str, route: &str, body: Value) -> Answer {
        let request = self.request(token, route);
        send(if body.is_null() { request } else { request.json(&body) })
    }

    /// The body of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, token: &str, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(token, route, body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok(ADMIN, &format!("GET {path}"), Value::Null)
    }

    /// Opens a session as the admin, and gives its id and token.
    #[track_caller]
    pub fn session(&self, body: Value) -> (String, String) {
        let session = self.ok(ADMIN, "POST /v1/sessions", body);
        (text(&session["id"]), text(&session["token"]))
    }

    #[track_caller]
    pub fn end(&self, session: &str) {
        self.ok(ADMIN, &format!("DELETE /v1/sessions/{session}"), Value::Null);
    }

    /// Issues a key.
    pub fn key(&self, user: &str, role: &str) -> String {
        text(&self.ok(ADMIN, "POST /v1/keys", json!({"user": user, "role": role}))["token"])
    }

    /// The answer to a shell call.
    #[track_caller]
    pub fn shell(&self, session: &str, command: &str) -> Value {
        let event = call("Bash", json!({"command": command}));
        self.ok(ADMIN, &format!("POST /v1/sessions/{session}/evaluate"), event)
    }

    /// Sends one request through the gateway.
    pub fn chat(&self, token: &str, model: &str, content: &str) -> u16 {
        let body = json!({"model": model, "max_tokens": 100, "messages": [{"role": "user", "content": content}]});
        self.request(token, "POST /v1/chat/completions")
            .json(&body)
            .send()
            .map_or(0, |it| it.status().as_u16())
    }

    /// Each operation of the served document, by method and path.
    pub fn operations(&self) -> BTreeMap<String, Value> {
        let mut operations = BTreeMap::new();
        for (path, item) in self.get("/openapi.json")["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                operations.insert(format!("{} {path}", method.to_uppercase()), operation.clone());
            }
        }
        operations
    }

    /// Accepts or declines an approval, which must succeed.
    #[track_caller]
    pub fn answer(&self, token: &str, id: &str, action: &str) -> Value {
        self.ok(token, &format!("POST /v1/approvals/{id}"), json!({"action": action}))
    }

    /// Waits for a pending approval.
    pub fn question(&self) -> Value {
        eventually(|| self.get("/v1/approvals")["data"].get(0).cloned())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn send(request: RequestBuilder) -> Answer {
    let response = request.send().unwrap();
    let (status, body) = (response.status().as_u16(), response.text().unwrap());
    (status, serde_json::from_str(&body).unwrap_or(body.into()))
}

pub fn names(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|policy| text(&policy["name"])).collect()
}
