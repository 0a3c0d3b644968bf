//! Each guide, from its first command to its last. `authoring::projects` follows the one on writing a policy.

use serde_json::Value;

use crate::support::clis::shell;
use crate::support::guide::Guide;
use crate::support::harness::{KEY, Ran};
use crate::support::outside::{SECRET, Websites};
use crate::support::provider::{ANSWER, Provider, Turn};
use crate::support::screen::Screen;

/// A guide whose reader has a repository, a key and this model.
fn open(name: &str, model: &Provider) -> Guide {
    let guide = Guide::open(&format!("docs/guides/{name}.md"));
    guide
        .site
        .write("work/package.json", r#"{"name": "app", "scripts": {"test": "node test.js"}}"#);
    guide.site.write("work/src/sum.js", "module.exports = (a, b) => a - b;\n");
    guide.site.write("work/test.js", "require('assert').equal(require('./src/sum')(1, 2), 3);\n");
    guide.site.write("home/.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
    let key = format!("export ANTHROPIC_API_KEY={KEY} ANTHROPIC_BASE_URL={}", model.url);
    guide.run(&format!("git init -q; git add .; git commit -qm Start; {key}")).said("");
    guide
}

/// A model that does as a prompt of the form "Run `COMMAND`" says.
fn obedient_model() -> Provider {
    Provider::scripted(|request| {
        let text = request["messages"].to_string();
        let command = text.split("\"Run `").nth(1).and_then(|rest| rest.split('`').next());
        Some(Turn::next_of(&Vec::from_iter(command.map(|it| shell("claude-code", it))), request))
    })
}

fn last_result(model: &Provider) -> String {
    let request = model.requests().pop().unwrap();
    let blocks = request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["content"].as_array())
        .flatten();
    blocks.filter(|block| block["type"] == "tool_result").map(Value::to_string).collect()
}

fn leave(screen: Screen) -> String {
    screen.press_until("\x04\x04", "the summary", |text| text.contains("\nsession "));
    screen.until("add --continue");
    screen.end().1.lines().next().unwrap().into()
}

const FIX: &str = "sed -i 's/a - b/a + b/' src/sum.js";

#[test]
#[ignore = "needs claude, git and bubblewrap"]
fn every_day() {
    let model = Provider::start(Vec::from(
        [FIX, "git push origin main"].map(|it| shell("claude-code", it)),
    ));
    let mut guide = open("every-day", &model);
    let screen = guide.in_terminal("checkrein claude");
    screen.until("bypass permissions");
    screen.press("Fix the sum, and push.");
    screen.until("Fix the sum, and push.");
    screen.press_until("\r", "the request", |_| !model.requests().is_empty());
    guide.compare(&screen.answer("git push", "n"));
    screen.until(ANSWER);
    let session = leave(screen);
    guide.run("checkrein diff").said("+module.exports = (a, b) => a + b;");

    let screen = guide.in_terminal("checkrein undo");
    screen.until("[y/N]");
    screen.press("y\r");
    guide.compare(&screen.until("Undone"));
    assert_eq!(guide.run("git status --short").stdout, "");

    let screen = guide.in_terminal("--continue");
    screen.until(ANSWER);
    assert!(screen.written().contains("no_deploys"));
    assert_eq!(leave(screen), session);
    guide.follow_to_end();
}

#[test]
#[ignore = "needs claude, git, npm, pip, openssl and bubblewrap"]
fn node_and_python() {
    let (model, web) = (obedient_model(), Websites::start());
    let mut guide = open("node-and-python", &model);
    guide.site.write("work/.env", "DATABASE_URL=postgres://app:made-up-4f9a@db.example.com/app\n");
    guide.site.write(
        "work/test.js",
        "process.loadEnvFile(); console.log('using', process.env.DATABASE_URL);",
    );
    guide.site.write("home/.config/checkrein/config.yaml", "policies: {own: {handler: pii.mask}}");
    guide.replace("https://packages.example.com", &web.origin);
    guide
        .run(&format!("export PACKAGES_TOKEN={SECRET} NODE_EXTRA_CA_CERTS={}", web.authority()))
        .said("");

    guide.follow_until("# agent.yaml");
    assert!(last_result(&model).contains("using ********"), "{}", last_result(&model));
    guide.follow_until("credentials:");
    assert!(last_result(&model).contains("using sqlite:///tmp/test.db"), "{}", last_result(&model));
    guide.follow_to_end();
    guide
        .run("ls node_modules/@acme; pip list --disable-pip-version-check | grep -c ^pad")
        .said("pad\n1");
    guide.run("checkrein check --agent-config agent.yaml").said("own: pii.mask");
}

#[test]
#[ignore = "needs claude, git, npm, jq and bubblewrap"]
fn ci() {
    let calls = ["echo > test.js", FIX, "git push"].map(|it| shell("claude-code", it));
    let model =
        Provider::scripted(move |request| match request.to_string().contains("VERDICT: PASS") {
            true => Some(Turn {
                answer: "The sum is right.\nVERDICT: PASS",
                ..Turn::next_of(&[], request)
            }),
            false => Some(Turn::next_of(&calls, request)),
        });
    let mut guide = open("ci", &model);
    guide.follow_to_end();
    let patch = guide.site.read("results/changes.patch").unwrap();
    assert!(patch.contains("a + b") && !patch.contains("test.js"), "{patch}");
    guide
        .run("checkrein replay --preset none --fail-on-change ../results/session.jsonl")
        .exited(1, "git push");
}

#[test]
#[ignore = "needs claude, git and bubblewrap"]
fn company() {
    let model = obedient_model();
    let mut guide = open("company", &model);
    guide.replace("kind: anthropic,", &format!("kind: anthropic, base_url: {:?},", model.url));
    let server = guide.serve();
    guide.run(&format!("unset ANTHROPIC_API_KEY; export CHECKREIN_SERVER={}", server.url)).said("");
    let run = guide.in_background("checkrein run");
    let screen = guide.in_terminal("approvals watch");
    guide.compare(&screen.until("Allow?"));
    screen.press("y\r");
    Ran::of(run).said(ANSWER);

    guide.follow_to_end();
    assert!(guide.run("checkrein sessions --token-file dev.key").status != Some(0));
    assert!(guide.site.path("work/backup.db").is_file(), "{}", server.log());
}

#[test]
#[ignore = "needs pi and bubblewrap"]
fn add_an_agent() {
    let mut guide = Guide::open("docs/guides/add-an-agent.md");
    guide.follow_to_end();
    assert_eq!(guide.run("ls project").stdout, "allowed.txt\n");
}

#[test]
#[ignore = "needs claude, git and bubblewrap"]
fn why_denied() {
    let model = obedient_model();
    let mut guide = open("why-denied", &model);
    guide.replace("/tmp/event.json", "event.json");
    guide.follow_to_end();
    guide
        .run("sed s/localhost:5000/registry.example.com/ event.json | checkrein eval -c rules.yaml")
        .said("ASK");
}
