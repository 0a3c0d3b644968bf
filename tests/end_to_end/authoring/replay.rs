//! `checkrein replay`, on recorded runs and on a server's sessions.

use serde_json::{Value, json};

use crate::support::builtin_agent::{builtin, shell};
use crate::support::events::call;
use crate::support::harness::{Ran, Site, probe, repository, text};
use crate::support::loopback::serve;
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

const OWN: &str = "preset: balanced
policies:
  mask: {handler: pii.mask}
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 4}}
  budget: {handler: cost.cost_budget, factory_params: {max_cost_usd: 5}}
  no_evil: {handler: test.tool_puppet, factory_params: {rules: [{when: evil, verdict: deny, reason: No evil.}]}}
";
const COMMANDS: [&str; 5] =
    ["echo ada@lovelace.org", "touch evil", "git --version", "true", "echo late"];

/// Each change as its policy, its two decisions and its count, with its first example's command.
fn changes(ran: &Ran) -> Vec<String> {
    let report = ran.said("decisions").lines().remove(0);
    let line = |change: &Value| {
        let command = change["examples"][0]["event"]["data"]["arguments"]["command"].as_str();
        let [policy, from, to] = ["policy", "from", "to"].map(|key| text(&change[key]));
        format!("{policy} {from} {to} {} {}", change["count"], command.unwrap_or("-"))
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

fn under(site: &Site, old: &str, new: &str, more: &[&str]) -> Ran {
    let own = site.read("c.yaml").unwrap();
    assert!(own.contains(old), "{old}");
    site.write("other.yaml", own.replace(old, new));
    site.command(&[&["replay", "-c", "../other.yaml"], more].concat())
}

fn replays_faithfully(provider: &Provider, site: &Site) {
    let (requests, records) = (provider.requests().len(), site.query("SELECT hash FROM audit"));
    let same = site.invoke("replay", &["--json", "--fail-on-change"], "");
    assert_eq!(changes(&same), [""; 0]);
    let recorded = site.query("SELECT hash FROM audit WHERE phase != 'change'").len();
    assert_eq!(
        (&same.lines()[0]["decisions"], &same.lines()[0]["not_comparable"]),
        (&json!(recorded), &json!(0))
    );

    let stricter =
        ("reason: No evil.}", "reason: No evil.}, {when: git, verdict: deny, reason: No git.}");
    assert_eq!(
        changes(&under(site, stricter.0, stricter.1, &["--json"])),
        ["no_evil ALLOW DENY 1 git --version"]
    );
    let ran = under(site, stricter.0, stricter.1, &["--fail-on-change"]);
    ran.exited(1, "no_evil: ALLOW → DENY, 1 time\n")
        .exited(1, "git --version\n      No git.")
        .exited(1, "cannot know what the agent would have done");
    assert_eq!(
        changes(&under(site, "limit: 4", "limit: 3", &["--json"])),
        ["calls ALLOW DENY 1 true"]
    );
    assert_eq!(
        changes(&under(site, "limit: 4", "limit: 9", &["--json"])),
        ["calls DENY ALLOW 1 echo late"]
    );
    let poorer = changes(&under(site, "max_cost_usd: 5", "max_cost_usd: 0.004", &["--json"]));
    assert!(poorer.len() == 1 && poorer[0].starts_with("budget ALLOW DENY"), "{poorer:?}");
    assert_eq!(
        (provider.requests().len(), site.query("SELECT hash FROM audit")),
        (requests, records)
    );
}

#[test]
fn a_run_changes_only_where_the_configuration_does() {
    let (provider, site) = builtin(COMMANDS.map(shell).into(), OWN);
    site.run(&["--write", "--loop", "standard"]).ended(0, "completed");
    replays_faithfully(&provider, &site);
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn so_does_a_run_of_claude_code() {
    let provider =
        Provider::start(COMMANDS.map(|command| ("Bash", json!({"command": command}))).into());
    let site = Site::new(&(provider.config("anthropic") + &probe() + OWN));
    site.run(&["--agent", "claude-code", "--write"]).ended(0, "completed");
    replays_faithfully(&provider, &site);
}

#[test]
fn an_export_replays_with_no_store_and_a_damaged_one_names_its_line() {
    let (_provider, site) = builtin(COMMANDS.map(shell).into(), OWN);
    let id = text(&site.run(&["--write"]).ended(0, "completed")["session"]);
    let export = site.command(&["sessions", "export", &id]).stdout;
    site.invoke("replay", &[&id[..8]], "").said("in 1 session, none would change");
    site.invoke("replay", &[&"0".repeat(32)], "").refused("there is no session");
    site.invoke("replay", &["--since", "2999-01-01"], "").refused("there is no session to replay");
    std::fs::remove_dir_all(site.path("home/.local")).unwrap();

    site.write("work/run.jsonl", format!("\u{feff}{}\r\n", export.replace('\n', "\r\n")));
    assert_eq!(
        changes(&under(&site, "limit: 4", "limit: 3", &["--json", "run.jsonl", "run.jsonl"])),
        ["calls ALLOW DENY 1 true"]
    );
    site.write("work/run.jsonl", &export[..export.len() - 9]);
    site.invoke("replay", &["run.jsonl"], "")
        .refused(&format!("run.jsonl:{}: this is not a line", export.lines().count()));
    site.write("work/run.jsonl", export.lines().next().unwrap());
    site.invoke("replay", &["run.jsonl"], "").refused("nothing to compare");
}

fn answer(server: &Server, asked: &Value, action: Value) {
    server.ok(ADMIN, &format!("POST /v1/approvals/{}", text(&asked["approval_id"])), action);
}

#[test]
fn approvals_and_other_levels_stand_as_they_were_recorded() {
    let site = Site::new(&(probe() + "policies:
  calls: {handler: test.puppet_always, factory_params: {rules: [{count: tree, limit: 4}]}}
  ask: {handler: test.tool_puppet, factory_params: {rules: [{when: risky, verdict: ask, reason: Sure?}]}}"));
    let server = Server::start(&site);
    let refusing = |word: &str| json!({"name": word, "handler": "test.tool_puppet", "factory_params": {"rules": [{"when": word, "verdict": "deny", "reason": "No."}]}});
    server.ok(ADMIN, "POST /v1/policies", refusing("added"));
    let (root, _) = server.session(json!({"policies": [refusing("private")]}));
    let (child, _) = server.session(json!({"parent": root}));

    answer(&server, &server.shell(&root, "risky 1"), json!({"action": "decline"}));
    answer(
        &server,
        &server.shell(&root, "risky 2"),
        json!({"action": "accept", "scope": "session"}),
    );
    let later = [
        (&root, "risky 2"),
        (&child, "private"),
        (&child, "added"),
        (&child, "fourth"),
        (&root, "fifth"),
    ];
    let decisions =
        later.map(|(session, command)| text(&server.shell(session, command)["decision"]));
    assert_eq!(decisions, ["ALLOW", "DENY", "DENY", "ALLOW", "DENY"]);

    let replay = |more: &[&str]| server.cli(&site, &[&["replay", "--json", &child], more].concat());
    let same = replay(&["-c", "../c.yaml"]);
    assert_eq!((changes(&same).len(), &same.lines()[0]["decisions"]), (0, &json!(7)));
    assert_eq!(
        changes(&under(&site, "verdict: ask", "verdict: none", &["--json"])),
        ["ask ASK ALLOW 3 risky 1"]
    );

    let module = repository("tests/guests/probe.wasm");
    let module = ["--module", module.to_str().unwrap()];
    assert_eq!(changes(&replay(&module)), [""; 0]);
    let anew = [
        "--handler",
        "test.puppet",
        "--params",
        "{rules: [{when: fourth, verdict: ask, reason: Hm.}]}",
    ];
    assert_eq!(
        changes(&replay(&[&module[..], &anew].concat())),
        ["test.puppet ALLOW ASK 1 fourth"]
    );
}

#[test]
fn a_policy_reads_the_same_teams_as_it_did_at_the_server() {
    let expression = "'contractors' in event.context.actor.teams && event.context.actor.team == 'search' ? {'result': 'DENY', 'reason': 'Not for contractors.'} : {'result': 'ALLOW'}";
    let rule = json!({"handler": "cel.cel_policy", "factory_params": {"expression": expression}});
    let site = Site::new(&format!(
        "policies: {{rule: {rule}}}\nteams: {{contractors: {{members: [ann]}}, apps: {{members: [ann]}}}}"
    ));
    let server = Server::start(&site);
    // Only a session names `search`, which is not Ann's first team. Only the file names `contractors`.
    server.cli(&site, &["teams", "add", "search", "--members", "ann"]).said("search");
    let ann = server.key("ann", "user");
    let decisions = ["search", "apps"].map(|team| {
        let session = server.ok(&ann, "POST /v1/sessions", json!({"team": team}));
        text(&server.shell(&text(&session["id"]), "ls")["decision"])
    });
    assert_eq!(decisions, ["DENY", "ALLOW"]);

    let same = server.cli(&site, &["replay", "--json", "-c", "../c.yaml"]);
    assert_eq!(changes(&same), [""; 0]);
    assert_eq!(same.lines()[0]["decisions"], 2);
    assert_eq!(
        changes(&under(&site, "'contractors' in", "'staff' in", &["--json"])),
        ["rule DENY ALLOW 1 ls"]
    );
}

#[test]
fn a_policy_that_calls_out_gets_the_recorded_answer_and_no_other() {
    let (url, outside) = serve(axum::Router::new().fallback(async || "closed"));
    let rule = format!("{{get: ['{url}/ticket', []], verdict: deny, reason: '{{answer}}'}}");
    let entry = format!(
        "handler: test.tool_puppet, grants: {{http: [{{origin: '{url}'}}]}}, factory_params: {{rules: [{rule}]}}"
    );
    let site = Site::new(&format!("{}policies: {{ticket: {{{entry}}}}}", probe()));
    let server = Server::start(&site);
    assert_eq!(server.shell(&server.session(json!({})).0, "ls")["reason"], "200 closed");
    drop((server, outside));

    let softer = under(&site, "verdict: deny", "verdict: ask", &["--json"]);
    assert_eq!(changes(&softer), ["ticket DENY ASK 1 ls"]);
    under(&site, "/ticket", "/other", &[]).said("1 more could not be compared");
}

#[test]
fn policies_that_were_added_over_rest_are_tried_as_the_server_would_run_them() {
    let site = Site::new(
        "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 2}}}",
    );
    let (server, module) =
        (Server::start(&site), repository("examples/quickstart/protected_files.wasm"));
    let module = module.to_str().unwrap();
    server.cli(&site, &["policy", "push", module, "--params", "{names: [a]}"]).said("is in force");
    server.ok(ADMIN, "POST /v1/policies", json!({"name": "second", "handler": "example.protected_files", "factory_params": {"names": ["b"]}}));
    let (session, _) = server.session(json!({}));
    let write = |name| call("Write", json!({"file_path": name}));
    let deniers = ["a", "b", "a"].map(|name| server.ok(ADMIN, &format!("POST /v1/sessions/{session}/evaluate"), write(name))["policy"].clone());
    assert_eq!(deniers, ["example.protected_files", "second", "calls"]);

    assert_eq!(changes(&under(&site, "limit: 2", "limit: 9", &["--json"])), [""; 0]);
    let allowing = "{ok: {handler: function.make_fixed_action_callable}, calls:";
    assert_eq!(
        changes(&under(&site, "{calls:", allowing, &["--json"])),
        ["example.protected_files DENY ALLOW 1 -", "second DENY ALLOW 1 -"]
    );
    // From afar the upload cannot be run, so it is not known whether that ALLOW would skip it.
    server.cli(&site, &["replay", "-c", "../other.yaml"]).said("2 more could not be compared");
    let anew = |params| {
        changes(&server.cli(&site, &["replay", "--json", "--module", module, "--params", params]))
    };
    assert_eq!(
        (anew("{names: [a]}").len(), anew("{names: []}")),
        (0, vec!["example.protected_files DENY ALLOW 1 -".into()])
    );
    site.write("c.yaml", "trust: {require_signature: true}");
    server
        .cli(&site, &["replay", "-c", "../c.yaml", "--module", module])
        .refused("it is not signed");
}
