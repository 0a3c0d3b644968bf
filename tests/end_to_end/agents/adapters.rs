//! The `adapter` command, third parties' adapters, and what becomes of a run's settings.

use std::fs;

use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{Ran, Site, assert_says, finish, repository};
use crate::support::provider::{ANSWER, Provider};
use crate::support::server::{ADMIN, Server};

const SEARCH_KEY: &str = "search-key-\"81d7a0";

fn examples() -> String {
    let [pack, component] =
        ["pi-reviewer", "one-shot.wasm"].map(|name| repository("examples/adapters").join(name));
    format!("adapters: [{pack:?}, {component:?}]\n")
}

fn adapter(site: &Site, args: &[&str]) -> Ran {
    finish(site.checkrein(&["adapter"]).args(args).args(["-c", "../c.yaml"]), "")
}

fn rendered(site: &Site, agent: &str) -> Value {
    let ran = adapter(site, &["render", "--agent", agent]);
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr))
}

#[test]
fn the_manuals_tables_are_what_the_packs_say() {
    let tables = adapter(&Site::new(""), &["list", "--markdown"]).stdout;
    assert!(tables.contains("| zoo | messages | unverified |"), "{tables}");
    let page = fs::read_to_string(repository("docs/reference/agents.md")).unwrap();
    assert!(
        page.contains(&format!("\n\n{tables}\n")),
        "put these in docs/reference/agents.md:\n{tables}"
    );
}

#[test]
fn render_needs_no_provider_and_gives_secrets_by_name() {
    let search = "agent: {web_search: {enabled: true, credentials: {exa: MAIN_KEY}}}";
    let site = Site::new(&(examples() + search));
    let omp = rendered(&site, "oh-my-pi");
    assert_eq!(
        (&omp["argv"][0], &omp["env"]["EXA_API_KEY"]),
        (&json!("omp"), &json!({"secret": "search.exa"}))
    );
    assert_eq!(omp["manifest"]["web_search.credentials.exa"]["delivery"], "injected");
    assert_eq!(rendered(&site, "one-shot")["env"]["TOKEN"], json!({"secret": "gateway-token"}));
    let instructions = &rendered(&site, "pi-reviewer")["files"][".pi/APPEND_SYSTEM.md"];
    assert!(instructions.as_str().unwrap().contains("code in /workspace."));

    adapter(&site, &["render", "--model", "{env:HOME}"]).refused("no braces");
    adapter(&site, &["render", "--agent", "pi", "--model", "new"]).refused("`context_window`");
    adapter(&site, &["render", "--agent", "builtin"]).refused("has no adapter");
    let listed = adapter(&site, &["list", "--json"]).lines().remove(0);
    let last = listed["data"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["name"], &last["verified"]), (&json!("one-shot"), &json!(false)));
}

#[test]
fn check_names_each_mistake_in_adapters_and_search_settings() {
    let policy = repository("tests/guests/probe.wasm");
    let site = Site::new(&format!(
        "adapters: [kilo, gone, {policy:?}]
agent:
  context_compaction: {{threshold_percent: 0}}
  web_search:
    credentials: {{tavilly: A, exa: pasted-key-1234}}
    searxng: {{endpoint: 'https://ann:pasted-key@search.example'}}"
    ));
    site.write("kilo/pack.yaml", "{program: a, install: b, wires: [chat]}");
    let ran = site.invoke("check", &[], "");
    for words in [
        "already an agent `kilo`",
        "gone cannot be loaded",
        "probe.wasm cannot be loaded",
        "threshold_percent",
        "Did you mean `tavily`?",
        "`exa` takes the name of an environment variable",
        "no user or password",
    ] {
        ran.refused(words);
    }
    assert!(!ran.stderr.contains("pasted-key"), "{}", ran.stderr);
}

#[test]
fn a_server_judges_by_a_third_partys_tool_map() {
    let site = Site::new("{adapters: [mine], preset: balanced}");
    let pack =
        "{program: a, install: b, wires: [chat], tools: {act: {kind: shell, scripts: [line]}}}";
    site.write("mine/pack.yaml", pack);
    let server = Server::start(&site);
    let judge = |agent: &str| {
        let (session, _) = server.session(json!({"agent": agent}));
        let event = call("act", json!({"line": "git push --force origin main"}));
        server.ok(ADMIN, &format!("POST /v1/sessions/{session}/evaluate"), event).to_string()
    };
    assert_eq!(["mine", "pi"].map(|agent| judge(agent).contains("DENY")), [true, false]);
}

#[test]
#[ignore = "needs pi and curl"]
fn each_example_adapter_runs() {
    let provider = Provider::start(vec![("read", json!({"path": "a.txt"}))]);
    let site = Site::new(&(provider.config("openai_compatible") + &examples()));
    site.write("work/a.txt", "to be reviewed");
    for agent in ["one-shot", "pi-reviewer"] {
        assert_eq!(site.run(&["--agent", agent]).ended(0, "completed")["answer"], ANSWER);
    }
    assert!(provider.results()[0].contains("to be reviewed"));
    assert!(provider.requests()[1].to_string().contains("Report each fault"));
}

#[test]
#[ignore = "needs curl"]
fn the_agent_gets_only_a_stand_in_for_a_search_credential() {
    let provider = Provider::start(vec![]);
    let site = Site::new(&format!(
        "{}adapters: [leaky]
agent:
  default: leaky
  web_search: {{enabled: true, timeout_seconds: 5, credentials: {{exa: EXA, jina: EXA, kagi: UNSET}}}}",
        provider.config("openai_compatible")
    ));
    site.write(
        "leaky/pack.yaml",
        r#"{program: sh, install: none, wires: [chat], args: ["{{ home }}/run"], templates: {run: run},
secret_env: {TOKEN: gateway-token, KEY: "{{ web_search.credentials.exa }}", KAGI: "{{ web_search.credentials.kagi }}"}}"#,
    );
    site.write(
        "leaky/run",
        r#"env | grep -e search-key -e ^KEY= -e ^KAGI= | tee seen
printf '{"model": "m1", "messages": [{"role": "user", "content": "found %s"}]}' "$KEY" |
  curl -s --json @- -H "Authorization: Bearer $TOKEN" {{ gateway_url }}/v1/chat/completions
exit 1"#,
    );
    let mut command = site.checkrein(&["run", "-c", "../c.yaml", "--json", "--write", "-v", "hi"]);
    let ran = finish(command.env("EXA", SEARCH_KEY), "");
    let summary = ran.ended(1, "failed");
    let seen = site.read("work/seen").unwrap();
    let stand_in = seen.trim().strip_prefix("KEY=").unwrap();
    assert!(stand_in.starts_with("checkrein_stand_in_") && seen.lines().count() == 1, "{seen}");
    assert_says(&summary, stand_in);
    assert_eq!(provider.requests()[0]["messages"][0]["content"], format!("found {stand_in}"));
    let stored = site.query("SELECT event FROM audit WHERE event IS NOT NULL");
    assert!(!format!("{stored:?}{}{}", ran.stdout, ran.stderr).contains("81d7a0"));

    let manifest = &summary["manifest"];
    assert_eq!(manifest["web_search.credentials.exa"]["delivery"], "injected");
    for field in ["credentials.jina", "credentials.kagi", "timeout_seconds"] {
        assert_eq!(manifest[format!("web_search.{field}")]["delivery"], "not_applicable");
        assert!(ran.stderr.contains(&format!("`agent.web_search.{field}` has no effect")));
    }
    assert!(stored.iter().any(|event| event.contains("web_search.credentials.exa")));
}
