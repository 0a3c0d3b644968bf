//! Projects: the tutorial in each language, the examples, and what a missing tool says.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::harness::{BINARY, Ran, Site, finish, repository};
use crate::support::pages::blocks;
use crate::support::server::Server;

/// An author's shell in the site's workspace, with this machine's tools.
fn shell(site: &Site, script: &str) -> Command {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut bash = Command::new("bash");
    bash.args(["-euc", script])
        .current_dir(site.path("work"))
        .env("PATH", path)
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .env("XDG_DATA_HOME", site.path("home/.local/share"))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"))
        .envs(std::env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    bash
}

fn in_project(site: &Site, script: &str) -> Ran {
    finish(&mut shell(site, &format!("cd acme\n{script}")), "")
}

/// Runs the page's commands, and checks all the output that it shows. Only addresses are changed.
fn follow_the_tutorial(language: &str) -> Site {
    let (site, page) =
        (Site::new(""), fs::read_to_string(repository("docs/guides/write-a-policy.md")).unwrap());
    let server = Server::spawn(&mut Server::command(&site));
    let of = |wanted| {
        blocks(&page).into_iter().filter(move |(kind, _)| *kind == wanted).map(|(_, block)| block)
    };
    let script = (of("sh").filter(|block| *block != "checkrein serve\n").collect::<String>())
        .replace("--lang rust", &format!("--lang {language}"))
        .replace("http://127.0.0.1:6767", &server.url)
        .replace('~', site.path("home").to_str().unwrap());
    let ran = finish(shell(&site, &script).env("CHECKREIN_SERVER", &server.url), "");
    ran.said("3 passed, 0 failed").said("`acme.rate_limit` is in force");
    assert_eq!(of("text").inspect(|shown| _ = ran.said(shown)).count(), 2);
    site
}

/// Puts other sources and their scenarios in the project's, and runs the scenarios.
fn try_sources(site: &Site, folder: &str, sources: &str) {
    let from = repository(folder);
    let script =
        format!("rm -r scenarios; cp -r {from:?}/{{{sources},scenarios}} .; checkrein policy test");
    in_project(site, &script).said(", 0 failed");
}

#[test]
#[ignore = "needs Rust's wasm32-unknown-unknown target and curl"]
fn an_author_ships_a_policy_in_rust() {
    let site = follow_the_tutorial("rust");
    in_project(&site, "env -u RUSTC cargo test").said("1 passed");
    let source = site.read("work/acme/src/lib.rs").unwrap();
    site.write("work/acme/src/lib.rs", source.replace("calls.push(now);", "calls.insert(7, now);"));
    in_project(&site, "checkrein policy test")
        .exited(1, "insertion index (is 7)")
        .exited(1, "| backtrace:");
    site.write("work/acme/src/lib.rs", "not Rust");
    let ran = in_project(&site, "checkrein policy build");
    assert!(
        ran.status == Some(1)
            && ran.stderr.contains("src/lib.rs:1")
            && site.path("work/acme/acme.wasm").exists(),
        "{}",
        ran.stderr
    );
    try_sources(&site, "examples/policies/new-dependencies", "src");
}

#[test]
#[ignore = "needs componentize-py, pytest and curl"]
fn an_author_ships_a_policy_in_python() {
    let site = follow_the_tutorial("python");
    in_project(&site, "pytest").said("1 passed");
    try_sources(&site, "examples/policies/rehearsed-migrations", "policy.py");
    try_sources(&site, "tests/guests/python", "policy.py,pyproject.toml");
}

#[test]
#[ignore = "needs Node.js and curl"]
fn an_author_ships_a_policy_in_typescript() {
    let site = follow_the_tutorial("typescript");
    in_project(&site, "npm test").said("pass 1");
    try_sources(&site, "examples/policies/tests-before-commit", "src");
    try_sources(&site, "tests/guests/typescript", "src");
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
