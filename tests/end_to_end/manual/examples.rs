//! The manual's examples, run as they are written.

use std::fs;

use serde_json::{Value, json};

use crate::support::builtin_agent::{builtin, shell};
use crate::support::events::{call, event};
use crate::support::harness::{Site, finish, json_lines, repository};
use crate::support::pages::{self, blocks, file_name};

const REFERENCE: &str = "docs/reference/builtins.md";

fn site_with_examples(config: &str) -> Site {
    let site = Site::new(config);
    site.write("fixtures/a", "");
    for file in ["replies.yaml", "protected_files.wasm"] {
        site.write(file, fs::read(repository("examples/quickstart").join(file)).unwrap());
    }
    site
}

#[track_caller]
fn assert_loads(site: &Site, example: &str) {
    let ran = site.invoke("check", &[], "");
    assert_eq!(ran.status, Some(0), "{example}\n{}", ran.stderr);
}

/// A YAML block is a configuration, unless it is headed `# replies.yaml`, `# hook.yaml` or `# scenarios/`. Two JSON
/// blocks in a row that start with an event are `eval`'s input and output under the page's last configuration.
#[test]
fn every_example_in_the_manual_works() {
    let (mut loaded, mut evaluated) = (0, 0);
    for page in pages::all().into_iter().filter(|page| !page.ends_with(REFERENCE)) {
        let text = fs::read_to_string(&page).unwrap();
        let (blocks, mut site) = (blocks(&text), Site::new(""));
        for (index, (language, block)) in blocks.iter().enumerate() {
            if page.parent().unwrap().ends_with("guides") && file_name(block).is_some() {
                // The guide's own test saves it and uses it.
            } else if block.starts_with("# scenarios/") {
                site.write("work/s.yaml", block);
                site.policy(&["test", "s.yaml"]).said("0 failed");
            } else if block.starts_with("# hook.yaml") {
                site.write("work/pack/hook.yaml", block);
                site.write("work/pack/plugin.js", "// The script.");
                let mut setup =
                    site.checkrein(&["hook", "acme-opencode", "--pack", "pack", "--setup"]);
                finish(setup.env("CHECKREIN_TOKEN", "made-up"), "").said("The script.");
            } else if *language == "yaml" {
                if block.starts_with("# replies.yaml") {
                    site.write("replies.yaml", block);
                } else {
                    site = site_with_examples(block);
                }
                assert_loads(&site, block);
                loaded += 1;
            } else if *language == "json" && block.contains("\"event\"") {
                assert_eq!(
                    site.invoke("eval", &[], block).lines(),
                    json_lines(blocks[index + 1].1),
                    "{}",
                    page.display()
                );
                evaluated += 1;
            }
        }
    }
    assert!(loaded > 0 && evaluated > 0);
}

#[test]
fn every_builtin_with_parameters_has_an_example_that_runs() {
    let listed = Site::new("").command(&["policy", "list", "--json"]).lines().remove(0);
    for handler in listed["data"].as_array().unwrap() {
        let examples = blocks(handler["description"].as_str().unwrap());
        let examples: Vec<&str> = examples
            .into_iter()
            .filter(|(language, _)| *language == "yaml")
            .map(|(_, block)| block)
            .collect();
        let has_parameters =
            handler["params_schema"]["properties"].as_object().is_some_and(|keys| !keys.is_empty());
        assert_eq!(!examples.is_empty(), has_parameters, "{}", handler["handler"]);
        for example in examples {
            let params: String = example.lines().map(|line| format!("      {line}\n")).collect();
            let config = format!(
                "policies:\n  p:\n    handler: {}\n    grants: {{llm: true}}\n    factory_params:\n{params}",
                handler["handler"]
            );
            let site = Site::new(&config);
            assert_loads(&site, &config);
            // With no model to call, only those that need one may fail, and only for that reason.
            for answer in site.eval(&one_of_each_event()) {
                let reason = answer["reason"].as_str().unwrap_or_default();
                let lacks_model =
                    handler["needs"] == json!(["llm"]) && reason.contains("no model is named");
                assert!(lacks_model || !reason.contains("The policy failed"), "{config}\n{answer}");
            }
        }
    }
}

fn one_of_each_event() -> Vec<Value> {
    vec![
        event("agent_start", json!({"name": "sys_agent_start", "arguments": {"sandbox": {}}})),
        event("request", json!("Fix the test.")),
        event("llm_request", json!({"model": "m", "last_user_message": "Fix the test."})),
        event("llm_response", json!({"model": "m"})),
        event("response", json!("Looking.")),
        call("Bash", json!({"command": "cd src && git push origin main"})),
        call("Write", json!({"file_path": "a", "content": "b"})),
        event("tool_result", json!({"result": "ok"})),
        event("network", json!({"host": "example.com", "port": 443})),
        event(
            "http_request",
            json!({"host": "example.com", "port": 443, "method": "GET", "path": "/"}),
        ),
        event(
            "tool_definitions",
            json!({"server": "wiki", "tools": [{"name": "mcp__wiki__find"}]}),
        ),
        event("turn_start", json!({"role": "worker"})),
        event("turn_end", json!({"answer": "Done."})),
    ]
}

#[test]
fn the_manuals_audit_query_finds_a_denial() {
    let page = fs::read_to_string(repository("docs/reference/operations.md")).unwrap();
    let (_, command) =
        blocks(&page).into_iter().find(|(_, block)| block.starts_with("sqlite3")).unwrap();
    let limit = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 0}}}";
    let (_provider, site) = builtin(vec![shell("true")], limit);
    site.run(&[]).ended(0, "completed");

    let database = command.split(' ').nth(1).unwrap().replacen('~', "home", 1);
    assert!(site.path(&database).is_file(), "{database}");
    assert_eq!(site.query(command.split('"').nth(1).unwrap()), ["calls"]);
}
