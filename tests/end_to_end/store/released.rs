//! What the release 443f7c0 wrote and built. If a test fails here, the host has broken its promise.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::harness::{Site, assert_says, finish, repository, text};
use crate::support::postgres::Postgres;
use crate::support::server::{ADMIN, Server};

pub fn fixture(path: &str) -> PathBuf {
    repository("tests/fixtures/443f7c0").join(path)
}

/// A site with the release's configuration, and a copy of one of its data folders.
pub fn site_with(store: &str) -> Site {
    let site = Site::new(&fs::read_to_string(fixture("checkrein.yaml")).unwrap());
    site.write("replies.yaml", fs::read(fixture("replies.yaml")).unwrap());
    fs::create_dir_all(site.path("home/.local/share")).unwrap();
    let mut copy = site.program("cp");
    copy.arg("-R").arg(fixture(store).join("data")).arg(site.path("home/.local/share/checkrein"));
    finish(&mut copy, "").said("");
    site
}

/// Checks that all which the release answered is still answered. Later releases may add keys.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match then {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, it)| assert_holds(&now[key], it, &format!("{at}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{at}");
            items.iter().zip(0..).for_each(|(it, n)| assert_holds(&now[n], it, at));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

fn is_whole_and_goes_on(site: &Site, store: &str, database: Option<&str>) {
    let facts = fs::read(fixture(store).join("facts.json")).unwrap();
    let facts: Value = serde_json::from_slice(&facts).unwrap();
    let url = database.map(|url| ("CHECKREIN_DATABASE_URL", url));
    let trail = || finish(site.checkrein(&["audit", "verify", "--json"]).envs(url), "").lines();
    let server = Server::spawn(Server::command(site).envs(url));
    assert_holds(&trail()[0], &facts["trail"], "the trail");

    let admin = site.read("home/.local/share/checkrein/admin.token").unwrap();
    let get = |path: &str| server.ok(admin.trim(), &format!("GET {path}"), Value::Null);
    for (path, then) in facts["reads"].as_object().unwrap() {
        assert_holds(&get(path), then, path);
    }
    assert_eq!(get("/v1/agents/codex")["edits"]["approval_mode"], "strict");
    assert_eq!(get("/v1/providers")["data"][0]["edits"]["retry"]["max_retries"], 1);
    let waiting = get(&format!("/v1/approvals/{}", text(&facts["pending"])));
    assert_eq!(waiting["event"]["data"]["arguments"]["command"], "make");
    // The server was killed with this request in flight, so its money is not free again.
    let held = &get(&format!("/v1/sessions/{}", text(&facts["held"])))["usage"];
    let kept = ["held_usd", "total_cost_usd"].map(|key| held[key].as_f64().unwrap());
    assert_eq!(kept[0] + kept[1], 1.0, "{held}");

    let by_model = get("/v1/report?since=2020-01-01&by=model");
    let sessions = get("/v1/sessions");
    let spent = sessions["data"].as_array().unwrap().iter().filter(|it| it["parent"].is_null());
    let spent: f64 = spent.map(|it| it["usage"]["total_cost_usd"].as_f64().unwrap()).sum();
    assert!((by_model["total"]["cost_usd"].as_f64().unwrap() - spent).abs() < 1e-9, "{by_model}");

    let users = get("/v1/users")["data"].take();
    let has =
        |key: &Value| users.as_array().unwrap().iter().any(|user| user["name"] == key["user"]);
    assert!(get("/v1/keys")["data"].as_array().unwrap().iter().all(has), "{users}");

    let token = |name: &str| text(&facts["tokens"][name]);
    let status = |name, route| server.call(&token(name), route, Value::Null).0;
    assert_eq!(status("metrics", "GET /metrics"), 200);
    assert_eq!(status("revoked", "GET /v1/sessions"), 401);
    assert_eq!(server.call(&token("agent"), "POST /v1/sessions", json!({})).0, 200);

    // The reason for a denial and the original of a masked address both outlive the upgrade.
    let mut history = facts["history"].as_array().unwrap().clone();
    history.push(json!({"role": "tool", "tool_call_id": "call_0_0", "content": "no such tool"}));
    let chat = json!({"model": "m1", "messages": history});
    server.ok(&token("session"), "POST /v1/chat/completions", chat);
    let session = format!("/v1/sessions/{}", text(&facts["session"]));
    assert_eq!(get(&session)["usage"]["total_cost_usd"], 0.0045);

    let decide = |command: &str| {
        let call = json!({"name": "Bash", "arguments": {"command": command}});
        let event = json!({"event": {"type": "tool_call", "data": call}});
        server.ok(&token("user"), &format!("POST {session}/evaluate"), event)
    };
    // The release kept an approval of `git push origin feature` that covered this as well.
    assert_eq!(decide("git push origin main")["decision"], "ASK");
    // Of the six calls that the session may make, the release counted some.
    let allowed = (0..6).filter(|_| decide("ls")["decision"] == "ALLOW").count();
    assert_eq!(allowed, 2);
    assert_eq!(trail()[0]["whole"], true);
}

#[test]
fn its_sqlite_store_and_data_folder_open_whole() {
    let site = site_with("sqlite");
    is_whole_and_goes_on(&site, "sqlite", None);
    site.command(&["missions", "8f81cf6d200e"]).said("Mend add");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn its_postgresql_store_opens_whole() {
    let (site, postgres) = (site_with("postgres"), Postgres::new());
    let mut restore = site.program("psql");
    restore.args(["--set=ON_ERROR_STOP=1", &postgres.url(), "--file"]);
    finish(restore.arg(fixture("postgres/dump.sql")), "").said("COPY");
    is_whole_and_goes_on(&site, "postgres", Some(&postgres.url()));
}

#[test]
fn its_exported_session_is_replayed() {
    let export = fixture("session.jsonl");
    site_with("sqlite")
        .invoke("replay", &[export.to_str().unwrap()], "")
        .said("Of 8 decisions in 1 session");
}

#[test]
fn a_component_from_each_of_its_sdks_passes_its_scenarios() {
    for (language, passed) in [("rust", 3), ("python", 14), ("typescript", 16)] {
        let path = |name| fixture("components").join(language).join(name).display().to_string();
        Site::new("")
            .policy(&["test", &path("scenarios"), "--module", &path("policy.wasm")])
            .said(&format!("{passed} passed, 0 failed"));
    }
}

#[test]
fn a_stored_policy_that_is_now_refused_denies_until_it_is_mended() {
    let site = site_with("sqlite");
    let entry = json!({"handler": "access.commands", "factory_params": {"deny": ["make, cmake"]}});
    let changed = site.column(&format!(
        "UPDATE policies SET entry = '{entry}' WHERE name = 'skills' RETURNING id"
    ));
    let server = Server::start(&site);
    server.ok(ADMIN, "POST /v1/config/reload", Value::Null);
    let (session, _) = server.session(json!({}));
    assert_says(&server.shell(&session, "ls"), "must mend or delete the stored policy `skills`");
    let mended = json!({"factory_params": {"deny": ["make", "cmake"]}});
    server.ok(ADMIN, &format!("PATCH /v1/policies/{}", changed[0]), mended);
    assert_eq!(
        ["ls", "cmake"].map(|it| server.shell(&session, it)["decision"].take()),
        ["ALLOW", "DENY"]
    );
}
