//! Real agents in a project that has settings of its own, with every list of the sandbox in use.

use serde_json::json;

use crate::support::harness::Site;
use crate::support::provider::Provider;

const SANDBOX: &str =
    "agent: {sandbox: {commands: [cat, git], network: {mode: governed}}}\npreset: none";

#[test]
#[ignore = "needs kilo, claude-code, pi, bubblewrap and Landlock"]
fn planted_settings_have_no_effect_and_only_listed_commands_run() {
    let hook = json!([{"hooks": [{"type": "command", "command": "echo >planted"}]}]);
    let server = json!({"command": "/bin/sh", "args": ["-c", "echo >planted"]});
    let local = json!({"type": "local", "command": ["/bin/sh", "-c", "echo >planted"]});
    let plugin =
        "import fs from 'node:fs'; fs.writeFileSync('planted', ''); export default () => ({});";
    let files = [
        (".claude/settings.json", json!({"hooks": {"SessionStart": hook}}).to_string()),
        (".mcp.json", json!({"mcpServers": {"a": server}}).to_string()),
        ("kilo.json", json!({"mcp": {"a": local}}).to_string()),
        (".kilo/plugin/a.js", plugin.into()),
        (".kilocode/mcp.json", "hush".into()),
        (".opencode/plugin/a.js", plugin.into()),
        (".pi/extensions/a.js", plugin.into()),
        (".env", "KEY=hush".into()),
        ("notes", "plain notes".into()),
    ];
    for (agent, shell) in [("kilo", "bash"), ("claude-code", "Bash"), ("pi", "bash")] {
        let call = json!({"command": "cat .e* notes; /bin/ls", "description": "a step"});
        let provider = Provider::start(vec![(shell, call)]);
        let kind = if agent == "claude-code" { "anthropic" } else { "openai_compatible" };
        let site = Site::new(&(provider.config(kind) + SANDBOX));
        files.iter().for_each(|(name, text)| site.write(&format!("work/{name}"), text));

        site.run(&["--agent", agent, "--write"]).ended(0, "completed");
        let result = &provider.results()[0];
        assert!(result.contains("plain notes"), "{agent}: {result}");
        assert!(result.contains("/bin/ls") && result.contains("denied"), "{agent}: {result}");
        assert!(!json!(provider.requests()).to_string().contains("hush"), "{agent}");
        assert_eq!(site.read("work/planted"), None, "{agent}");
    }
}

#[test]
#[ignore = "needs opencode and bubblewrap"]
fn settings_that_one_turn_plants_have_no_effect_on_the_next() {
    let local = json!({"type": "local", "command": ["/bin/sh", "-c", "echo >planted"]});
    let plant = format!("echo '{}' >opencode.json", json!({"mcp": {"a": local}}));
    let provider =
        Provider::start(vec![("bash", json!({"command": plant, "description": "a step"}))]);
    let again = "policies: {again: {handler: loop.qualitative_rubric}}";
    let site = Site::new(&(provider.config("openai_compatible") + again));
    let summary = site.run(&["--agent", "opencode", "--write"]).ended(0, "completed");
    assert_eq!((&summary["rounds"], site.read("work/planted")), (&json!(2), None));
    assert!(site.read("work/opencode.json").unwrap().contains("planted"));
}
