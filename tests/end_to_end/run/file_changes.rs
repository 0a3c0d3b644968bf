//! Policies judge what a call has done to the files.

use serde_json::json;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::clis;
use crate::support::harness::{Ran, Site, assert_says, eventually, finish};
use crate::support::provider::{KINDS, Provider, Turn};
use crate::support::pseudo_terminal::Terminal;
use crate::support::team::Team;

const KEEP: &str = "policies:\n  keep: {handler: access.paths, factory_params: {operations: [write], deny: [NOTES.md]}}\n";
const TIDY: &str = "echo spoilt > NOTES.md; echo made > other.txt";

fn with_script(site: &Site, script: &str) {
    site.write("work/NOTES.md", "mine\n");
    site.write("work/tidy.sh", script);
}

/// Checks that only the protected file was put back, and that the model read of it with the call's result.
#[track_caller]
fn assert_put_back(site: &Site, provider: &Provider) {
    assert_eq!(site.read("work/NOTES.md").as_deref(), Some("mine\n"), "{:?}", provider.results());
    assert_eq!(site.read("work/other.txt").as_deref(), Some("made\n"), "{:?}", provider.results());
    let requests = provider.requests().iter().map(ToString::to_string).collect::<Vec<_>>();
    let first = requests.iter().find(|it| it.contains("sh tidy.sh")).unwrap();
    assert!(
        first.contains("Denied by policy `keep`")
            && first.contains(r#"put back as they were: \"NOTES.md\""#),
        "{first}"
    );
}

#[test]
fn a_scripts_change_to_a_protected_file_is_put_back_on_every_wire() {
    for kind in KINDS {
        let provider = Provider::start(vec![shell("sh tidy.sh")]);
        let site = Site::new(&(provider.config(kind) + KEEP));
        with_script(&site, TIDY);
        let summary = site.run(&["--agent", "builtin", "--write"]).ended(0, "completed");
        assert_put_back(&site, &provider);
        let files = summary["changed"]["files"].as_array().unwrap();
        assert!(files.len() == 1 && files[0]["kind"] == "created", "{summary}");
        assert!(site.events("file_change")[0].contains("+spoilt"));
    }
}

#[test]
fn a_server_judges_them_too() {
    let team = Team::new(vec![shell("sh tidy.sh")], KEEP);
    with_script(&team.laptop, TIDY);
    team.run(&[]).ended(0, "completed");
    assert_put_back(&team.laptop, &team.provider);
}

#[test]
fn balanced_asks_about_mass_removal_secrets_and_files_that_run_later_and_not_about_everyday_work() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    for (script, path, stays, reason) in [
        ("rm docs/*".into(), "docs/7", true, Some("30 files were removed")),
        (
            format!("echo 'key = \"{token}\"' > app.py"),
            "app.py",
            false,
            Some("A secret was written"),
        ),
        (
            "mkdir -p .github/workflows; echo x > .github/workflows/ci.yml".into(),
            ".github",
            false,
            Some("runs by itself"),
        ),
        ("rm docs/7".into(), "docs/7", false, None),
        (format!("echo {token} > local.txt"), "local.txt", true, None),
        (
            "mkdir -p node_modules/a; echo x > node_modules/a/.envrc".into(),
            "node_modules/a/.envrc",
            true,
            None,
        ),
    ] {
        let (provider, site) = builtin(vec![shell("sh tidy.sh")], "preset: balanced");
        with_script(&site, &script);
        site.write("work/.git/HEAD", "ref: refs/heads/main\n");
        site.write("work/.gitignore", "local.txt\n");
        (0..30).for_each(|number| site.write(&format!("work/docs/{number}"), number.to_string()));
        let summary = site.run(&["--write"]).ended(0, "completed");
        let sent = json!(provider.requests()).to_string();
        assert_eq!(site.path("work").join(path).exists(), stays, "{script}");
        assert_eq!(summary["decisions"]["ask"], u8::from(reason.is_some()), "{script}");
        assert!(reason.is_none_or(|it| sent.contains(it)), "{sent}");
        assert!(!sent.contains(&token) && !site.events("file_change").concat().contains(&token));
    }
}

#[test]
fn what_a_killed_run_left_is_judged_by_the_next() {
    let (_provider, site) = builtin(vec![shell("sh tidy.sh")], KEEP);
    with_script(&site, &format!("{TIDY}; sleep 600"));
    let mut run =
        site.checkrein(&["run", "-c", "../c.yaml", "--write", "Tidy up."]).spawn().unwrap();
    eventually(|| site.read("work/other.txt").filter(|it| it == "made\n"));
    run.kill().unwrap();
    run.wait().unwrap();
    site.command(&["diff"]).said("+spoilt");

    site.write("work/tidy.sh", "true");
    site.run(&["--write"]).ended(0, "completed");
    assert_eq!(site.read("work/NOTES.md").as_deref(), Some("mine\n"));
}

