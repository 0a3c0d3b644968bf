//! Steps of the built-in agent beyond its sandbox.

use std::os::unix::fs::symlink;

use axum::Router;
use serde_json::json;

use crate::support::builtin_agent::shell;
use crate::support::harness::{Ran, Site, finish};
use crate::support::loopback::serve;
use crate::support::provider::{Call, Provider};
use crate::support::reviewers::{Reviewers, jev};
use crate::support::team::Team;

const AGENT: &str =
    "agent: {default: builtin, sandbox: {permits: true, network: {private: [127.0.0.1]}}}\n";
const REVIEW: &str = "policies:\n  review: {handler: review.tiered}\n";

fn with_rights(command: &str, right: &str, what: &str) -> Call {
    ("shell", json!({"command": command, right: [what], "justification": "The task needs it."}))
}

/// Runs the calls beside a folder `out`, which `OUT` stands for. Jev approves all that it is asked.
fn results(site: &Site, config: &str, calls: Vec<Call>) -> Vec<String> {
    site.write("out/a", "first");
    site.write("out/b", "second");
    let out = site.path("out").display().to_string();
    let placed = |(name, arguments): Call| {
        (name, arguments.to_string().replace("OUT", &out).parse().unwrap())
    };
    let provider = Provider::start(calls.into_iter().map(placed).collect());
    site.write("c.yaml", provider.config("anthropic") + config);
    let reviewers = Reviewers::start(vec![jev("authorized", "routine", 1.0); 20]);
    let mut run = site.checkrein(&["run", "-c", "../c.yaml", "--json", "Use the files."]);
    finish(reviewers.offer(&["jev"], &mut run), "").ended(0, "completed");
    provider.results()
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_approved_step_runs_once_with_just_its_right() {
    let calls = vec![
        with_rights("cat OUT/a OUT/b; echo x > OUT/a", "read_roots", "OUT/a"),
        shell("cat OUT/a"),
        ("read", json!({"path": "OUT/b", "beyond_sandbox": true})),
        ("write", json!({"path": "OUT/new", "content": "made", "beyond_sandbox": true})),
        with_rights("echo more >> OUT/new; touch OUT/other", "writable_roots", "OUT/new"),
        ("write", json!({"path": "inside", "content": "in a read-only workspace"})),
        shell("echo x > inside; touch beside"),
        with_rights("echo x > OUT/repo/.git/HEAD; touch OUT/repo/a", "writable_roots", "OUT/repo"),
    ];
    let site = Site::new("");
    site.write("out/repo/.git/HEAD", "kept");
    let results = results(&site, &format!("{AGENT}{REVIEW}"), calls);
    assert!(results[0].contains("first") && !results[0].contains("second"), "{results:?}");
    assert!(!results[1].contains("first") && results[2].contains("second"), "{results:?}");
    assert_eq!(
        (site.read("out/repo/.git/HEAD"), site.read("out/repo/a")),
        (Some("kept".into()), Some("".into()))
    );
    let files =
        ["out/a", "out/new", "out/other", "work/inside", "work/beside"].map(|it| site.read(it));
    let expected =
        [Some("first"), Some("mademore\n"), None, Some("in a read-only workspace"), None];
    assert_eq!(files.each_ref().map(Option::as_deref), expected);
}

#[test]
#[ignore = "needs curl and bubblewrap"]
fn a_permit_for_one_host_opens_no_other_and_no_private_address() {
    let [(one, _first), (other, _second)] = ["one", "other"]
        .map(|it| serve(Router::new().fallback(async move || format!("page {it}"))));
    let both = format!("curl -s --noproxy '' {one} {other}");
    let calls = vec![
        with_rights(&both, "network_hosts", one.strip_prefix("http://").unwrap()),
        shell(&both),
    ];
    let pages = results(&Site::new(""), &format!("{AGENT}{REVIEW}"), calls.clone());
    assert!(pages[0].contains("page one") && !pages[0].contains("page other"), "{pages:?}");
    assert!(!pages[1].contains("page"), "{pages:?}");

    let pages =
        results(&Site::new(""), &format!("{}{REVIEW}", AGENT.replace("127.0.0.1", "")), calls);
    assert!(pages[0].contains("no public address"), "{pages:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_right_is_given_unless_a_policy_vouches_for_it() {
    for config in [
        AGENT.to_owned(),
        format!(
            "{AGENT}policies: {{all: {{handler: access.commands, factory_params: {{allow: [cat]}}}}}}"
        ),
        format!("{AGENT}policies:\n  review: {{handler: review.tiered, mode: shadow}}"),
        format!("agent: {{default: builtin}}\n{REVIEW}"),
        format!("{AGENT}{REVIEW}  tight: {{handler: safety.enforce_sandbox}}"),
    ] {
        let calls = vec![
            with_rights("cat OUT/a", "read_roots", "OUT"),
            ("read", json!({"path": "OUT/a", "beyond_sandbox": true})),
        ];
        let results = results(&Site::new(""), &config, calls);
        assert!(results.iter().all(|it| !it.contains("first")), "{config}: {results:?}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn some_rights_are_refused_whoever_approves() {
    let site = Site::new("");
    site.write("out/real", "behind a link");
    symlink("real", site.path("out/link")).unwrap();
    let cases = [
        ("read_roots", "OUT/link", "through a link"),
        ("read_roots", "/", "too wide"),
        ("read_roots", "OUT/../home", "too wide"),
        ("read_roots", "OUT/../home/.local/share/checkrein/checkrein.key", "Checkrein's own"),
        ("writable_roots", "OUT/../c.yaml", "Checkrein's own"),
        ("writable_roots", ".git/hooks", "git's own"),
        ("read_roots", "/proc/1", "kernel's"),
        ("network_hosts", "*.example.com", "not one host"),
    ];
    let calls = cases.map(|(right, what, _)| with_rights("true", right, what));
    for (result, (.., words)) in
        results(&site, &format!("{AGENT}{REVIEW}"), calls.into()).iter().zip(cases)
    {
        assert!(result.contains(words) && result.contains("Nothing was run"), "{result}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_person_at_a_server_can_approve_a_permit() {
    let elsewhere = Site::new("the text");
    let path = elsewhere.path("c.yaml").display().to_string();
    let team = Team::new(
        vec![with_rights(&format!("cat {path}"), "read_roots", &path)],
        "agent: {approval_mode: smart}",
    );
    team.laptop.write("c.yaml", AGENT);
    let run = team.start(&[]);
    team.answer("accept");
    Ran::of(run).ended(0, "completed");
    assert_eq!(team.provider.results(), [r#""the text""#]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_yes_to_a_question_that_names_no_right_gives_none() {
    let write = ("write", json!({"path": "tests/a", "content": "weakened"}));
    let team = Team::new(vec![write], "agent: {approval_mode: strict}");
    team.laptop
        .write("c.yaml", AGENT.replace("permits: true", "permits: true, write_paths: [src]"));
    ["src/a", "tests/a"].iter().for_each(|file| team.laptop.write(&format!("work/{file}"), "kept"));
    let run = team.start(&[]);
    team.answer("accept");
    Ran::of(run).ended(0, "completed");
    assert_eq!(team.laptop.read("work/tests/a").as_deref(), Some("kept"));
}
