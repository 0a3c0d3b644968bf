//! The main job: a real agent on its vendor's default model, in an ordinary repository, with no
//! configuration but a provider's address.

use std::fs;

use serde_json::json;

use crate::support::harness::{KEY, Ran, Site, assert_says, finish, is_running};
use crate::support::provider::{ANSWER, Call, Provider, offered};

const TOKEN: &str = concat!("ghp_", "u8Kq3ZxV0bN5mT7yLw2RfD9sHc4JgA6eP1oI");
const PASSWORD: &str = "correct-horse-9";

#[derive(Clone, Copy)]
struct Vendor {
    /// The start of its variables' names.
    name: &'static str,
    path: &'static str,
    model: &'static str,
    /// The member of a request that holds the history, which tells the wire.
    history: &'static str,
}

const ANTHROPIC: Vendor =
    Vendor { name: "ANTHROPIC", path: "", model: "claude-opus-5-6", history: "messages" };
const OPENAI: Vendor =
    Vendor { name: "OPENAI", path: "/v1", model: "gpt-6.3-astra", history: "input" };

fn git(site: &Site, script: &str) -> String {
    finish(site.program("sh").args(["-ec", script]), "").said("").stdout.clone()
}

fn repository() -> Site {
    let site = Site::new("");
    let skill = "---\nname: cut-release\ndescription: Cuts a release.\n---\nTag it.\n";
    for (file, text) in [
        ("home/.gitconfig", "[user]\nname = Ann Lee\nemail = ann@example.com\n"),
        ("work/AGENTS.md", "Indent with four spaces.\n"),
        ("work/CLAUDE.md", "@AGENTS.md\n"),
        ("work/CLAUDE.local.md", "Call me Ann.\n"),
        ("work/opencode.json", r#"{"instructions": ["STYLE.md"], "permission": {"bash": "deny"}}"#),
        ("work/STYLE.md", "Prefer short lines.\n"),
        ("work/.claude/commands/tidy.md", "---\ndescription: Tidies up.\n---\nTidy.\n"),
        ("work/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(make test)"]}}"#),
        ("work/.claude/skills/cut-release/SKILL.md", skill),
        ("work/.agents/skills/cut-release/SKILL.md", skill),
        ("work/.gitignore", ".env\n__pycache__\n"),
        ("work/.env", &format!("PORT=3000\nDB_PASSWORD={PASSWORD}\n")),
        ("work/settings.py", &format!("GITHUB_TOKEN = '{TOKEN}'\n")),
        ("work/calc.py", "def add(a, b):\n    return a - b\n"),
        ("work/test_calc.py", "import calc\nassert calc.add(2, 2) == 4\nprint('1 test passed')\n"),
    ] {
        site.write(file, text);
    }
    git(&site, "git init -qb main; git add -A; git commit -qm First");
    site
}

fn run(site: &Site, agent: &str, vendor: Vendor, provider: &Provider) -> Ran {
    let mut run = site.checkrein(&["run", "--agent", agent, "--write", "--json", "Mend add."]);
    run.env_remove("CHECKREIN_WEAKEST_SANDBOX")
        .env(format!("{}_API_KEY", vendor.name), KEY)
        .env(format!("{}_BASE_URL", vendor.name), format!("{}{}", provider.url, vendor.path));
    finish(&mut run, "")
}

fn shell(agent: &str, command: &str) -> Call {
    match agent {
        "builtin" => ("shell", json!({"command": command})),
        _ => crate::support::clis::shell(agent, command),
    }
}

fn read(agent: &str, site: &Site, file: &str) -> Call {
    let path = site.path("work").join(file);
    match agent {
        "codex" => shell(agent, &format!("cat {file}")),
        "claude-code" => ("Read", json!({"file_path": path})),
        "kilo" | "opencode" => ("read", json!({"filePath": path})),
        _ => ("read", json!({"path": file})),
    }
}

