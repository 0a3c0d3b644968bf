//! `check`.

use crate::support::harness::{Site, probe, repository};

#[test]
fn every_mistake_is_reported_with_its_file_and_line() {
    let site = Site::new(
        "polices: {}
policy_modules: [missing.wasm]
agent:
  default: kylo
  sandbox: {read_paths: [nowhere]}
llm:
  providers:
    - {id: a, kind: anthropic, base_url: nowhere}
routes:
  review:
    agent:
      policies:
        calls:
          handler: safety.max_tool_calls_per_session
          factory_params: {limit: many}
",
    );
    for subcommand in ["check", "eval", "run"] {
        let ran = site.invoke(subcommand, &[], "");
        let places: Vec<&str> =
            ran.stderr.lines().map(|line| line.split(": ").next().unwrap()).collect();
        assert_eq!(
            places,
            [1, 2, 4, 5, 8, 15].map(|line| format!("../c.yaml:{line}")),
            "{}",
            ran.stderr
        );
        ran.refused("Did you mean `kilo`?");
    }
    site.command(&["check", "-c", "absent.yaml"]).refused("absent.yaml: the file cannot be read");
}

#[test]
fn the_chains_are_printed_with_what_an_allow_could_skip() {
    let policies = "policies:
  weak: {handler: test.puppet, factory_params: {rules: []}, final: false}
  strong: {handler: test.puppet, factory_params: {rules: []}}
  calls: {handler: safety.max_tool_calls_per_session}
  \"审批\\e\": {handler: safety.ask_on_os_tools}
";
    let ran = Site::new(&(probe() + policies + "preset: none")).invoke("check", &[], "");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let (before, last) = ran.stdout.split_once(r"4. 审批\u{1b}: safety.ask_on_os_tools").unwrap();
    assert!(
        !before.contains("skipped") && last.ends_with("skipped after an ALLOW from `strong`\n"),
        "{}",
        ran.stdout
    );
}

#[test]
fn a_folder_of_modules_is_found_beside_the_config() {
    let site = Site::new("policy_modules: [modules]\npolicies: {p: {handler: test.hostile}}");
    site.write("modules/probe.wasm", std::fs::read(repository("tests/guests/probe.wasm")).unwrap());
    site.write("modules/._probe.wasm", "left by macOS");
    site.write("modules/README", "");
    assert!(site.invoke("check", &[], "").stdout.contains("1. p: test.hostile"));
}
