use std::fs;

use checkrein_config::{AgentSettings, SEARCH_CREDENTIALS};
use checkrein_runtime::{Delivery, EnvValue};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::*;

const AWKWARD: [&str; 6] = [
    "--help",
    "a\"b'c\\",
    "x\ny = 1\n- z: [\u{85}\u{2028}\u{7f}\n",
    "{{ 1 + 1 }}{% raw %}",
    "$HOME $(touch x) `id`",
    "!cmd #é",
];

fn runtime() -> Runtime {
    let cache = std::env::current_exe().unwrap().with_file_name("checkrein-cache");
    Runtime::new(Some(&cache)).unwrap()
}

async fn pack(name: &str, settings: Value) -> CliAgent {
    static SHARED: OnceCell<Adapter> = OnceCell::const_new();
    let renderer = SHARED.get_or_init(async || renderer(&runtime()).await.unwrap()).await;
    let (_, pack) = PACKS.iter().find(|(known, _)| *known == name).unwrap();
    let settings: AgentSettings = serde_json::from_value(settings).unwrap();
    CliAgent::builtin(renderer.clone(), name, pack).await.unwrap().with(Features::new(&settings))
}

fn usual_run(agent: &CliAgent) -> ResolvedRun {
    ResolvedRun { model: "m".into(), ..sample_run_on(agent.description.wires[0]) }
}

async fn launch(name: &str, settings: Value) -> Launch {
    let agent = pack(name, settings).await;
    agent.render(usual_run(&agent)).await.unwrap()
}

/// A launch with each file parsed as its agent would parse it.
fn parsed(launch: &Launch) -> Value {
    let file = |(path, text): (&String, &String)| match path.rsplit('.').next().unwrap() {
        "toml" => (path.clone(), toml::from_str(text).unwrap()),
        "yml" => {
            (path.clone(), Document::parse(path.as_ref(), text.as_bytes()).unwrap().value().clone())
        }
        _ => (path.clone(), serde_json::from_str::<Value>(text).unwrap()),
    };
    let stdin = serde_json::from_str(&launch.stdin).unwrap_or(json!(launch.stdin));
    let files: Value = launch.files.iter().map(file).collect();
    json!({"args": launch.args, "env": launch.env, "files": files, "stdin": stdin})
}

fn replaced(value: &Value, from: &str, to: &str) -> Value {
    match value {
        Value::String(text) => text.replace(from, to).into(),
        Value::Array(items) => items.iter().map(|item| replaced(item, from, to)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, it)| (key.replace(from, to), replaced(it, from, to)))
            .collect(),
        other => other.clone(),
    }
}

fn searching(enabled: bool, providers: &[&str]) -> Value {
    let credentials = Value::from_iter(SEARCH_CREDENTIALS.map(|key| (key, "KEY")));
    json!({"web_search": {"enabled": enabled, "providers": providers, "credentials": credentials}})
}

fn search_secrets(launch: &Launch) -> Vec<&str> {
    let secrets = launch.env.values().filter_map(|value| match value {
        EnvValue::Secret { secret } => secret.strip_prefix("search."),
        EnvValue::Text(_) => None,
    });
    secrets.collect()
}

#[tokio::test]
async fn in_every_pack_an_awkward_value_changes_nothing_but_its_own_place() {
    for (name, _) in PACKS {
        for wire in pack(name, json!({})).await.description.wires {
            let render = async |text: &str| {
                let search = json!({"enabled": true, "searxng": {"language": text}});
                let agent = pack(name, json!({"web_search": search})).await;
                let run = ResolvedRun {
                    prompt: text.into(),
                    workspace: format!("/{text}"),
                    model: text.into(),
                    ..sample_run_on(wire)
                };
                parsed(&agent.render(run).await.unwrap())
            };
            let plain = render("PLAIN").await;
            assert!(plain.to_string().matches("PLAIN").count() >= 2, "{name}");
            for text in AWKWARD {
                assert_eq!(render(text).await, replaced(&plain, "PLAIN", text), "{name}");
            }
        }
    }
}

#[tokio::test]
async fn a_pack_gets_only_the_credentials_that_it_uses_and_none_with_search_off() {
    for (name, _) in PACKS {
        let off = launch(name, searching(false, &["exa"])).await;
        assert_eq!((search_secrets(&off), &off.warnings), (vec![], &vec![]), "{name}");
        assert_eq!(off.manifest["web_search.credentials.exa"].note, "search is off");

        let on = launch(name, searching(true, &["tavily", "parallel", "exa"])).await;
        let mut expected = match *name {
            "oh-my-pi" => SEARCH_CREDENTIALS.to_vec(),
            "kilo" => vec!["exa"],
            "opencode" => vec!["parallel"],
            _ => vec![],
        };
        let mut given = search_secrets(&on);
        [&mut expected, &mut given].into_iter().for_each(|keys| keys.sort());
        assert_eq!(given, expected, "{name}");
        for key in SEARCH_CREDENTIALS {
            let field = format!("web_search.credentials.{key}");
            let is_injected = on.manifest[&field].delivery == Delivery::Injected;
            let is_warned = on.warnings.iter().any(|it| it.contains(&format!("{field}`")));
            assert_eq!((is_injected, is_warned), (given.contains(&key), !is_injected), "{name}");
        }
        let is_closed = on.warnings.iter().any(|it| it.contains("network is closed"));
        assert_eq!(is_closed, !given.is_empty(), "{name}");
    }
}

