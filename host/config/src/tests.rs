use std::path::Path;

use serde_json::json;

use crate::*;

fn read(bytes: impl AsRef<[u8]>) -> Result<Config, String> {
    let document =
        Document::parse(Path::new("c.yaml"), bytes.as_ref()).map_err(|error| error.to_string())?;
    let mut mistakes = Mistakes::default();
    let config = Config::read(&document, &mut mistakes);
    mistakes.check().map(|()| config).map_err(|error| error.to_string())
}

fn handlers(config: &Config) -> Vec<(&str, String, serde_json::Value)> {
    (config.policies.0.iter())
        .map(|(name, entry)| (name, entry.handler.clone().unwrap()))
        .map(|(name, handler)| (name.as_str(), handler.name, handler.params))
        .collect()
}

const CLEAN: &str = "policies:\n  调用:\n    handler: a.b\n    factory_params: {limit: 3}\n";

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let anchored = "x-base: &base {handler: a.b, factory_params: {limit: 9}}\n\
                    policies:\n  调用:\n    <<: *base\n    factory_params: {limit: 3}\n";
    let variants: [Vec<u8>; 6] = [
        CLEAN.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("---\n{CLEAN}...\n").into(),
        anchored.into(),
    ];
    for variant in variants {
        assert_eq!(
            handlers(&read(variant).unwrap()),
            [("调用", "a.b".into(), json!({"limit": 3}))]
        );
    }
}

#[test]
fn empty_files_and_blocks_are_fine() {
    for text in ["", "# nothing yet\n", "policies:\nagent:\n  policies:\npolicy_modules:\n"] {
        assert!(read(text).unwrap().policies.0.is_empty());
    }
}

#[test]
fn each_mistake_gives_its_line_and_a_remedy() {
    let cases = [
        ("agent: {}\npolices: {}\n", "c.yaml:2: unknown key `polices`. Did you mean `policies`?"),
        (
            "agent:\n  sandbox:\n    workspace: rw\n",
            "c.yaml:3: `workspace` cannot be \"rw\". Use `read-only` or `read-write`.",
        ),
        (
            "agent:\n  timeout_seconds: soon\n",
            "c.yaml:2: `timeout_seconds` is \"soon\". Use a whole number.",
        ),
        ("agent:\n  timeout_seconds: 0\n", "c.yaml:2: `timeout_seconds` is 0. Use 1 or more."),
        (
            "policies:\n  a:\n    function:\n      path: x\n      args: {}\n",
            "c.yaml:5: unknown key `args`. Use `path` or `arguments`.",
        ),
        (
            "policies:\n  a:\n    handler: [x]\n",
            "c.yaml:3: `handler` is a list. Use text or a map of keys.",
        ),
        (
            "policies:\n  a:\n    mode: shadwo\n",
            "c.yaml:3: `mode` cannot be \"shadwo\". Did you mean `shadow`?",
        ),
        (
            "llm:\n  providers:\n    - {id: a, kind: ollama}\n    - kind: ollama\n",
            "c.yaml:4: the key `id` is missing. Add it.",
        ),
        (
            "labels:\n  tier: {initial: gold, values: [free]}\n",
            "c.yaml:2: `initial` is not among the label's `values`. Use `free`.",
        ),
        (
            "labels: {a: {values: [x]}}\npolicies:\n  p: {condition: {a: y}}\n",
            "c.yaml:3: the label `a` can never have this value. Use `x`.",
        ),
        (
            "llm: {model_catalog: {overrides: {m: {cost_input_per_mtok: 1}}}}\n",
            "c.yaml:1: half a price cannot be counted. Give both `cost_input_per_mtok` and `cost_output_per_mtok`.",
        ),
        ("- a\n", "c.yaml:1: the value is a list. Use a map of keys."),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text).unwrap_err(), expected);
    }
}

#[test]
fn text_that_is_not_one_yaml_map_is_refused_at_its_line() {
    let cases: [(&[u8], &str, &str); 6] = [
        (b"policies:\n  a: {}\n  b: {}\n  a: {}\n", "c.yaml:4:", "duplicate key `a`"),
        (b"agent:\n\tdefault: pi\n", "c.yaml:2:", "not tabs"),
        (b"agent:\n  default:\xc2\xa0pi\n  command: a\n", "c.yaml:3:", "no-break space"),
        (b"```yaml\nagent: {}\n```\n", "c.yaml:1:", "Markdown fence"),
        (b"agent: {}\n# caf\xe9\n", "c.yaml:2:", "Save the file as UTF-8"),
        (b"agent: {}\n---\npolicies: {}\n", "c.yaml", "more than one document"),
    ];
    for (bytes, place, cause) in cases {
        let error = read(bytes).unwrap_err();
        assert!(error.starts_with(place) && error.contains(cause), "{error}");
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    let levels = (1..30).map(|n| format!("x-{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let bomb: String = std::iter::once("x-0: &a0 [x]\n".into()).chain(levels).collect();
    assert!(read(bomb).unwrap_err().contains("repetition limit"));
}

#[test]
fn all_mistakes_are_reported_at_once() {
    let error = read("agnet: {}\nstore: {sync: 1}\nllm: {default_model: [a]}\n").unwrap_err();
    let places: Vec<&str> = error.lines().map(|line| &line[..8]).collect();
    assert_eq!(places, ["c.yaml:1", "c.yaml:2", "c.yaml:3"]);
}

#[test]
fn a_key_pasted_for_a_variable_name_is_not_echoed() {
    for (key, part) in [("sk-ant-123", "sk-ant"), ("4f9ab07c", "4f9a")] {
        let yaml = format!("llm: {{providers: [{{id: a, kind: anthropic, api_key_env: {key}}}]}}");
        let error = read(yaml).unwrap_err();
        assert!(error.contains("name of an environment variable") && !error.contains(part));
    }
}

#[test]
fn both_entry_forms_mean_the_same_but_an_omnigent_allow_is_not_final() {
    let config = read(
        "policies:\n  ours: {handler: a.b, factory_params: {n: 1}}\n  theirs:\n    type: function\n    \
         function: {path: omnigent.policies.builtins.a.b, arguments: {n: 1.0}}\n",
    )
    .unwrap();
    assert_eq!(
        handlers(&config),
        [("ours", "a.b".into(), json!({"n": 1})), ("theirs", "a.b".into(), json!({"n": 1}))]
    );
    let finals: Vec<bool> =
        config.policies.0.values().map(|entry| entry.handler.clone().unwrap().is_final).collect();
    assert_eq!(finals, [true, false]);
}

#[test]
fn later_layers_win_and_absent_keys_inherit() {
    let config = read(
        "agent: {default: pi, timeout_seconds: 5, policies: {a: {handler: a}}}\n\
         workspaces: {defaults: {agent: {timeout_seconds: 6}}, instances: {web: {agent: {default: kilo}}}}\n\
         routes: {review: {agent: {timeout_seconds: 7, policies: {b: {handler: b}}}}}\n",
    )
    .unwrap();
    let summary = |workspace, route| {
        let settings = config.agent_for(None, workspace, route)?;
        Ok::<_, String>((
            settings.agent().to_owned(),
            settings.timeout().as_secs(),
            settings.policies.0.len(),
        ))
    };
    assert_eq!(summary(None, None), Ok(("pi".into(), 6, 1)));
    assert_eq!(summary(Some("web"), Some("review")), Ok(("kilo".into(), 7, 2)));
    assert!(summary(None, Some("reviw")).unwrap_err().contains("Did you mean `review`?"));
}
