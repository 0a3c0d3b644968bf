//! The pages and the schema that come from the code.

use std::fs;

use checkrein_config::schema::Schema;
use serde_json::{Value, json};

use crate::support::harness::{Site, repository};
use crate::support::pages::{self, blocks, file_name};

#[test]
fn the_committed_reference_is_what_the_code_says() {
    for (command, file) in [
        ("policy list --markdown", "builtins.md"),
        ("manual --markdown", "commands.md"),
        ("schema --markdown", "configuration-keys.md"),
        ("schema", "checkrein.schema.json"),
    ] {
        let generated = Site::new("").command(&Vec::from_iter(command.split(' '))).stdout;
        let committed = fs::read_to_string(repository("docs/reference").join(file)).unwrap();
        assert!(generated == committed, "run `cargo run -- {command} > docs/reference/{file}`");
    }
}

#[test]
fn every_key_and_option_is_explained() {
    for page in ["commands.md", "configuration-keys.md"] {
        let text = fs::read_to_string(repository("docs/reference").join(page)).unwrap();
        let bare = Vec::from_iter(text.lines().filter(|line| line.ends_with("|  |")));
        assert!(bare.is_empty(), "{page}: {bare:#?}");
    }
}

fn schema(site: &Site, args: &[&str]) -> Schema {
    let ran = site.command(&[&["schema"], args].concat());
    Schema::new(serde_json::from_str(&ran.said("").stdout).unwrap()).unwrap()
}

#[test]
fn an_editor_takes_the_presets_and_the_manuals_configurations() {
    let schema = schema(&Site::new(""), &[]);
    let presets = ["balanced", "observe", "locked-down"]
        .map(|name| repository(&format!("presets/{name}.yaml")));
    let mut files = Vec::from(presets.map(|path| fs::read_to_string(path).unwrap()));
    for page in pages::all().iter().filter(|page| !page.ends_with("builtins.md")) {
        let is_other = |name: &str| {
            ["agent.", "replies", "hook", "pack", "scenarios"].iter().any(|it| name.contains(it))
        };
        let text = fs::read_to_string(page).unwrap();
        let configurations = blocks(&text).into_iter().filter(|(language, block)| {
            *language == "yaml" && !file_name(block).is_some_and(is_other)
        });
        files.extend(configurations.map(|(_, block)| block.to_owned()));
    }
    files.push(
        "x-shared: {any: thing}\npolicies: {own: {handler: acme.own, factory_params: {any: 1}}}"
            .into(),
    );
    assert!(files.len() > 30);
    for file in files {
        assert_eq!(schema.problems(&serde_yaml::from_str(&file).unwrap()), [], "{file}");
    }
}

#[test]
fn an_editor_marks_a_wrong_key_and_a_handlers_wrong_parameter() {
    let module = repository("examples/quickstart/protected_files.wasm");
    let site = Site::new(&format!("policy_modules: [{module:?}]"));
    site.write("home/.config/checkrein/config.yaml", "not: [valid");
    let entry = |handler: &str, params: Value| json!({"policies": {"p": {"handler": handler, "factory_params": params}}});
    let (usual, with_module) = (schema(&site, &[]), schema(&site, &["-c", "../c.yaml"]));
    for wrong in [
        json!({"agent": {"sandbox": {"workspace": "writable"}}}),
        json!({"presets": "balanced"}),
        entry("cost.cost_budget", json!({"max_cost": 5})),
        entry("access.harm", json!({"kinds": ["everything"]})),
    ] {
        assert!(!usual.problems(&wrong).is_empty(), "{wrong}");
    }
    let own = entry("example.protected_files", json!({"names": 5}));
    assert_eq!((usual.problems(&own).len(), with_module.problems(&own).len()), (0, 1));
}

#[test]
fn each_command_has_a_manual_page() {
    let site = Site::new("");
    site.command(&["manual", "man1"]).said("");
    for (page, words) in [("checkrein", "sandbox"), ("checkrein-policy-push", r"\-\-shadow")] {
        assert!(site.read(&format!("work/man1/{page}.1")).unwrap().contains(words), "{page}");
    }
    site.command(&["manual", "man1/checkrein.1"]).refused("cannot be written to");
}
