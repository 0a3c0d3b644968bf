//! `run --loop mission`, on a small repository with a real test.

use std::fs;

use serde_json::{Value, json};

use crate::support::builtin_agent::{calls, runs, says, scripted};
use crate::support::harness::{Site, assert_says, eventually, text};

const TEST: &str = r#". ./sums.sh
test "$(add 2 3)" = 5 || { echo "add gave $(add 2 3)"; exit 1; }
test "$(double 4)" = 8 || { echo "double is wrong"; exit 1; }
"#;
const MISSION: [&str; 5] = ["--loop", "mission", "--write", "--test-command", "sh test.sh"];
const MEND_ADD: &str = "echo 'add() { echo $(($1 + $2)); }' > sums.sh";
const ADD_DOUBLE: &str = "echo 'double() { add $1 $1; }' >> sums.sh";

fn plan() -> Value {
    let story = |title| json!({"id": 1, "title": title, "criteria": ["Its test passes."]});
    says(&format!(
        "Not {{\"stories\": []}}, but {{this}}:\n```json\n{}\n```",
        json!({"stories": [story("Mend add"), story("Write double")]})
    ))
}

fn repository(replies: &[Value], more: &str) -> Site {
    let site = scripted(replies, more);
    site.write("work/test.sh", TEST);
    site.write("work/sums.sh", "add() { echo $(($1 - $2)); }\n");
    site
}

fn listed(site: &Site) -> Value {
    site.command(&["missions", "--json"]).lines().pop().unwrap_or_default()
}

fn ends_only_when_the_test_passes(agent: &str, shell: &str) {
    let runs = |command: &str| calls(shell, json!({"command": command}));
    let replies = [
        runs("touch by-planner"),
        plan(),
        runs(MEND_ADD),
        says("Mended."),
        runs("touch by-verifier"),
        says("VERDICT: PASS"),
        says("All done, and the tests pass.\nVERDICT: PASS"),
        runs(ADD_DOUBLE),
        says("Now it is really done."),
        says("VERDICT: PASS"),
    ];
    let site = repository(&replies, "");
    assert!(site.program("git").args(["init", "-q"]).status().unwrap().success());
    let summary = site.run(&[&MISSION[..], &["--agent", agent]].concat()).ended(0, "completed");
    assert_eq!(
        (&summary["rounds"], &summary["answer"]),
        (&json!(3), &json!("Now it is really done."))
    );
    let passed =
        site.events("turn_end").into_iter().map(|it| it.contains(r#""tests_passed":true"#));
    assert_eq!(passed.collect::<Vec<_>>(), [false, false, true]);
    assert!(
        site.events("request")
            .iter()
            .any(|it| it.contains("not done") && it.contains("> double is wrong"))
    );
    assert!(site.program("sh").arg("test.sh").status().unwrap().success());
    assert_eq!([site.read("work/by-planner"), site.read("work/by-verifier")], [None, None]);
    assert_eq!(
        (&listed(&site)["state"], &listed(&site)["id"]),
        (&json!("complete"), &summary["mission"])
    );
}

#[test]
#[ignore = "needs git and bubblewrap"]
fn a_false_claim_does_not_end_the_built_in_agents_mission() {
    ends_only_when_the_test_passes("builtin", "shell");
}

#[test]
#[ignore = "needs claude-code, git and bubblewrap"]
fn a_false_claim_does_not_end_claude_codes_mission() {
    ends_only_when_the_test_passes("claude-code", "Bash");
}

#[test]
fn the_host_enforces_the_retries_and_the_rounds_across_runs() {
    let claims: Vec<_> =
        (0..9).map(|round| says(&format!("Done, for the {round}th time."))).collect();
    let site = repository(&claims, "");
    site.write("work/stories.yaml", "stories: [{title: Mend it, criteria: [It works.]}]");
    let summary =
        site.run(&[&MISSION[..], &["--stories", "stories.yaml", "--max-rounds", "2"]].concat());
    assert_says(&summary.ended(3, "stopped"), "limit of 2 rounds");

    let resume =
        |more: &[&str]| site.invoke("run", &[&["--json", "--resume", "last"], more].concat(), "");
    assert_says(&resume(&[]).ended(3, "stopped"), "limit of 2 rounds");
    let summary = resume(&["--max-rounds", "20"]).ended(3, "stopped");
    assert_says(&summary, "failed 4 times");
    assert_eq!((&summary["rounds"], &listed(&site)["state"]), (&json!(4), &json!("unfinished")));
}

#[test]
fn missions_are_not_read_under_a_configuration_with_a_mistake() {
    Site::new("store: {key_evn: MAIN_KEY}").invoke("missions", &[], "").refused("key_evn");
}

#[test]
fn a_planner_is_told_what_is_wrong_with_its_plan() {
    let replies = [
        says("I would mend it."),
        says(r#"{"stories": []}"#),
        says(r#"{"stories": [{"title": "a"}]}"#),
    ];
    let site = repository(&replies, "");
    assert_says(&site.run(&MISSION).ended(1, "failed"), "no usable plan");
    assert!(site.events("request").iter().any(|it| it.contains("holds no JSON object")));
}

#[test]
fn a_mission_is_resumed_after_a_crash_where_it_stood() {
    let first = [
        plan(),
        runs(MEND_ADD),
        says("Mended."),
        says("VERDICT: PASS"),
        runs("touch began; sleep 60"),
    ];
    let site = repository(&first, "");
    let start =
        [&["run", "-c", "../c.yaml", "Mend it, for ann@example.org."], &MISSION[..]].concat();
    let mut run = site.checkrein(&start).spawn().unwrap();
    eventually(|| site.read("work/began"));
    let id = text(&listed(&site)["id"]);
    let resume = || site.invoke("run", &["--json", "--write", "--resume", &id[..6]], "");
    assert_eq!(listed(&site)["state"], "running");
    resume().refused("is running");
    run.kill().unwrap();
    run.wait().unwrap();

    let record = site.path(&format!("home/.local/share/checkrein/missions/{id}/record"));
    assert!(!String::from_utf8_lossy(&fs::read(&record).unwrap()).contains("example.org"));
    let rest = [runs(ADD_DOUBLE), says("Written."), says("VERDICT: PASS")];
    site.write("replies.yaml", json!({"replies": rest}).to_string());
    site.invoke("run", &["--dir", "..", "--resume", &id], "").refused("--dir");
    let summary = resume().ended(0, "completed");
    assert_says(&summary, "the test command and the verifier passed");
    assert_eq!(summary["rounds"], 3);
    resume().refused("is complete");

    fs::write(&record, b"\x01damaged").unwrap();
    resume().refused("damaged");
}
