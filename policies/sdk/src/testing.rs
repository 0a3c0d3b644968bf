//! Unit tests of a policy, with no Wasm.
//!
//! Events are read by `checkrein policy event`, so a test sees the same commands and paths as the
//! policy will. The program is the one that the variable `CHECKREIN` names, or else on `PATH`.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;
pub use serde_json::{Value, json};

use crate::context::Usage;
use crate::native::{Presented, RUNNING, Running};
use crate::{Account, Call, Event, Policy, Scope, Verdict};

/// One policy, with all that it can read. Its methods panic where a test has gone wrong.
pub struct Trial<P> {
    policy: P,
    /// Change it between events.
    pub world: World,
    /// What came with the last verdict.
    pub effects: Effects,
}

/// What the host would know. The fields are those of [`context`](crate::context).
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the WIT describes them")]
pub struct World {
    pub session: String,
    pub user: String,
    /// The session is billed to the first.
    pub teams: Vec<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub workspace: Option<String>,
    pub now: i64,
    pub depth: u32,
    pub is_allowed: bool,
    pub labels: BTreeMap<String, String>,
    /// The absolute paths that the sandbox hides.
    pub hidden: Vec<String>,
    /// The absolute paths at and beneath which a change can be undone.
    pub restorable: Vec<String>,
    /// If there is a sandbox, the paths outside it that commands can change.
    pub writable: Option<Vec<String>>,
    /// The milliseconds for which the session has waited for people.
    pub time_waited: u64,
    /// The same for every account.
    pub spent: Usage,
    /// Whether a person approves each ASK, so that the writes beside it land.
    pub approves: bool,
    /// The model's next replies.
    pub llm: VecDeque<String>,
    /// The next statuses and bodies from servers and endpoints.
    pub http: VecDeque<(u16, String)>,
    /// The endpoints that the policy has.
    pub endpoints: Vec<String>,
    pub(crate) state: BTreeMap<String, Vec<u8>>,
    pub(crate) calls: Vec<(Call, bool)>,
}

/// The calls that a policy made of [`effects`](crate::effects).
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the WIT describes them")]
pub struct Effects {
    pub labels: Vec<(String, String)>,
    pub replacements: Vec<(String, String)>,
    pub masked: Vec<(String, String)>,
    pub arguments: Option<Value>,
    pub model: Option<String>,
    pub caps: Vec<(Account, u64, Option<String>)>,
    pub reminders: Vec<String>,
    pub another_turn: Option<String>,
    pub permit: bool,
    pub approval_scope: Option<String>,
    pub refused_files: Vec<String>,
    pub stop: Option<String>,
    pub gauges: Vec<(String, f64, Option<f64>)>,
    /// Each message to a model, and each `METHOD URL BODY` to a server.
    pub requests: Vec<String>,
}

impl World {
    pub(crate) fn place(&self, scope: Scope, key: &str) -> String {
        match scope {
            Scope::Session => format!("session {} {key}", self.session),
            Scope::Tree => format!("tree {} {key}", self.session),
            Scope::User => format!("user {} {key}", self.user),
            Scope::Team => format!("team {} {key}", self.teams.first().unwrap_or(&self.user)),
            Scope::Server => format!("server {key}"),
        }
    }
}

impl<P: Policy> Trial<P> {
    /// The policy with these parameters, in `/work`, at the start of 2026.
    #[track_caller]
    pub fn new(params: Value) -> Self {
        let policy: P = serde_json::from_value(params).expect("the parameters do not fit");
        policy.check().expect("the policy refused its parameters");
        let world = World {
            session: "test".into(),
            user: "local".into(),
            teams: Vec::new(),
            agent: None,
            model: None,
            workspace: Some("/work".into()),
            now: 1_767_225_600_000,
            depth: 0,
            is_allowed: false,
            labels: BTreeMap::new(),
            hidden: Vec::new(),
            restorable: Vec::new(),
            writable: None,
            time_waited: 0,
            spent: Usage {
                input_tokens: 0,
                output_tokens: 0,
                cache_read_tokens: 0,
                cache_write_tokens: 0,
                cost: 0,
                unpriced_tokens: 0,
            },
            approves: false,
            llm: VecDeque::new(),
            http: VecDeque::new(),
            endpoints: Vec::new(),
            state: BTreeMap::new(),
            calls: Vec::new(),
        };
        Self { policy, world, effects: Effects::default() }
    }

    /// Judges a shell command.
    #[track_caller]
    pub fn shell(&mut self, command: &str) -> Verdict {
        self.tool("Bash", json!({"command": command}))
    }

    /// Judges a tool call.
    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: Value) -> Verdict {
        self.event(json!({"type": "tool_call", "data": {"name": name, "arguments": arguments}}))
    }

    /// Judges an event in the form that `checkrein eval` reads. A failure denies, as in the host.
    #[track_caller]
    pub fn event(&mut self, mut event: Value) -> Verdict {
        event["context"]["workspace"] = json!(self.world.workspace);
        let presented = present(&event);
        let call = presented.call.clone().filter(|_| event["type"] == "tool_call");
        RUNNING.set(Some(Running {
            world: self.world.clone(),
            event: presented,
            effects: Effects::default(),
        }));
        let judged =
            Event::current(P::PHASES).map_or(Ok(Verdict::Abstain), |it| self.policy.evaluate(&it));
        let Running { mut world, effects, .. } = RUNNING.take().expect("it was set above");

        let is_refused = matches!(judged, Ok(Verdict::Ask(_))) && !world.approves;
        match is_refused || judged.is_err() {
            true => world.state = std::mem::take(&mut self.world.state),
            false => world.labels.extend(effects.labels.clone()),
        }
        let verdict =
            judged.unwrap_or_else(|error| Verdict::Deny(format!("The policy failed: {error}.")));
        world
            .calls
            .extend(call.map(|call| (call, !is_refused && !matches!(verdict, Verdict::Deny(_)))));
        (self.world, self.effects) = (world, effects);
        verdict
    }

    /// Moves the clock on.
    pub fn wait(&mut self, seconds: u32) {
        self.world.now += i64::from(seconds) * 1000;
    }

    /// A value that the policy has stored.
    #[track_caller]
    pub fn state<T: DeserializeOwned>(&self, scope: Scope, key: &str) -> Option<T> {
        let stored = self.world.state.get(&self.world.place(scope, key))?;
        Some(serde_json::from_slice(stored).expect("the stored value is of another type"))
    }
}

#[track_caller]
fn present(event: &Value) -> Presented {
    let mut host = Command::new(std::env::var_os("CHECKREIN").unwrap_or("checkrein".into()));
    host.args(["policy", "event"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut host =
        host.spawn().expect("cannot run `checkrein`. Put it on PATH, or name it in CHECKREIN");
    // If it has refused to start, its own message says why.
    _ = host.stdin.take().map(|mut input| input.write_all(event.to_string().as_bytes()));
    let output = host.wait_with_output().expect("`checkrein` did not end");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("`checkrein` is of another release than this SDK")
}