#[tokio::test]
async fn each_setting_reaches_the_agents_own_key() {
    let settings = json!({
        "auto_approve": false,
        "context_compaction": {"threshold_percent": 60, "prune": false},
        "web_search": {
            "enabled": true,
            "providers": ["tavily"],
            "exclude": ["exa"],
            "timeout_seconds": 30,
            "searxng": {"safesearch": 0},
        },
    });
    let omp = "/files/.omp~1agent~1config.yml";
    for (name, pointer, expected) in [
        ("kilo", "/files/kilo.json/provider/gw/models/m/limit/context", json!(120_000)),
        ("kilo", "/files/kilo.json/permission/websearch", json!("deny")),
        ("kilo", "/args", json!(["run", "--model=gw/m"])),
        ("opencode", "/files/opencode.json/compaction", json!({"auto": true, "prune": false})),
        ("opencode", "/env/OPENCODE_WEBSEARCH_PROVIDER", json!("parallel")),
        ("zoo", "/files/.roo~1settings.json/autoCondenseContextPercent", json!(60)),
        ("copilot-cli", "/env/COPILOT_PROVIDER_MAX_PROMPT_TOKENS", json!("120000")),
        ("claude-code", "/env/CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", json!("60")),
        ("pi", "/files/.pi~1settings.json/compaction/reserveTokens", json!(80_000)),
        ("oh-my-pi", &format!("{omp}/compaction/thresholdPercent"), json!(60)),
        ("oh-my-pi", &format!("{omp}/providers/webSearchOrder"), json!(["tavily"])),
        ("oh-my-pi", &format!("{omp}/providers/webSearchExclude"), json!(["exa"])),
        ("oh-my-pi", &format!("{omp}/providers/webSearchTimeoutSeconds"), json!(30)),
        ("oh-my-pi", &format!("{omp}/searxng"), json!({"safesearch": 0})),
        ("codex", "/files/.codex~1config.toml/model_auto_compact_token_limit", json!(120_000)),
        ("dsh", "/files/.dsh~1cordis.patch.yml/2/config/thresholdRatio", json!(0.6)),
    ] {
        let launch = launch(name, settings.clone()).await;
        assert_eq!(parsed(&launch).pointer(pointer), Some(&expected), "{name} {pointer}");
        assert_eq!(launch.manifest.len(), 10, "{name}: {:?}", launch.manifest);
    }
}

#[tokio::test]
async fn only_pi_and_its_fork_need_the_models_limits() {
    for (name, _) in PACKS {
        let agent = pack(name, json!({"context_compaction": {"threshold_percent": 50}})).await;
        let run =
            ResolvedRun { context_window: None, max_output_tokens: None, ..usual_run(&agent) };
        let error = agent.render(run).await.err().map(|error| error.to_string());
        let has_remedy = error.map(|error| error.contains("llm.model_catalog.overrides"));
        assert_eq!(has_remedy, name.ends_with("pi").then_some(true), "{name}");
    }
}

#[tokio::test]
async fn a_pack_that_reaches_too_far_is_refused_by_name() {
    let (runtime, outer) = (runtime(), tempfile::tempdir().unwrap());
    let folder = outer.path().join("pack");
    fs::create_dir(&folder).unwrap();
    fs::write(outer.path().join("beside"), "").unwrap();
    std::os::unix::fs::symlink("../beside", folder.join("link")).unwrap();
    let load = async |line: &str| {
        let pack = format!("program: a\ninstall: b\nwires: [chat]\n{line}\n");
        fs::write(folder.join("pack.yaml"), pack).unwrap();
        CliAgent::third_party(&runtime, &folder).await
    };
    for (line, named) in [
        ("files: {../out: x}", "../out"),
        ("files: {/etc/out: x}", "/etc/out"),
        ("files: {a.toml: 'model = \"{{ model }}\"'}", "`a.toml` is given as text"),
        ("templates: {a: ../beside}", "`../beside` is outside"),
        ("templates: {a: link}", "`link` is outside"),
        ("templates: {a: gone}", "`gone` cannot be read"),
        ("env: {A=B: x}", "A=B"),
        ("secret_env: {KEY: provider-key}", "provider-key"),
        ("secret_env: {KEY: search.exa}", "search.exa"),
        ("args: ['{{ api_key if false else 1 }}']", "no variable `api_key`"),
        ("args: ['{{ web_search.enabled and web_search.key }}']", "no variable `web_search.key`"),
        ("argz: []", "argz"),
    ] {
        let error = load(line).await.err().unwrap();
        assert!(error.contains(named), "{error}");
    }

    let agent = load("args: ['{{ prompt }}']").await.unwrap();
    for (prompt, words) in [("--help".into(), "as an option"), ("a".repeat(1 << 17), "128 KiB")] {
        let error = agent.render(ResolvedRun { prompt, ..usual_run(&agent) }).await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
