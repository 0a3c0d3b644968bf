//! A machine with no bubblewrap, and one whose kernel gives no namespaces either.

use serde_json::json;

use crate::commands::doctor::assert_findings;
use crate::support::harness::{BINARY, Ran, Site, assert_says, finish};
use crate::support::provider::Provider;

const RUN: [&str; 8] = ["run", "-c", "../c.yaml", "--agent", "builtin", "--write", "--json", "Go."];

/// Runs the binary where no further user namespace can be made.
fn without_namespaces(site: &Site, args: &[&str]) -> Ran {
    let script = r#"echo 0 >/proc/sys/user/max_user_namespaces; exec "$@""#;
    let mut command = site.program("unshare");
    command.args(["--user", "--map-root-user", "sh", "-ec", script, "sh"]);
    command.args(["setpriv", "--bounding-set=-all", BINARY]).args(args);
    finish(command.env_remove("CHECKREIN_WEAKEST_SANDBOX"), "")
}

#[test]
#[ignore = "needs user namespaces"]
fn without_bubblewrap_a_run_is_isolated_all_the_same() {
    let command = "cat .env ../home/diary; echo x >.git/hooks/a";
    let provider = Provider::start(vec![("shell", json!({"command": command}))]);
    let site = Site::new(&(provider.config("openai_compatible") + "preset: none"));
    for (file, text) in [("work/.env", "KEY=hush"), ("home/diary", "hush"), ("work/.git/HEAD", "")]
    {
        site.write(file, text);
    }
    std::fs::create_dir(site.path("tools")).unwrap();
    for tool in ["sh", "cat"] {
        std::os::unix::fs::symlink(format!("/bin/{tool}"), site.path("tools").join(tool)).unwrap();
    }
    let mut run = site.checkrein(&RUN);
    let ran =
        finish(run.env("PATH", site.path("tools")).env_remove("CHECKREIN_WEAKEST_SANDBOX"), "");
    ran.ended(0, "completed");
    assert!(ran.stderr.contains("namespaces") && !ran.stderr.contains("warning"), "{}", ran.stderr);
    let result = &provider.results()[0];
    assert!(result.contains("KEY=****") && !result.contains("hush"), "{result}");
    assert_eq!(site.read("work/.git/hooks/a"), None);
}

#[test]
#[ignore = "needs user namespaces, Landlock and util-linux"]
fn without_namespaces_a_run_is_refused_unless_the_weaker_mode_is_named() {
    let provider = Provider::start(Vec::new());
    let config = provider.config("openai_compatible");
    let site = Site::new(&config);
    let refusal = without_namespaces(&site, &RUN).ended(1, "failed");
    assert_says(&refusal, "agent.sandbox.weakest");
    assert!(provider.requests().is_empty());
    let doctor = without_namespaces(&site, &["doctor", "-c", "../c.yaml", "--json"]);
    assert_findings(&doctor, 1, &[("sandbox", "chosen", false, "namespaces")]);
    without_namespaces(&site, &["demo"]).said("");

    let weaker = config + "agent: {sandbox: {weakest: landlock}}\n";
    site.write("c.yaml", &weaker);
    let ran = without_namespaces(&site, &RUN);
    ran.ended(0, "completed");
    assert!(ran.stderr.contains("landlock") && ran.stderr.contains("warning"), "{}", ran.stderr);

    site.write("c.yaml", weaker + "policies: {box: {handler: safety.enforce_sandbox}}");
    assert_says(&without_namespaces(&site, &RUN).ended(3, "stopped"), "requires bubblewrap");
}