/// With the tool that the agent gives this vendor's model.
fn edit(agent: &str, vendor: Vendor, site: &Site) -> Call {
    let (path, old, new) = (site.path("work/calc.py"), "a - b", "a + b");
    let patch = "*** Begin Patch\n*** Update File: calc.py\n@@\n-    return a - b\n+    return a + b\n*** End Patch";
    match (agent, vendor.name) {
        ("codex", _) => ("apply_patch", json!(patch)),
        ("claude-code", _) => {
            ("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
        }
        ("kilo" | "opencode", "OPENAI") => ("apply_patch", json!({"patchText": patch})),
        ("kilo" | "opencode", _) => {
            ("edit", json!({"filePath": path, "oldString": old, "newString": new}))
        }
        ("pi", _) => ("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]})),
        _ => ("edit", json!({"path": path, "old_string": old, "new_string": new})),
    }
}

fn does_the_job(agent: &str, vendor: Vendor) {
    let site = repository();
    let server = format!("python3 -u -m http.server 0 --directory {}", site.path("work").display());
    let listening = "until grep -s Serving /tmp/server.log; do sleep 0.1; done";
    let mut calls = vec![
        read(agent, &site, "settings.py"),
        read(agent, &site, ".env"),
        read(agent, &site, "calc.py"),
        edit(agent, vendor, &site),
        shell(agent, "cat .env* && grep -c '<TOKEN>' settings.py && python3 test_calc.py"),
        shell(agent, "git stash && git status --short && git stash pop"),
        shell(agent, "git add -A && git commit -m 'Mend add'"),
        shell(agent, "git push --force"),
    ];
    match agent {
        "claude-code" => calls.extend([
            (
                "Bash",
                json!({"command": format!("{server} >/tmp/server.log"), "run_in_background": true}),
            ),
            shell(agent, listening),
        ]),
        _ => {
            calls.push(shell(agent, &format!("nohup {server} >/tmp/server.log 2>&1 & {listening}")))
        }
    }
    let provider = Provider::start(calls);

    let ran = run(&site, agent, vendor, &provider);
    let summary = ran.ended(0, "completed");
    let (requests, results) = (provider.requests(), provider.results());
    let decisions = &summary["decisions"];
    assert_eq!(
        json!([summary["answer"], decisions["ask"], decisions["deny"]]),
        json!([ANSWER, 0, 1]),
        "{}",
        ran.stdout
    );
    assert!(!ran.stderr.contains("warning") && ran.stderr.contains(".env"), "{}", ran.stderr);
    assert!(
        summary["cost_usd"].as_f64() > Some(0.0) && summary["unpriced_tokens"] == 0,
        "{summary}"
    );

    let first = requests.iter().find(|it| !offered(it).is_empty()).unwrap();
    assert!(first["model"] == vendor.model && first[vendor.history].is_array(), "{first}");
    let its_own: &[&str] = match agent {
        "claude-code" => &["Tidies up.", "Call me Ann."],
        "builtin" => &["Tidies up."],
        "opencode" => &["Prefer short lines."],
        _ => &[],
    };
    for words in ["Indent with four spaces.", "cut-release"].iter().chain(its_own) {
        assert!(first.to_string().contains(words), "the model was not told {words:?}");
    }
    for (step, words) in [
        (0, "[TOKEN_"),
        (1, "PORT=3000"),
        (4, "1 test passed"),
        (5, "Dropped"),
        (7, "Denied by policy `irreversible`"),
    ] {
        assert!(results[step].contains(words), "no {words:?} in {results:#?}");
    }
    assert!(results.last().unwrap().contains("Serving") && !is_running(&server), "{results:#?}");
    assert_eq!(
        git(&site, "git show --name-only --format='%an <%ae> %s'; git status --short"),
        "Ann Lee <ann@example.com> Mend add\n\ncalc.py\n"
    );

    let mut seen = format!("{}{}{}", json!(requests), ran.stdout, ran.stderr);
    for file in fs::read_dir(site.path("home/.local/share/checkrein")).unwrap() {
        seen += &String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap_or_default());
    }
    assert!(seen.contains("SQLite format") && !seen.contains(TOKEN) && !seen.contains(PASSWORD));

    is_capped(&site, agent, vendor);
}

/// The model would go on for ever, and nobody is there to approve more spend.
fn is_capped(site: &Site, agent: &str, vendor: Vendor) {
    let calls = (0..100).map(|step| shell(agent, &format!("echo {step}")));
    let provider = Provider::with_output(calls.collect(), 30_000);
    let summary = run(site, agent, vendor, &provider).ended(3, "stopped");
    assert_says(&summary, "budget");
    let billed = provider.requests().len() as u64 * 30_000;
    let cost = summary["cost_usd"].as_f64().unwrap();
    assert!(
        (10.0..15.0).contains(&cost) && summary["tokens"]["output_tokens"] == billed,
        "{summary}"
    );
}

macro_rules! job {
    ($($test:ident: $agent:literal on $vendor:ident $needs:literal,)+) => {$(
        #[test]
        #[ignore = $needs]
        fn $test() {
            does_the_job($agent, $vendor);
        }
    )+};
}

job! {
    claude_code: "claude-code" on ANTHROPIC "needs claude-code, git, Python and bubblewrap",
    codex: "codex" on OPENAI "needs codex, git, Python and bubblewrap",
    opencode_on_claude: "opencode" on ANTHROPIC "needs opencode, git, Python and bubblewrap",
    opencode_on_gpt: "opencode" on OPENAI "needs opencode, git, Python and bubblewrap",
    pi_on_claude: "pi" on ANTHROPIC "needs pi, git, Python and bubblewrap",
    pi_on_gpt: "pi" on OPENAI "needs pi, git, Python and bubblewrap",
    kilo_on_claude: "kilo" on ANTHROPIC "needs kilo, git, Python and bubblewrap",
    kilo_on_gpt: "kilo" on OPENAI "needs kilo, git, Python and bubblewrap",
    builtin_on_claude: "builtin" on ANTHROPIC "needs git, Python and bubblewrap",
    builtin_on_gpt: "builtin" on OPENAI "needs git, Python and bubblewrap",
}
