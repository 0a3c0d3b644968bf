//! Limits under load while replicas die, the database crashes or the disk fills; and a soak.

use std::fs;
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::entries::puppet;
use crate::support::harness::{Site, eventually, probe, text};
use crate::support::postgres::Postgres;
use crate::support::provider::{COST_PER_REPLY, Provider};
use crate::support::server::{ADMIN, Server};

const CLIENTS: usize = 8;
const LIMIT: &str =
    "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 100}}}";

/// Whether a call was allowed, or none if there was no word from its policy.
fn attempt(server: &Server, session: &str) -> Option<bool> {
    let event = json!({"event": {"type": "tool_call", "data": {"name": "Read"}}});
    let answer: Value = server
        .request(ADMIN, &format!("POST /v1/sessions/{session}/evaluate"))
        .json(&event)
        .send()
        .ok()?
        .json()
        .ok()?;
    (answer["decision"] == "ALLOW" || answer["policy"] == "calls")
        .then(|| answer["decision"] == "ALLOW")
}

fn allowed(server: &Server, session: &str) -> usize {
    server.get(&format!("/v1/audit?session={session}&phase=tool_call&decision=ALLOW&limit=200"))["data"].as_array().unwrap().len()
}

fn start(site: &Site, postgres: Option<&Postgres>) -> Server {
    postgres.map_or_else(|| Server::start(site), |it| it.replica(site))
}

fn health(server: &Server) -> [u16; 2] {
    ["GET /healthz", "GET /readyz"].map(|route| server.call("", route, Value::Null).0)
}

/// Has parallel clients `act` on three servers of one store until each is refused. The client that
/// makes the first of `faults` successes kills a server. The one that makes the second kills another
/// on SQLite, and crashes PostgreSQL. Returns a survivor, and how many successes were heard of.
fn under_faults(
    site: &Site,
    postgres: Option<&Postgres>,
    faults: [usize; 2],
    act: impl Fn(&Server, &str, &str) -> Option<bool> + Sync,
) -> (Server, String, usize) {
    let replicas = [(); 3].map(|()| start(site, postgres));
    let ((session, token), passed) = (replicas[0].session(json!({})), AtomicUsize::new(0));
    let client = |first: usize| {
        let mut turn = first;
        while eventually(|| {
            turn += 1;
            act(&replicas[turn % 3], &session, &token)
        }) {
            let count = passed.fetch_add(1, Ordering::SeqCst) + 1;
            if count == faults[0] {
                replicas[1].signal(Signal::KILL);
            } else if count == faults[1] {
                match postgres {
                    Some(postgres) => {
                        postgres.crash();
                        postgres.start();
                    }
                    None => replicas[2].signal(Signal::KILL),
                }
            }
        }
    };
    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|first| _ = scope.spawn(move || client(first)))
    });
    let ([survivor, ..], passed) = (replicas, passed.into_inner());
    assert!(passed > faults[1] && survivor.get("/v1/audit/verify")["whole"] == true, "{passed}");
    (survivor, session, passed)
}

/// Runs each of these functions as two tests, of which one gives it a PostgreSQL.
macro_rules! on_both {
    ($($test:ident),*) => {
        mod sqlite {$(
            #[test]
            fn $test() {
                super::$test(None);
            }
        )*}
        mod postgres {$(
            #[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(Some(&super::Postgres::new()));
            }
        )*}
    };
}

on_both!(
    a_limit_of_100_passes_exactly_100,
    a_budget_is_not_overshot,
    each_message_is_counted_once_through_20_kills
);

fn a_limit_of_100_passes_exactly_100(postgres: Option<&Postgres>) {
    let site = Site::new(LIMIT);
    let (server, session, heard) =
        under_faults(&site, postgres, [25, 50], |server, session, _| attempt(server, session));
    assert_eq!(allowed(&server, &session), 100);
    // A fault can lose the answer to a decision that was committed. The caller then denies.
    assert!((100 - 2 * CLIENTS..=100).contains(&heard), "{heard}");
}

/// Parallel clients send one conversation again and again, which grows by a message whenever it is
/// answered. The server is killed 20 times, each in the midst of its work.
fn each_message_is_counted_once_through_20_kills(postgres: Option<&Postgres>) {
    let provider = Provider::start(Vec::new());
    let rules = puppet(
        "{on: Request, count: session}, {on: ToolCall, verdict: deny, count: session, reason: '{count}'}",
    );
    let site = Site::new(&format!("{}{}{rules}", provider.config("openai_compatible"), probe()));
    let ((session, token), answered) =
        (start(&site, postgres).session(json!({})), AtomicUsize::new(0));
    let send = |server: &Server, length: usize| {
        let messages = Vec::from_iter(
            (0..length).map(|it| json!({"role": "user", "content": it.to_string()})),
        );
        let request = server.request(&token, "POST /v1/chat/completions");
        request
            .json(&json!({"model": "m1", "messages": messages}))
            .send()
            .is_ok_and(|it| it.status() == 200)
    };
    for _ in 0..20 {
        let (server, until) = (start(&site, postgres), answered.load(Ordering::SeqCst) + 3);
        let client = || {
            while send(&server, answered.load(Ordering::SeqCst) + 1) {
                if answered.fetch_add(1, Ordering::SeqCst) + 1 == until {
                    server.signal(Signal::KILL);
                }
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(client)));
    }
    let (server, messages) = (start(&site, postgres), answered.into_inner() + 1);
    assert!(send(&server, messages));
    let judged = server.get(&format!("/v1/audit?session={session}&phase=request&limit=1000"));
    assert_eq!(judged["data"].as_array().unwrap().len(), messages);
    assert_eq!(server.shell(&session, "ls")["reason"], messages.to_string());
    assert_eq!(server.get("/v1/audit/verify")["whole"], true);
}

