//! Keys, logins and the removal of a user.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{log_in, open, status};
use crate::support::entries::ASK;
use crate::support::harness::{Site, eventually, finish, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

#[test]
fn a_key_shows_its_last_use_and_ends_with_its_sessions_tokens_when_it_expires() {
    let site = Site::new("");
    let server = Server::start(&site);
    let lasting = server.cli(&site, &["keys", "issue", "ann", "--expires", "30d"]);
    let listed =
        || server.cli(&site, &["keys", "list", "--user", "ANN", "--json"]).lines().remove(0);
    assert!(listed()["last_used_at"].is_null() && listed()["expires_at"].is_string());
    assert_eq!(status(&server, lasting.stdout.trim(), "GET /v1/sessions"), 200);
    assert!(listed()["last_used_at"].is_string());

    let (key, opened) = eventually(|| {
        let key = text(
            &server.ok(ADMIN, "POST /v1/keys", json!({"user": "bob", "expires_in": 2}))["token"],
        );
        let (code, opened) = server.call(&key, "POST /v1/sessions", json!({}));
        (code == 200).then_some((key, opened))
    });
    eventually(|| (status(&server, &key, "GET /v1/sessions") == 401).then_some(()));
    assert_eq!(status(&server, &text(&opened["token"]), "GET /v1/models"), 401);
    let past = json!({"user": "bob", "expires_at": "2020-01-01"});
    assert_eq!(server.call(ADMIN, "POST /v1/keys", past).1["error"]["field"], "expires_at");
}

#[test]
fn removing_a_user_ends_all_that_is_theirs_under_any_spelling() {
    let site = Site::new(ASK);
    let server = Server::start(&site);
    let [key, agent] =
        [("Zoë", "user"), (" ZOË ", "agent")].map(|(user, role)| server.key(user, role));
    server.ok(ADMIN, "POST /v1/teams", json!({"name": "payments", "members": ["zoë", "bob"]}));
    let (opened, bob) =
        (server.ok(&agent, "POST /v1/sessions", json!({})), server.key("bob", "user"));
    let (session, bobs) = (text(&opened["id"]), open(&server, &bob, json!({})));
    assert_eq!(server.ok(&key, &format!("GET /v1/sessions/{session}"), Value::Null)["user"], "Zoë");
    let question = text(&server.shell(&session, "ls")["approval_id"]);
    let in_project = open(&server, &key, json!({"workspace": "/work"}));
    let route =
        format!("POST /v1/approvals/{}", text(&server.shell(&in_project, "make")["approval_id"]));
    server.ok(&key, &route, json!({"action": "accept", "scope": "always"}));
    let signed_in = server.request(&key, "POST /v1/sign-in").send().unwrap();
    let cookie =
        signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let csrf = text(&signed_in.json::<Value>().unwrap()["csrf"]);
    let in_browser = || {
        let (client, request) = server
            .request("", "GET /v1/sign-in")
            .header("cookie", &cookie)
            .header("x-checkrein-csrf", &csrf)
            .build_split();
        let mut request = request.unwrap();
        request.headers_mut().remove("authorization");
        client.execute(request).unwrap().status().as_u16()
    };
    assert_eq!(in_browser(), 200);

    server.cli(&site, &["users", "remove", "zoË"]).said("Sessions: 2. Questions: 1.");
    assert_eq!(server.get("/v1/standing-approvals?user=zoë")["data"], json!([]));
    for token in [&key, &agent, &text(&opened["token"])] {
        assert_eq!(status(&server, token, "GET /v1/models"), 401);
    }
    assert_eq!(in_browser(), 401);
    assert!(server.get(&format!("/v1/sessions/{session}"))["ended_at"].is_string());
    assert_eq!(server.get(&format!("/v1/approvals/{question}"))["status"], "withdrawn");
    assert_eq!(server.get("/v1/teams/payments")["members"], json!(["bob"]));
    assert_eq!(server.shell(&bobs, "ls")["decision"], "ASK");
    let users = server.cli(&site, &["users", "--json"]).lines();
    let removed =
        users.iter().filter(|it| it["removed_at"].is_string()).map(|it| text(&it["name"]));
    assert_eq!(Vec::from_iter(removed), ["Zoë"]);
    server.cli(&site, &["users", "remove", "nobody"]).failed("user");
}

#[test]
fn a_login_by_code_needs_no_identity_provider_and_leaves_nothing_to_set() {
    let provider = Provider::start(Vec::new());
    let teams = "teams: {apps: {members: [ann]}, search: {members: [ann]}}";
    let (site, laptop) = (Site::new(&(provider.config("anthropic") + teams)), Site::new(""));
    let server = Server::start(&site);
    let ann = server.key("ann", "user");
    let enter = |code: &str| {
        let approve = |key: &str, code: &str| {
            server.call(key, "POST /v1/logins/approve", json!({"code": code})).0
        };
        assert_eq!([approve(&ann, "AAAA"), approve(&server.key("ann", "agent"), code)], [400, 403]);
        assert_eq!(approve(&ann, &code.to_lowercase()), 200);
    };
    log_in(&laptop, &[&server.url, "--team", "Search"], enter)
        .noted("as ann until")
        .noted("billed to search");
    let file = "home/.local/share/checkrein/login.json";
    assert_eq!(laptop.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    laptop.command(&["run", "--agent", "builtin", "--json", "Say hello."]).ended(0, "completed");
    let session = server.get("/v1/sessions")["data"][0].take();
    assert_eq!(json!([session["user"], session["team"]]), json!(["ann", "search"]));
    // Only the login names the server, so a token that was set for another does not go to it.
    finish(laptop.checkrein(&["keys"]).env("CHECKREIN_ADMIN_TOKEN", ADMIN), "").failed("admin");
    laptop.command(&["audit", "list"]).said(&text(&session["id"]));
    laptop.command(&["report", "--since", "2020-01-01"]).said("search");

    let saved: Value = serde_json::from_str(&laptop.read(file).unwrap()).unwrap();
    laptop.command(&["logout"]).noted("Logged out.");
    assert_eq!(status(&server, &text(&saved["token"]), "GET /v1/sessions"), 401);

    // A login that has ended does not let a run go on without its server.
    log_in(&laptop, &[&server.url], enter).noted("billed to apps");
    server.ok(ADMIN, "DELETE /v1/users/ann", Value::Null);
    let refused = laptop.command(&["run", "--agent", "builtin", "Say hello."]);
    assert!(
        refused.status != Some(0) && refused.stderr.contains("checkrein login"),
        "{}",
        refused.stderr
    );
    assert_eq!(provider.requests().len(), 1);
}
