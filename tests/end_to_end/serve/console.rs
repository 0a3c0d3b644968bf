//! The web console. What it does in a browser is in `tests/console`.

use std::process::Command;

use crate::support::harness::{BINARY, Site, repository};
use crate::support::server::Server;

#[test]
fn its_files_are_all_served_under_a_strict_policy_and_hold_no_data() {
    let site = Site::new("policies: {guard_7f3a: {handler: safety.ask_on_os_tools}}");
    let server = Server::start(&site);
    let (root, mut paths) =
        (repository("host/server/console"), vec!["/settings/policies".to_owned()]);
    for folder in ["", "pages/", "parts/", "vendor/"] {
        let names = std::fs::read_dir(root.join(folder))
            .unwrap()
            .map(|it| it.unwrap().file_name().into_string().unwrap());
        paths.extend(
            names
                .filter(|name| name.contains('.') && name != "index.html")
                .map(|name| format!("/console/{folder}{name}")),
        );
    }
    for path in paths {
        let page = server.request("", &format!("GET {path}")).send().unwrap();
        assert_eq!(page.status(), 200, "{path}");
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert!(!page.text().unwrap().contains("guard_7f3a"));
    }
}

#[test]
#[ignore = "needs the agents, Chromium, Node.js, and playwright-core in NODE_PATH"]
fn it_works_in_a_browser() {
    let mut node = Command::new("node");
    node.args(["--test", "--test-reporter=spec", "--test-concurrency=1", "*.test.mjs"])
        .current_dir(repository("tests/console"));
    let ran = node
        .env("CHECKREIN", BINARY)
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&ran.stdout);
    assert!(
        ran.status.success() && said.contains("✔"),
        "{said}{}",
        String::from_utf8_lossy(&ran.stderr)
    );
}
