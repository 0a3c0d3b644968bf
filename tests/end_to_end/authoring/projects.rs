//! Projects: the guide and the reference's example in each language, the longer examples, and what a missing tool says.

use std::fs;
use std::path::Path;

use crate::support::guide::Guide;
use crate::support::harness::{Site, finish, repository};
use crate::support::pages::blocks;

/// Follows the guide with this machine's tools, and stays in the project.
fn follow_the_guide(language: &str) -> Guide {
    let mut guide = Guide::open("docs/guides/write-a-policy.md");
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
    let home = std::env::home_dir().unwrap();
    let homes = [
        ("CARGO_HOME", ".cargo"),
        ("RUSTUP_HOME", ".rustup"),
        ("npm_config_userconfig", ".npmrc"),
        ("npm_config_cache", ".npm"),
    ];
    let mut variables = Vec::from(
        homes.map(|(name, usual)| (name.to_owned(), home.join(usual).display().to_string())),
    );
    // The toolchains' own settings say where packages come from.
    let is_setting = |name: &str| {
        ["CARGO_HOME", "CARGO_HTTP", "CARGO_REGISTR", "RUSTUP_", "NPM_", "NODE_EXTRA", "SSL_"]
            .iter()
            .any(|it| name.to_uppercase().starts_with(it))
    };
    variables.extend(std::env::vars().filter(|(name, _)| is_setting(name)));
    variables.extend(std::env::var("WASM_RUSTC").map(|rustc| ("RUSTC".into(), rustc)));
    variables.push(("CARGO_TARGET_DIR".into(), target.display().to_string()));
    let exports: String =
        variables.iter().map(|(name, value)| format!("export {name}={value:?}\n")).collect();
    guide.run(&exports).said("");

    guide.replace("--lang rust", &format!("--lang {language}"));
    let server = guide.serve();
    guide.run(&format!("export CHECKREIN_SERVER={}", server.url)).said("");
    guide.follow_to_end();
    guide
}

/// Saves the example of the language's page in the project, and plays the same scenarios on it as on the others'.
fn try_the_reference(guide: &mut Guide, language: &str) {
    guide.turn_to(&format!("docs/reference/{language}.md"));
    guide.follow_to_end();
    let scenarios = repository("tests/guests/reference-examples.yaml");
    guide.run(&format!("checkrein policy test {scenarios:?}")).said("5 passed, 0 failed");
}

/// Puts other sources and their scenarios in the project's, and runs the scenarios.
fn try_sources(guide: &Guide, folder: &str, sources: &str) {
    let from = repository(folder);
    let script =
        format!("rm -r scenarios; cp -r {from:?}/{{{sources},scenarios}} .; checkrein policy test");
    guide.run(&script).said(", 0 failed");
}

#[test]
#[ignore = "needs Rust's wasm32-unknown-unknown target and curl"]
fn an_author_ships_a_policy_in_rust() {
    let mut guide = follow_the_guide("rust");
    guide.run("env -u RUSTC cargo test").said("1 passed");
    let (site, file) = (&guide.site, "work/acme/src/lib.rs");
    let source = site.read(file).unwrap();
    let hot_loading = fs::read_to_string(repository("docs/reference/hot-loading.md")).unwrap();
    let (_, migrate) =
        blocks(&hot_loading).into_iter().find(|(language, _)| *language == "rust").unwrap();
    let migrating = source.replace("    fn evaluate", &format!("{migrate}\nfn evaluate"))
        + "#[derive(Serialize)] struct Calls { total: u64 }";
    site.write(file, migrating.replace("calls.push(now);", "calls.insert(7, now);"));
    guide
        .run("cargo add serde_json; checkrein policy test")
        .exited(1, "insertion index (is 7)")
        .exited(1, "| backtrace:");
    site.write(file, "not Rust");
    guide.run("checkrein policy build").failed("src/lib.rs:1");
    assert!(site.path("work/acme/acme.wasm").exists());
    try_the_reference(&mut guide, "rust");
    try_sources(&guide, "examples/policies/new-dependencies", "src");
}

#[test]
#[ignore = "needs componentize-py, pytest and curl"]
fn an_author_ships_a_policy_in_python() {
    let mut guide = follow_the_guide("python");
    guide.run("pytest").said("1 passed");
    try_the_reference(&mut guide, "python");
    try_sources(&guide, "examples/policies/rehearsed-migrations", "policy.py");
    try_sources(&guide, "tests/guests/python", "policy.py,pyproject.toml");
}

#[test]
#[ignore = "needs Node.js and curl"]
fn an_author_ships_a_policy_in_typescript() {
    let mut guide = follow_the_guide("typescript");
    guide.run("npm test").said("pass 1");
    try_the_reference(&mut guide, "typescript");
    guide.run("npm test").said("beyond the allowance").said("pass 1");
    try_sources(&guide, "examples/policies/tests-before-commit", "src");
    try_sources(&guide, "tests/guests/typescript", "src");
}

#[test]
fn a_missing_tool_is_named_with_how_to_get_it() {
    for (language, remedy) in [
        ("rust", "rustup.rs"),
        ("python", "pip install componentize-py"),
        ("typescript", "Node.js 22"),
    ] {
        let site = Site::new("");
        site.policy(&["new", "--lang", language, "acme"]).said("cd acme");
        let mut build = site.checkrein(&["policy", "build"]);
        finish(
            build.current_dir(site.path("work/acme/scenarios")).env("PATH", site.path("home")),
            "",
        )
        .refused(remedy);
    }
}

#[test]
fn new_overwrites_nothing_and_build_needs_a_project() {
    let site = Site::new("");
    site.write("work/taken/notes.txt", "mine");
    site.policy(&["new", "taken"]).refused("already there");
    assert_eq!(fs::read_dir(site.path("work/taken")).unwrap().count(), 1);
    for name in ["My Policy", "9lives", "..", "a\"b"] {
        site.policy(&["new", name]).refused("cannot name a project");
    }
    site.policy(&["build"]).refused("checkrein policy new");
}

#[test]
fn the_sdk_in_a_project_has_the_dependencies_of_the_real_one() {
    let (copy, workspace) = (
        fs::read_to_string(repository("templates/rust-sdk.toml")).unwrap(),
        fs::read_to_string(repository("Cargo.toml")).unwrap(),
    );
    let real = fs::read_to_string(repository("policies/sdk/Cargo.toml")).unwrap();
    let names = |text: &str| -> Vec<String> {
        text.split_once("[dependencies]\n")
            .unwrap()
            .1
            .lines()
            .map(|line| line.split([' ', '.']).next().unwrap().into())
            .collect()
    };
    assert_eq!(names(&copy), names(&real));
    let bindings = copy.lines().find(|line| line.starts_with("wit-bindgen")).unwrap();
    assert!(workspace.contains(bindings), "{bindings}");
}