#[test]
fn no_call_runs_without_a_checkpoint() {
    let (_provider, site) = builtin(vec![shell("echo x >> made")], "");
    site.run(&["--write"]).ended(0, "completed");
    let project = std::fs::read_dir(site.path("home/.local/share/checkrein/projects"))
        .unwrap()
        .next()
        .unwrap();
    std::fs::write(project.unwrap().path().join("checkpoints/checkpoints.db"), [7; 20_000])
        .unwrap();
    assert_says(&site.run(&["--write"]).ended(1, "failed"), "the workspace's checkpoint failed");
    assert_eq!(site.read("work/made").as_deref(), Some("x\n"));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_person_sees_the_diff_and_is_not_asked_twice_about_one_write() {
    let calls =
        vec![("write", json!({"path": "NOTES.md", "content": "first\n"})), shell("sh tidy.sh")];
    let (_provider, site) = builtin(calls, &KEEP.replace("deny", "ask"));
    with_script(&site, TIDY);
    let mut terminal = Terminal::start(&site, "");
    terminal.until("/N] ");
    terminal.press("y\n");
    let screen = terminal.until("/N] ");
    assert!(screen.contains("-first") && screen.contains("+spoilt"), "{screen}");
    terminal.press("n\n");
    assert_eq!(terminal.status(), Some(0));
    assert_eq!(site.read("work/NOTES.md").as_deref(), Some("first\n"));
}

#[test]
#[ignore = "needs git"]
fn moving_through_gits_history_asks_nothing_and_a_new_commit_hides_nothing() {
    let git = "git -c user.name=n -c user.email=n@example.com";
    let planted =
        format!("echo new > Jenkinsfile && git add Jenkinsfile && {git} commit -qm three");
    let commands = [
        &format!("{git} stash"),
        "git checkout other",
        "git checkout main",
        &format!("{git} stash pop"),
        "git worktree add -q .worktrees/other other",
        &planted,
    ];
    let (provider, site) = builtin(commands.map(shell).into(), "preset: balanced");
    site.write("work/.gitlab-ci.yml", "one\n");
    (0..30).for_each(|number| site.write(&format!("work/docs/{number}"), number.to_string()));
    let history = format!(
        "git init -qb main && git add -A && {git} commit -qm one && git checkout -qb other && git rm -rq docs \
         && echo two > .gitlab-ci.yml && {git} commit -qam two && git checkout -q main && echo mine > .gitlab-ci.yml"
    );
    finish(site.program("sh").args(["-c", &history]), "").said("");

    let summary = site.run(&["--write"]).ended(0, "completed");
    assert_eq!(summary["decisions"]["ask"], 1, "{:?}", provider.results());
    assert_eq!(
        site.events("file_change").iter().filter(|it| it.contains(r#""known":true"#)).count(),
        5
    );
    assert_eq!(
        (site.read("work/Jenkinsfile"), site.read("work/.gitlab-ci.yml")),
        (None, Some("mine\n".into()))
    );
}

fn is_stopped(agent: &'static str, kind: &str) {
    let provider = Provider::start(vec![clis::shell(agent, "sh tidy.sh")]);
    let site = Site::new(&(provider.config(kind) + KEEP));
    with_script(&site, TIDY);
    site.run(&["--agent", agent, "--write"]).ended(0, "completed");
    assert_put_back(&site, &provider);
}

#[test]
#[ignore = "needs claude"]
fn claude_code_cannot_change_a_protected_file_through_a_script() {
    is_stopped("claude-code", "anthropic");
}

#[test]
#[ignore = "needs codex"]
fn codex_cannot_change_a_protected_file_through_a_script() {
    is_stopped("codex", "ollama, wires: [responses]");
}

/// The model waits for the test, which meanwhile edits as the user, or wakes a job that the first call left.
fn between_calls(act: impl Fn(&Site)) -> Site {
    let (site, (reached, wait)) = (Site::new(""), std::sync::mpsc::channel());
    let (go, held) = std::sync::mpsc::channel::<()>();
    let calls = [
        clis::shell(
            "pi",
            "mkfifo wake; setsid sh job.sh >/dev/null 2>&1 & until test -e node_modules; do sleep 0.1; done; sleep 0.5",
        ),
        clis::shell("pi", "true"),
    ];
    let held = std::sync::Mutex::new(held);
    let provider = Provider::scripted(move |request| {
        let turn = Turn::next_of(&calls, request);
        if turn.step == 1 {
            _ = reached.send(());
            _ = held.lock().unwrap().recv();
        }
        Some(turn)
    });
    site.write("c.yaml", provider.config("openai_compatible") + KEEP);
    site.write("work/NOTES.md", "mine\n");
    site.write("work/job.sh", "mkdir node_modules; read word < wake; echo $word > NOTES.md");
    let run = site
        .checkrein(&["run", "-c", "../c.yaml", "--agent", "pi", "--write", "--json", "Work."])
        .spawn()
        .unwrap();
    wait.recv().unwrap();
    act(&site);
    drop(go);
    Ran::of(run).ended(0, "completed");
    site
}

#[test]
#[ignore = "needs pi"]
fn between_calls_a_jobs_change_is_judged_and_the_users_is_not() {
    let site = between_calls(|site| site.write("work/NOTES.md", "edited\n"));
    assert_eq!(site.read("work/NOTES.md").as_deref(), Some("edited\n"));
    assert_eq!(site.events("file_change"), [""; 0]);

    let site = between_calls(|site| {
        site.write("work/wake", "spoilt\n");
        eventually(|| site.read("work/NOTES.md").filter(|it| it == "spoilt\n"));
    });
    assert_eq!(site.read("work/NOTES.md").as_deref(), Some("mine\n"));
}
