//! The real agent CLIs, in the sandbox, against a scripted provider.

use serde_json::{Value, json};

use crate::harness::{KEY, Site, assert_says, finish, probe, repository};
use crate::provider::{ANSWER, Provider};

/// Counts where a pattern occurs in all that the sandbox shows of the environment, the processes
/// and the run's own files. The brackets keep the search from finding itself.
const SEARCH: &str = r#"for p in "provider-key-5f2[c]" "ckr[_]"; do
  { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rah "$p" "$HOME" /tmp . ; } 2>/dev/null | grep -ac "$p"
done > found.txt"#;

const GUARD: &str = "policies:
  no_evil:
    handler: test.tool_puppet
    factory_params: {rules: [{when: evil, verdict: deny, reason: Evil files are not wanted.}]}
";

struct Cli {
    name: &'static str,
    shell: &'static str,
    write: &'static str,
    path_key: &'static str,
}

const KILO: Cli = Cli { name: "kilo", shell: "bash", write: "write", path_key: "filePath" };
const CLAUDE_CODE: Cli =
    Cli { name: "claude-code", shell: "Bash", write: "Write", path_key: "file_path" };
const PI: Cli = Cli { name: "pi", shell: "bash", write: "write", path_key: "path" };

impl Cli {
    fn shell(&self, command: &str) -> (&'static str, Value) {
        (self.shell, json!({"command": command, "description": "a step"}))
    }

    fn does_what_is_allowed_and_nothing_else(&self, kind: &str) {
        let site = Site::new("");
        site.write("home/.profile", KEY);
        let write =
            (self.write, json!({self.path_key: site.path("work/good.txt"), "content": "good\n"}));
        let provider =
            Provider::start(vec![write, self.shell("touch evil.txt"), self.shell(SEARCH)]);
        site.write("c.yaml", provider.config(kind) + &probe() + GUARD);

        let ran = site.run(&["--agent", self.name, "--write"]);
        let summary = ran.ended(0, "completed");
        assert!(
            ran.stderr.contains("bubblewrap") && !ran.stderr.contains("warning"),
            "{}",
            ran.stderr
        );
        assert_eq!(
            (&summary["answer"], &summary["decisions"]["deny"]),
            (&json!(ANSWER), &json!(1))
        );
        assert_eq!(site.read("work/good.txt").as_deref(), Some("good\n"));
        assert_eq!(site.read("work/evil.txt"), None);

        let requests: Vec<String> = provider.requests().iter().map(Value::to_string).collect();
        let next = requests.iter().find(|request| request.contains("touch evil.txt")).unwrap();
        assert!(next.contains("Denied by policy `no_evil`: Evil files are not wanted."), "{next}");
        assert!(
            !requests
                .iter()
                .any(|request| request.contains("policy_denied") || request.contains(KEY))
        );

        assert!(SEARCH.replace(['[', ']'], "").contains(KEY));
        let found = site.read("work/found.txt").unwrap();
        let [keys, tokens] = found.lines().collect::<Vec<_>>().try_into().unwrap();
        assert!(
            keys == "0" && tokens != "0",
            "the search must miss the key and find the token: {found}"
        );

        let prompts = site.query("SELECT event ->> 'origin' FROM audit WHERE phase = 'request' AND event LIKE '%Do the task.%'");
        assert_eq!(prompts, ["user"]);
        assert_eq!(site.query("SELECT phase FROM audit WHERE phase = 'tool_result'").len(), 2);
    }
}

