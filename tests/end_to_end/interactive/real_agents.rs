//! The real agents' own interfaces.

use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::Value;

use crate::support::clis::{assert_described, shell};
use crate::support::entries::ASK;
use crate::support::harness::{KEY, Site, finish};
use crate::support::provider::{ANSWER, Provider, Turn, offered};
use crate::support::screen::Screen;
use crate::support::team::Team;

#[derive(Clone, Copy)]
struct Cli {
    program: &'static str,
    agent: &'static str,
    /// The start of its vendor's variables.
    vendor: &'static str,
    /// What its screen shows once it takes keys.
    ready: &'static str,
    /// The file of the user's own instructions, under their home.
    instructions: &'static str,
    /// Its own arguments for going on with the last conversation.
    resume: &'static [&'static str],
}

const CLAUDE: Cli = Cli {
    program: "claude",
    agent: "claude-code",
    vendor: "ANTHROPIC",
    ready: "bypass permissions",
    instructions: ".claude/CLAUDE.md",
    resume: &["-c"],
};
const CODEX: Cli = Cli {
    program: "codex",
    agent: "codex",
    vendor: "OPENAI",
    ready: "default ·",
    instructions: ".codex/AGENTS.md",
    resume: &["resume", "--last"],
};
const PI: Cli = Cli {
    program: "pi",
    agent: "pi",
    ready: "(auto)",
    instructions: ".pi/agent/AGENTS.md",
    ..CLAUDE
};
const OPENCODE: Cli = Cli {
    program: "opencode",
    agent: "opencode",
    ready: "ctrl+p",
    instructions: ".config/opencode/AGENTS.md",
    ..CLAUDE
};
const KILO: Cli =
    Cli { program: "kilo", agent: "kilo", instructions: ".config/kilo/AGENTS.md", ..OPENCODE };
const COPILOT: Cli = Cli {
    program: "copilot",
    agent: "copilot-cli",
    ready: "commands",
    instructions: ".copilot/copilot-instructions.md",
    resume: &["--", "--continue"],
    ..CLAUDE
};
const OMP: Cli = Cli {
    program: "omp",
    agent: "oh-my-pi",
    ready: "╰─",
    instructions: ".omp/agent/AGENTS.md",
    ..CLAUDE
};

const GEMINI: Cli = Cli {
    program: "gemini",
    agent: "gemini-cli",
    vendor: "GOOGLE_GEMINI",
    ready: "Type your message",
    instructions: ".gemini/GEMINI.md",
    resume: &["--resume", "latest"],
};

impl Cli {
    fn site(self, config: &str) -> Site {
        let site = Site::new("");
        site.write("home/.config/checkrein/config.yaml", format!("preset: balanced\n{config}"));
        site.write(&format!("home/{}", self.instructions), "Call me Captain.\n");
        finish(site.program("git").args(["init", "-q"]), "").said("");
        site
    }

    fn reach(self, mut command: Command, provider: &Provider) -> Command {
        let url = if self.vendor == "OPENAI" {
            format!("{}/v1", provider.url)
        } else {
            provider.url.clone()
        };
        command
            .env(format!("{}_API_KEY", self.vendor.trim_start_matches("GOOGLE_")), KEY)
            .env(format!("{}_BASE_URL", self.vendor), url);
        command
    }

    fn start(self, site: &Site, provider: &Provider, args: &[&str]) -> Screen {
        let screen = Screen::spawn(
            self.reach(Screen::checkrein(site, &[&[self.program], args].concat()), provider),
        );
        screen.wait(self.ready, |text| {
            text.rsplit("cannot learn").next().unwrap().contains(self.ready)
        });
        screen
    }
}

/// Types a prompt, and gives the request that the model gets for it.
#[track_caller]
fn prompt(screen: &Screen, provider: &Provider, words: &str) -> String {
    let start = words.split(['@', ',']).next().unwrap().rsplit_once(' ').unwrap().0;
    let sent = || {
        provider
            .requests()
            .iter()
            .filter(|it| is_main(it))
            .map(Value::to_string)
            .find(|it| it.contains(start))
    };
    screen.press(words);
    screen.until(words);
    screen.press_until("\r", "the request", |_| sent().is_some());
    sent().unwrap()
}

#[track_caller]
fn answered(screen: &Screen, prompt: &str) {
    screen.wait("the answer", |text| {
        text.split_once(prompt).is_some_and(|(_, after)| after.contains(ANSWER))
    });
}

/// Whether a request is the conversation's own, and not one for its title.
fn is_main(request: &Value) -> bool {
    !offered(request).is_empty() && request["text"]["format"].is_null()
}

