//! The OpenAPI document, and the server under requests that are generated from it.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::belongings::Belongings;
use crate::support::harness::{Site, finish, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

#[test]
fn each_operation_has_an_id_of_its_own_a_summary_and_a_reply() {
    let site = Site::new("");
    let mut ids = HashSet::new();
    for (route, operation) in Server::start(&site).operations() {
        assert!(ids.insert(text(&operation["operationId"])), "{route}");
        assert!(
            operation["summary"].is_string() && operation["responses"]["200"].is_object(),
            "{route}"
        );
    }
}

#[test]
#[ignore = "needs openapi-spec-validator and schemathesis"]
fn the_document_is_valid_and_schemathesis_finds_no_server_error() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    let document = server.get("/openapi.json");
    assert_eq!(document["openapi"], "3.1.0");
    site.write("work/openapi.json", document.to_string());
    let run = |program: &str, args: &[&str]| {
        let ran = finish(site.program(program).args(args), "");
        assert_eq!(ran.status, Some(0), "{}{}", ran.stdout, ran.stderr);
        println!("{}", ran.stdout);
    };
    run("openapi-spec-validator", &["--schema", "3.1", "openapi.json"]);

    // Real ids take the generated bodies past the first look-up.
    let Belongings { session, policy, approval, .. } = Belongings::of(&server, ADMIN);
    let settings = format!(
        r#"hooks = "hooks.py"

[[operations]]
include-path-regex = "^/v1/sessions/.id./"
parameters = {{ "path.id" = "{session}", "path.policy_id" = "{policy}", "query.stopped" = "false" }}

[[operations]]
include-path-regex = "^/v1/approvals/"
parameters = {{ "path.id" = "{approval}" }}
"#
    );
    site.write("work/schemathesis.toml", settings);
    let alias = r#"schemathesis.serializer.alias("application/wasm", "application/octet-stream")"#;
    site.write("work/hooks.py", format!("import schemathesis\n{alias}\n"));
    // With its decision made, a long poll for it returns at once.
    server.answer(ADMIN, &approval, "decline");
    // Some routes wait for a person, so each question that they raise is declined.
    let decline_all = || {
        let (_, listed) = server.call(ADMIN, "GET /v1/approvals", Value::Null);
        for question in listed["data"].as_array().into_iter().flatten() {
            let route = format!("POST /v1/approvals/{}", text(&question["id"]));
            server.call(ADMIN, &route, json!({"action": "decline"}));
        }
    };
    let fuzz = || {
        run(
            "schemathesis",
            &[
                "run",
                "openapi.json",
                &format!("--url={}", server.url),
                &format!("--header=Authorization: Bearer {ADMIN}"),
                "--checks=not_a_server_error,content_type_conformance,response_schema_conformance",
                "--phases=coverage,fuzzing",
                "--seed=1",
                "--max-examples=20",
                "--generation-database=none",
                "--suppress-health-check=all",
                "--request-timeout=120",
                // It never ends.
                "--exclude-path=/v1/events",
            ],
        )
    };
    std::thread::scope(|scope| {
        let fuzzing = scope.spawn(fuzz);
        while !fuzzing.is_finished() {
            decline_all();
            std::thread::sleep(Duration::from_millis(300));
        }
    });
    assert_eq!(server.get("/v1/audit/verify")["whole"], true);
    assert!(!server.log().contains(" ERROR "), "{}", server.log());
}
