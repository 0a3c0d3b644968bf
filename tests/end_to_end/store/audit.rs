//! The audit trail, over REST and with `checkrein audit`.

use serde_json::{Value, json};

use crate::support::harness::{Ran, Site, finish, text};
use crate::support::server::Server;

const ONE_CALL: &str =
    "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}}\n";

fn audit(site: &Site, args: &[&str]) -> Ran {
    finish(site.checkrein(&["audit"]).args(args), "")
}

fn column(list: &Value, name: &str) -> Value {
    list["data"].as_array().unwrap().iter().map(|record| record[name].clone()).collect()
}

#[test]
fn a_user_reads_their_sessions_records_and_an_admins_changes_to_them() {
    let site = Site::new(ONE_CALL);
    let server = Server::start(&site);
    let ann = server.key("ann", "user");
    let [(anns, _), (bobs, _)] = ["ann", "bob"].map(|user| server.session(json!({"user": user})));
    for session in [&anns, &bobs, &anns] {
        server.shell(session, "ls");
    }
    server.end(&anns);

    let list = |query: &str| server.ok(&ann, &format!("GET /v1/audit?{query}"), Value::Null);
    let first = list("order=asc&limit=2");
    assert_eq!(column(&first, "decision"), json!(["ALLOW", "DENY"]));
    let rest = list(&format!("order=asc&limit=2&after={}", text(&first["next"])));
    assert_eq!((column(&rest, "user"), &rest["has_more"]), (json!(["admin"]), &json!(false)));
    for (query, phases) in [
        ("since=2020-01-01", json!(["change", "tool_call", "tool_call"])),
        ("decision=deny&policy=calls", json!(["tool_call"])),
        ("phase=change", json!(["change"])),
        ("until=2020-01-01T00:00:00Z", json!([])),
    ] {
        assert_eq!(column(&list(query), "phase"), phases, "{query}");
    }
    for field in ["phase", "decision", "since", "until", "order", "after"] {
        let (status, answer) = server.call(&ann, &format!("GET /v1/audit?{field}=x"), Value::Null);
        assert_eq!((status, &answer["error"]["field"]), (400, &json!(field)));
    }
    let printed = audit(&site, &["list", "--json", "--limit", "0"]).lines();
    assert_eq!(json!(printed), server.get("/v1/audit")["data"]);
    assert_eq!(audit(&site, &["list", "--user", "ann", "--limit", "1"]).stdout.lines().count(), 1);
    audit(&site, &["list", "--phase", "toolcall"]).refused("tool_call");
}

#[test]
fn two_servers_keep_one_chain_and_an_edit_breaks_it() {
    let site = Site::new(ONE_CALL);
    audit(&site, &["verify"]).refused("there is no store");
    let servers = [Server::start(&site), Server::start(&site)];
    std::thread::scope(|scope| {
        for server in &servers {
            let (session, _) = server.session(json!({}));
            scope.spawn(move || (0..20).for_each(|_| drop(server.shell(&session, "ls"))));
        }
    });
    let whole = servers[0].get("/v1/audit/verify");
    assert!(whole["whole"] == true && whole["records"].as_u64() >= Some(40), "{whole}");
    let ran = audit(&site, &["verify", "--expect", &text(&whole["head"])]);
    assert!(ran.status == Some(0) && ran.stdout.contains(&text(&whole["head"])), "{}", ran.stdout);
    let other = servers[1].get(&format!("/v1/audit/verify?expect=7:{}", "0".repeat(64)));
    assert_eq!(other["broken_at"], 7);

    site.query("UPDATE audit SET decision = 'ALLOW' WHERE id = 30 RETURNING decision");
    let ran = audit(&site, &["verify", "--json"]);
    assert_eq!((ran.status, &ran.lines()[0]["broken_at"]), (Some(1), &json!(30)));
    assert_eq!(ran.lines()[0], servers[1].get("/v1/audit/verify"));
}

#[test]
fn retention_removes_old_records_and_no_count() {
    let site = Site::new(ONE_CALL);
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    server.shell(&session, "ls");
    drop(server);
    let age = "UPDATE audit SET at_ms = at_ms - 3 * 86400000 RETURNING phase";
    let old = site.query(age).len();
    assert_eq!(audit(&site, &["prune", "--keep-days", "4", "--json"]).lines()[0]["records"], 0);

    site.write("c.yaml", format!("{ONE_CALL}store: {{audit_retention_days: 2}}"));
    let server = Server::start(&site);
    server.logged(&format!("pruned records={old}"));
    assert_eq!(server.get("/v1/audit?phase=tool_call")["data"], json!([]));
    assert_eq!(
        server.get("/v1/audit?user=retention")["data"][0]["event"]["action"],
        "audit.pruned"
    );
    assert_eq!(server.shell(&session, "ls")["decision"], "DENY");
    let found = server.get("/v1/audit/verify");
    assert!(found["whole"] == true && found["anchor"].is_string(), "{found}");
}