#[track_caller]
fn leave(screen: Screen) -> String {
    screen.press_until("\x04\x04", "the summary", |text| text.contains("\nsession "));
    let (status, session) = screen.end();
    assert_eq!(status, Some(0));
    session
}

/// No tool would be asked about for being unknown, and no port of the agent's own has been opened.
fn has_no_surprises(cli: Cli, screen: &Screen, provider: &Provider) {
    assert_described(cli.agent, provider.requests().iter().flat_map(offered).collect());
    assert!(!screen.written().contains("The server on port"));
}

fn is_an_everyday_agent(cli: Cli) {
    let calls = [shell(cli.agent, "touch approved"), shell(cli.agent, "touch declined")];
    let provider = Provider::scripted(move |request| {
        let text = request.to_string();
        (!text.contains("Think for ever") || text.contains("Never mind"))
            .then(|| Turn::next_of(if is_main(request) { &calls } else { &[] }, request))
    });
    let site = cli.site(ASK);
    let screen = cli.start(&site, &provider, &[]);
    assert!(prompt(&screen, &provider, "Make two files").contains("Call me Captain."));
    screen.answer("$ touch approved", "y");
    screen.answer("$ touch declined", "mOne is enough.\r");
    screen.until(ANSWER);
    assert!(provider.results()[1].contains("One is enough."), "{:?}", provider.results());
    assert_eq!((site.read("work/approved").is_some(), site.read("work/declined")), (true, None));

    screen.resize(160);
    prompt(&screen, &provider, &format!("Think for ever, {}", "on and ".repeat(11).trim()));
    screen.press_until("\x1b", "the interrupt", |text| {
        let text = text.to_lowercase();
        ["interrupted", "aborted"].iter().any(|it| text.contains(it))
            || text.contains("esc again to clear")
    });
    screen.press("\x15");
    prompt(&screen, &provider, "Never mind that");
    answered(&screen, "Never mind");
    has_no_surprises(cli, &screen, &provider);
    let session = leave(screen);
    let origins = "SELECT DISTINCT event ->> 'origin' FROM audit WHERE phase = 'request' AND event LIKE '%\"Make two files%'";
    assert!(site.query(origins).contains(&"user".into()), "{:?}", site.events("request"));

    for (args, words) in [(&["--continue"][..], "Go on now"), (cli.resume, "And once more")] {
        let screen = cli.start(&site, &provider, args);
        screen.until(ANSWER);
        assert!(prompt(&screen, &provider, words).contains("One is enough."), "{args:?}");
        answered(&screen, words);
        assert_eq!(leave(screen), session, "{args:?}");
    }
}

/// The model reads until the agent asks it for a summary. Each byte counts as a token, so that comes soon.
fn goes_on_after_compacting(cli: Cli) {
    let (steps, is_compacted) = (AtomicUsize::new(0), AtomicBool::new(false));
    let provider = Provider::scripted(move |request| {
        let step = steps.fetch_add(1, Ordering::SeqCst);
        let history = request.get("input").unwrap_or(&request["messages"]).as_array().unwrap();
        is_compacted.fetch_or(
            step > 2 && history.last().unwrap().to_string().to_lowercase().contains("summary"),
            Ordering::SeqCst,
        );
        let reads = !is_compacted.load(Ordering::SeqCst) && is_main(request);
        let call = reads.then(|| shell(cli.agent, &format!("echo chapter-{step}; cat long")));
        Some(Turn { step, call, answer: ANSWER, tokens: (request.to_string().len() as u64, 100) })
    });
    let model =
        if cli.vendor == "OPENAI" { "openai/gpt-6.3-astra" } else { "anthropic/claude-opus-5-6" };
    let site = cli.site(&format!("policies: {{mask: {{handler: pii.mask}}}}\nllm: {{default_model: {model}, model_catalog: {{overrides: {{{model}: {{context_window: 200000, cost_input_per_mtok: 1, cost_output_per_mtok: 1}}}}}}}}\nagent: {{context_compaction: {{threshold_percent: 85}}}}"));
    site.write(
        "work/long",
        "It was a long line of the book that went on for a while.\n".repeat(400),
    );
    let placeholder = |request: &str, after: &str| {
        request.rsplit(after).next().unwrap().split_inclusive(']').next().unwrap().to_owned()
    };

    let screen = cli.start(&site, &provider, &[]);
    let first = prompt(&screen, &provider, "Read it for ann@corp.io please");
    screen.wait("the answer after the summary", |text| {
        text.contains(ANSWER)
            && provider.requests().iter().filter(|it| it.to_string().contains(ANSWER)).count() > 0
            || text.to_lowercase().contains("compacted")
    });
    let session = leave(screen);

    let screen = cli.start(&site, &provider, &["--continue"]);
    let later = prompt(&screen, &provider, "Now write to ann@corp.io please");
    assert!(!later.contains("chapter-1;") && later.contains(ANSWER), "it was not compacted");
    assert_eq!(placeholder(&later, "Now write to "), placeholder(&first, "Read it for "));
    assert_eq!(leave(screen), session);
    assert!(site.query("SELECT phase FROM audit WHERE decision IN ('ASK', 'DENY')").is_empty());
}

