//! Uploads, their versions, and the state that passes between them.

use serde_json::{Value, json};

use crate::support::harness::{Site, repository, text};
use crate::support::server::{ADMIN, Server};
use crate::support::uploads::{broken, file, install, tally, upload};

/// A server on version 1, with a session and one policy that has these parameters.
fn counting(site: &Site, params: Value) -> (Server, String) {
    let server = Server::start(site);
    install(&server, 1);
    server.ok(
        ADMIN,
        "POST /v1/policies",
        json!({"handler": "test.tally", "factory_params": params}),
    );
    let (session, _) = server.session(json!({}));
    (server, session)
}

fn count(server: &Server, session: &str) -> String {
    text(&server.shell(session, "ls")["reason"])
}

#[test]
fn a_version_that_cannot_read_the_new_form_gets_its_old_value_back() {
    let site = Site::new("");
    let (server, session) = counting(&site, json!({}));
    assert_eq!(count(&server, &session), "v1 1");
    install(&server, 2);
    assert_eq!([(); 2].map(|()| count(&server, &session)), ["v2 2", "v2 3"]);
    drop(server);

    let server = Server::start(&site);
    assert_eq!(count(&server, &session), "v2 4");
    let first = text(&server.get("/v1/modules")["data"][0]["digest"]);
    server.ok(ADMIN, &format!("POST /v1/modules/{first}/activate"), Value::Null);
    assert_eq!(count(&server, &session), "v1 2");
    install(&server, 2);
    assert_eq!(count(&server, &session), "v2 3");
}

#[test]
fn a_failed_migration_denies_and_leaves_the_value_as_it_was() {
    let site = Site::new("");
    let (server, session) = counting(&site, json!({"stubborn": true}));
    count(&server, &session);
    install(&server, 2);
    let reason = count(&server, &session);
    assert!(
        reason.contains("could not migrate the value `calls` from version 1.0.0: it will not"),
        "{reason}"
    );
    install(&server, 1);
    assert_eq!(count(&server, &session), "v1 2");
}

#[test]
fn a_bad_upload_says_why_and_changes_nothing() {
    let site = Site::new(&format!(
        "policy_modules: [{:?}]",
        repository("examples/quickstart/protected_files.wasm")
    ));
    let (server, session) = counting(&site, json!({"obsolete": true}));
    let before = server.get("/v1/modules");
    let unfit = [
        (tally(2), "obsolete"),
        (file("examples/quickstart/protected_files.wasm"), "`policy_modules`"),
    ];
    for (bytes, words) in broken().into_iter().chain(unfit) {
        let (status, answer) = upload(&server, bytes);
        assert!(
            [400, 409].contains(&status) && answer.to_string().contains(words),
            "{words}: {answer}"
        );
    }
    assert_eq!((server.get("/v1/modules"), count(&server, &session)), (before, "v1 1".into()));
}

#[test]
fn a_module_is_in_use_while_any_level_names_it() {
    let site = Site::new("{}");
    let server = Server::start(&site);
    let (old, digest) = (install(&server, 1), install(&server, 2));
    let delete =
        |digest: &str| server.call(ADMIN, &format!("DELETE /v1/modules/{digest}"), Value::Null).0;
    let disabled = json!({"handler": "test.tally", "enabled": false});

    let policy = text(&server.ok(ADMIN, "POST /v1/policies", disabled.clone())["id"]);
    assert_eq!((delete(&digest), delete(&old), delete(&old)), (409, 200, 404));
    server.ok(ADMIN, &format!("DELETE /v1/policies/{policy}"), Value::Null);

    let (session, _) = server.session(json!({"policies": [disabled]}));
    assert_eq!(delete(&digest), 409);
    server.end(&session);

    for (config, status) in
        [("agents: {a: {policies: {t: {handler: test.tally}}}}", 409), ("{}", 200)]
    {
        site.write("c.yaml", config);
        server.ok(ADMIN, "POST /v1/config/reload", Value::Null);
        assert_eq!(delete(digest.trim_start_matches("sha256:")), status);
    }
    assert_eq!(site.query("SELECT digest FROM module_parts"), [""; 0]);
}

#[test]
fn a_new_version_reaches_the_files_policies_and_a_live_sessions() {
    let site = Site::new("");
    install(&Server::start(&site), 1);
    site.write("c.yaml", "agents: {counted: {policies: {t: {handler: test.tally}}}}");
    let server = Server::start(&site);
    let sessions = [json!({"agent": "counted"}), json!({"policies": [{"handler": "test.tally"}]})];
    let sessions = sessions.map(|body| server.session(body).0);
    assert_eq!(sessions.each_ref().map(|session| count(&server, session)), ["v1 1"; 2]);
    install(&server, 2);
    assert_eq!(sessions.each_ref().map(|session| count(&server, session)), ["v2 2"; 2]);
}
