//! Policies at the start of a run, and the sandbox that they leave it with.

use std::os::unix::fs::symlink;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::assert_says;

fn enforce(params: &str) -> String {
    format!("policies: {{box: {{handler: safety.enforce_sandbox, factory_params: {params}}}}}")
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_the_listed_parts_of_the_workspace_stay_writable() {
    let params =
        "{write_paths: [src, out, ../home, .git/hooks, {path: docs, copy_on_write: true}]}";
    let files = ["src/new", "new", "docs/new", "out/new", "../home/new", ".git/hooks/new"];
    for (args, expected) in [(["--write"].as_slice(), ["src/new"].as_slice()), (&[], &[])] {
        let (_provider, site) =
            builtin(vec![shell(&format!("touch {}", files.join(" ")))], &enforce(params));
        ["work/src/a", "work/docs/a", "work/.git/hooks/a", "sibling/a"]
            .iter()
            .for_each(|file| site.write(file, ""));
        symlink(site.path("sibling"), site.path("work/out")).unwrap();

        site.run(args).ended(0, "completed");
        let made: Vec<&str> =
            files.into_iter().filter(|file| site.read(&format!("work/{file}")).is_some()).collect();
        assert_eq!(made, expected);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_policy_can_narrow_what_is_readable_and_cannot_widen_it() {
    let more = format!(
        "  sandbox: {{read_paths: [shown]}}\n{}",
        enforce("{read_paths: [../shown/a, ../home], env_passthrough: [MAIN_KEY]}")
    );
    let (provider, site) = builtin(
        vec![shell("cat ../shown/a ../shown/b ../home/c 2>/dev/null; echo \"<$MAIN_KEY>\"")],
        &more,
    );
    [("shown/a", "A"), ("shown/b", "B"), ("home/c", "C")]
        .iter()
        .for_each(|(file, text)| site.write(file, text));
    site.run(&[]).ended(0, "completed");
    assert_eq!(provider.results(), [r#""A<>\n""#]);
}

#[test]
fn a_sandbox_that_is_required_and_missing_stops_the_run() {
    let (provider, site) = builtin(vec![], &enforce("{sandbox_type: darwin_seatbelt}"));
    assert_says(&site.run(&[]).ended(3, "stopped"), "darwin_seatbelt");
    assert!(provider.requests().is_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_link_in_the_workspace_cannot_be_written_through() {
    let write = ("write", serde_json::json!({"path": "out/new.txt", "content": "x"}));
    let (provider, site) = builtin(vec![write], "");
    site.write("sibling/a", "");
    symlink(site.path("sibling"), site.path("work/out")).unwrap();
    site.run(&["--write"]).ended(0, "completed");
    assert!(site.read("sibling/new.txt").is_none() && provider.results()[0].contains("Error"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_later_policy_cannot_undo_what_an_earlier_one_tightened() {
    let agent_level = format!("  {}\n", enforce("{write_paths: [src]}"));
    let (_provider, site) =
        builtin(vec![shell("touch src/new new")], &(agent_level + &enforce("{write_paths: [.]}")));
    site.write("work/src/a", "");
    site.run(&["--write"]).ended(0, "completed");
    assert_eq!((site.read("work/src/new").is_some(), site.read("work/new")), (true, None));
}