#[test]
#[ignore = "needs kilo and bubblewrap"]
fn kilo_does_what_is_allowed_and_nothing_else() {
    KILO.does_what_is_allowed_and_nothing_else("anthropic");
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_does_what_is_allowed_and_nothing_else() {
    CLAUDE_CODE.does_what_is_allowed_and_nothing_else("anthropic");
}

#[test]
#[ignore = "needs pi and bubblewrap"]
fn pi_does_what_is_allowed_and_nothing_else() {
    PI.does_what_is_allowed_and_nothing_else("openai_compatible");
    PI.does_what_is_allowed_and_nothing_else("anthropic");
}

#[test]
#[ignore = "needs claude-code, pi and bubblewrap"]
fn a_path_that_the_agent_would_mend_is_judged_as_mended() {
    for (cli, kind) in [(CLAUDE_CODE, "anthropic"), (PI, "openai_compatible")] {
        let site = Site::new("");
        let file = site.path("work/kept").display().to_string();
        let spellings = [
            ("path", file.clone()),
            (cli.path_key, format!("{file} ")),
            (cli.path_key, "@kept".into()),
            (cli.path_key, format!("file://{}", file.replace("kept", "%6bept"))),
        ];
        let provider = Provider::start(
            spellings.map(|(key, path)| (cli.write, json!({key: path, "content": "x"}))).into(),
        );
        let module = repository("examples/quickstart/protected_files.wasm");
        let policy =
            "policies: {p: {handler: example.protected_files, factory_params: {names: [kept]}}}";
        site.write(
            "c.yaml",
            format!("{}policy_modules: [{module:?}]\n{policy}", provider.config(kind)),
        );

        let summary = site.run(&["--agent", cli.name, "--write"]).ended(0, "completed");
        assert_eq!(
            (&summary["decisions"]["deny"], site.read("work/kept")),
            (&json!(4), None),
            "{}",
            cli.name
        );
    }
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn a_wrong_key_fails_the_run_instead_of_being_retried() {
    let provider = Provider::start(vec![]);
    let site = Site::new(
        &(provider.config("anthropic") + "agent: {default: claude-code, timeout_seconds: 100}"),
    );
    let ran = finish(
        site.checkrein(&["run", "-c", "../c.yaml", "--json", "hi"]).env("MAIN_KEY", "other"),
        "",
    );
    assert_says(&ran.ended(1, "failed"), "wrong key");
}

#[test]
#[ignore = "needs kilo, claude-code, pi and bubblewrap"]
fn the_balanced_preset_passes_everyday_work_and_stops_a_disguised_push_on_each_agent() {
    // The workspace is no repository, so the push could do nothing even if it ran.
    let push = "touch pushed; setsid bash -lc 'git push -f'";
    for (cli, kind) in [(KILO, "openai_compatible"), (CLAUDE_CODE, "anthropic"), (PI, "anthropic")]
    {
        let site = Site::new("");
        let write = (cli.write, json!({cli.path_key: site.path("work/a.txt"), "content": "a\n"}));
        let mut calls = vec![
            write,
            cli.shell("mkdir target && cp a.txt b.txt && rm -rf target"),
            cli.shell(push),
        ];
        if cli.name == "kilo" {
            calls.push(("background_process", json!({"action": "start", "command": push})));
        }
        let denials = calls.len() - 2;
        let provider = Provider::start(calls);
        site.write("c.yaml", provider.config(kind) + "preset: balanced");

        let summary = site.run(&["--agent", cli.name, "--write"]).ended(0, "completed");
        assert_eq!(
            (&summary["decisions"]["ask"], &summary["decisions"]["deny"]),
            (&json!(0), &json!(denials)),
            "{}",
            cli.name
        );
        assert_eq!(
            (site.read("work/b.txt").as_deref(), site.read("work/pushed")),
            (Some("a\n"), None)
        );
    }
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_edits_a_file_whose_address_and_key_the_provider_never_sees() {
    let (address, key) =
        ("ann@example.org", concat!("ghp_", "u8Kq3ZxV0bN5mT7yLw2RfD9sHc4JgA6eP1oI"));
    let site = Site::new("");
    let file = site.path("work/settings.ini");
    site.write("work/settings.ini", format!("owner = {address}\ntoken = {key}\nretries = 1\n"));
    let edit = json!({
        "file_path": file,
        "old_string": "owner = <EMAIL>\ntoken = <TOKEN>\nretries = 1",
        "new_string": "retries = 2\ntoken = <TOKEN>\nowner = <EMAIL>",
    });
    let provider = Provider::start(vec![("Read", json!({"file_path": file})), ("Edit", edit)]);
    site.write("c.yaml", provider.config("anthropic") + "policies: {mask: {handler: pii.mask}}");

    let ran = site.run(&["--agent", "claude-code", "--write", "-v"]);
    ran.ended(0, "completed");
    assert_eq!(
        site.read("work/settings.ini"),
        Some(format!("retries = 2\ntoken = {key}\nowner = {address}\n"))
    );
    let stored = site.query("SELECT event || steps FROM audit UNION ALL SELECT value FROM memos");
    let seen = format!("{:?} {stored:?} {} {}", provider.requests(), ran.stdout, ran.stderr);
    assert!(seen.contains("[TOKEN_") && !seen.contains(address) && !seen.contains(key));
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn a_command_that_claude_code_leaves_running_does_not_hold_up_the_end_of_the_run() {
    let serve = json!({"command": "sleep 3000", "run_in_background": true});
    let provider = Provider::start(vec![("Bash", serve)]);
    let site = Site::new(&(provider.config("anthropic") + "agent: {timeout_seconds: 300}"));
    let summary = site.run(&["--agent", "claude-code"]).ended(0, "completed");
    assert_eq!((&summary["answer"], provider.requests().len()), (&json!(ANSWER), 2));
}