fn a_budget_is_not_overshot(postgres: Option<&Postgres>) {
    const CAP: f64 = 0.15;
    let provider = Provider::start(Vec::new());
    let budget = format!(
        "policies: {{budget: {{handler: cost.cost_budget, factory_params: {{max_cost_usd: {CAP}}}}}}}"
    );
    let site = Site::new(&(provider.config("openai_compatible") + &budget));
    // As long as the provider says that it is.
    let prompt = "1 ".repeat(500);
    let (server, session, _) = under_faults(&site, postgres, [15, 30], |server, _, token| {
        match server.chat(token, "m1", &prompt) {
            200 => Some(true),
            _ => {
                let denials = server
                    .request(ADMIN, "GET /v1/audit?policy=budget&decision=DENY")
                    .send()
                    .ok()?;
                denials.json::<Value>().ok()?["data"].get(0).map(|_| false)
            }
        }
    });
    let billed = provider.requests().len() as f64 * COST_PER_REPLY;
    let usage = &server.get(&format!("/v1/sessions/{session}"))["usage"];
    let counted: f64 =
        ["total_cost_usd", "held_usd"].map(|key| usage[key].as_f64().unwrap()).iter().sum();
    assert!(billed <= CAP && billed <= counted + 1e-9, "{billed} {usage}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lost_database_denies_until_it_is_back() {
    let (provider, postgres) = (Provider::start(Vec::new()), Postgres::new());
    let site = Site::new(&(provider.config("openai_compatible") + LIMIT));
    let server = postgres.replica(&site);
    let (session, token) = server.session(json!({}));
    assert_eq!(attempt(&server, &session), Some(true));
    assert_eq!(health(&server), [200, 200]);
    postgres.crash();
    assert_eq!(health(&server), [200, 503]);
    assert_eq!(
        (attempt(&server, &session), server.chat(&token, "m1", "a"), provider.requests().len()),
        (None, 500, 0)
    );
    server.logged("everything is denied");
    postgres.start();
    assert_eq!((eventually(|| attempt(&server, &session)), allowed(&server, &session)), (true, 2));
    server.logged("the store works again");
    assert_eq!(health(&server), [200, 200]);
}

/// A small file system in memory, until it is dropped.
struct Disk(std::path::PathBuf);

impl Drop for Disk {
    fn drop(&mut self) {
        _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_denies_until_there_is_room() {
    let site = Site::new(LIMIT);
    let disk = Disk(site.path("home"));
    assert!(
        Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=32m", "small"])
            .arg(&disk.0)
            .status()
            .unwrap()
            .success()
    );
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    let mut filler = fs::File::create(site.path("home/filler")).unwrap();
    while filler.write_all(&[0; 4096]).is_ok() {}

    let passed = (0..50).take_while(|_| attempt(&server, &session) == Some(true)).count();
    let refused = server.shell(&session, "ls");
    assert!(
        refused["decision"] == "DENY" && text(&refused["reason"]).contains("disk is full"),
        "{refused}"
    );
    assert_eq!(health(&server), [200, 503]);
    filler.set_len(0).unwrap();
    assert_eq!(health(&server), [200, 200]);
    assert_eq!(
        passed + (0..).take_while(|_| attempt(&server, &session) == Some(true)).count(),
        100
    );
    assert_eq!(
        (allowed(&server, &session), &server.get("/v1/audit/verify")["whole"]),
        (100, &json!(true))
    );
}

#[test]
fn memory_descriptors_and_holds_stay_flat_while_sessions_come_and_go() {
    let provider = Provider::start(Vec::new());
    let policies = "policies: {mask: {handler: pii.mask}, budget: {handler: cost.cost_budget, factory_params: {max_cost_usd: 1}}}";
    let site = Site::new(&(provider.config("openai_compatible") + policies));
    let server = Server::start(&site);
    let process = format!("/proc/{}", server.process.id());
    let after = |sessions: usize| {
        for number in 0..sessions {
            let (session, token) = server.session(json!({}));
            assert_eq!(
                server.chat(
                    &token,
                    "m1",
                    &format!("Write to user{number}@lovelace.org. {}", "Go on. ".repeat(500))
                ),
                200
            );
            server.shell(&session, "ls");
            server.end(&session);
        }
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        let kilobytes = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
        (
            kilobytes.parse::<usize>().unwrap(),
            fs::read_dir(format!("{process}/fd")).unwrap().count(),
        )
    };
    let (warm, later) = (after(200), after(600));
    assert!(later.0 < warm.0 + 6000 && later.1 <= warm.1 + 2, "{warm:?} {later:?}");
    assert_eq!(site.query("SELECT id FROM holds"), [""; 0]);
}