fn answers_and_resumes(cli: Cli) {
    let (provider, site) = (Provider::start(vec![]), cli.site(""));
    let screen = cli.start(&site, &provider, &[]);
    assert!(prompt(&screen, &provider, "Say hello now").contains("Call me Captain."));
    screen.until(ANSWER);
    has_no_surprises(cli, &screen, &provider);
    let session = leave(screen);
    let screen = cli.start(&site, &provider, cli.resume);
    screen.until(ANSWER);
    assert!(prompt(&screen, &provider, "Go on now").contains("Say hello"));
    assert_eq!(leave(screen), session);
}

macro_rules! tests {
    ($($test:ident: $check:ident($cli:ident) $needs:literal,)+) => {$(
        #[test]
        #[ignore = $needs]
        fn $test() {
            $check($cli);
        }
    )+};
}

tests! {
    claude: is_an_everyday_agent(CLAUDE) "needs claude-code, setsid, git and bubblewrap",
    codex: is_an_everyday_agent(CODEX) "needs codex, setsid, git and bubblewrap",
    pi: is_an_everyday_agent(PI) "needs pi, setsid, git and bubblewrap",
    opencode: is_an_everyday_agent(OPENCODE) "needs opencode, setsid, git and bubblewrap",
    claude_compacts: goes_on_after_compacting(CLAUDE) "needs claude-code, setsid, git and bubblewrap",
    pi_compacts: goes_on_after_compacting(PI) "needs pi, setsid, git and bubblewrap",
    opencode_compacts: goes_on_after_compacting(OPENCODE) "needs opencode, setsid, git and bubblewrap",
    codex_compacts: goes_on_after_compacting(CODEX) "needs codex, setsid, git and bubblewrap",
    kilo: answers_and_resumes(KILO) "needs kilo, setsid, git and bubblewrap",
    copilot: answers_and_resumes(COPILOT) "needs copilot, setsid, git and bubblewrap",
    gemini: answers_and_resumes(GEMINI) "needs gemini, setsid, git and bubblewrap",
    omp: answers_and_resumes(OMP) "needs oh-my-pi, setsid, git and bubblewrap",
}

#[test]
#[ignore = "needs pi, setsid and bubblewrap"]
fn a_server_governs_it_and_its_questions_come_to_the_screen() {
    let team = Team::new(vec![shell("pi", "touch approved"), shell("pi", "touch declined")], ASK);
    let start = |args: &[&str]| {
        let screen = Screen::spawn(team.sign_in(Screen::checkrein(&team.laptop, args)));
        screen.until(PI.ready);
        screen
    };
    let screen = start(&["pi"]);
    prompt(&screen, &team.provider, "Make two files");
    screen.answer("$ touch approved", "a");
    screen.answer("$ touch declined", "mOne is enough.\r");
    screen.until(ANSWER);
    let session = leave(screen);
    assert!(
        team.laptop.read("work/approved").is_some()
            && team.provider.results()[1].contains("One is enough.")
    );
    team.ann(&["approvals", "always"]).said("touch approved");

    let screen = start(&["pi", "-c"]);
    prompt(&screen, &team.provider, "Go on now");
    answered(&screen, "Go on");
    assert!(leave(screen) == session && team.has_no_open_session());
}

#[test]
#[ignore = "needs each of the agents, git and bubblewrap"]
fn a_run_continues_the_agents_own_conversation() {
    for cli in [CLAUDE, CODEX, PI, OPENCODE, KILO, COPILOT, OMP, GEMINI] {
        let (provider, site) =
            (Provider::start(vec![shell(cli.agent, "echo $((6 * 7))th")]), cli.site(""));
        let run = |args: &[&str]| {
            let command =
                site.checkrein(&[&["run", "--json", "--agent", cli.agent], args].concat());
            finish(&mut cli.reach(command, &provider), "").ended(0, "completed")
        };
        let (first, second) = (run(&["Count."]), run(&["--continue", "Go on."]));
        let last = provider.requests().pop().unwrap().to_string();
        assert!(
            ["Count.", "42th", "Go on."].iter().all(|it| last.contains(it))
                && !last.contains("Earlier, the user"),
            "{}",
            cli.agent
        );
        assert_eq!(
            (&second["session"], &second["actions"]["allow"]),
            (&first["session"], &0.into()),
            "{}",
            cli.agent
        );
    }
}
