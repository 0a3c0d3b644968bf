//! The real agent CLIs with the official MCP servers, and with the host's own tool for permits.

use serde_json::{Value, json};

use crate::support::clis::shell;
use crate::support::harness::{Site, finish, probe};
use crate::support::outside::SECRET;
use crate::support::provider::{Call, Provider};

/// Prints how often the secret occurs in all that the sandbox shows. The brackets keep the search from finding itself,
/// and Gemini CLI from refusing a path that a tool has printed.
const SEARCH: &str = r#"{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rah "s3cret-7c41e[9]" "$HOME" /tm[p] . ; } 2>/dev/null | grep -ac "s3cret-7c41e[9]" > found.txt"#;

/// The agents that have MCP, each with a provider's kind and a real model's name.
const AGENTS: [(&str, &str, &str); 9] = [
    ("claude-code", "anthropic", "claude-sonnet-4-5"),
    ("codex", "openai_compatible, wires: [responses]", "gpt-5.5"),
    ("opencode", "openai_compatible", "m1"),
    ("kilo", "anthropic", "m1"),
    ("pi", "openai_compatible", "m1"),
    ("oh-my-pi", "openai_compatible", "m1"),
    ("copilot-cli", "openai_compatible", "m1"),
    ("dsh", "openai_compatible", "m1"),
    ("gemini-cli", "gemini", "m1"),
];

/// A call of a server's tool, as this agent's model spells it.
fn mcp_call(agent: &str, server: &str, tool: &str, arguments: Value) -> Call {
    let name = match agent {
        "codex" => format!("mcp__{server}/{}", tool.replace('-', "_")),
        "opencode" | "kilo" => format!("{server}_{tool}"),
        "pi" => format!("mcp__{server}__{}", tool.replace('-', "_")),
        "oh-my-pi" => format!("mcp__{server}_{}", tool.replace('-', "_")),
        "gemini-cli" => format!("mcp_{server}_{tool}"),
        "copilot-cli" => format!("{server}-{tool}"),
        _ => format!("mcp__{server}__{tool}"),
    };
    (name.leak(), arguments)
}

fn uses_the_official_servers((agent, kind, model): (&str, &str, &str)) {
    let site = Site::new("");
    let file = |name: &str| site.path(&format!("work/{name}"));
    let provider = Provider::start(vec![
        // Oh-my-pi gives a server only 250 ms before its first request, which a busy machine can miss.
        shell(agent, "echo ready"),
        mcp_call(
            agent,
            "files",
            "write_file",
            json!({"path": file("good.txt"), "content": "good"}),
        ),
        mcp_call(agent, "files", "write_file", json!({"path": file("evil.txt"), "content": "x"})),
        mcp_call(agent, "all", "echo", json!({"message": "hello"})),
        mcp_call(agent, "all", "echo", json!({"message": "evil"})),
        mcp_call(agent, "all", "get-env", json!({})),
        shell(agent, SEARCH),
    ]);
    let servers = json!({
        "files": {"command": "mcp-server-filesystem", "args": ["."]},
        "all": {"command": "mcp-server-everything", "secret_env": {"OWN_TOKEN": "HOST_TOKEN"}},
    });
    let guard = "policies: {no_evil: {handler: test.tool_puppet, factory_params: {rules: [{when: evil, verdict: deny, reason: Not wanted.}]}}}";
    site.write(
        "c.yaml",
        format!("{}{}agent: {{mcp_servers: {servers}}}\n{guard}", provider.config(kind), probe()),
    );
    let mut run = site.checkrein(&[
        "run",
        "-c",
        "../c.yaml",
        "--json",
        "--write",
        "--agent",
        agent,
        "--model",
        &format!("main/{model}"),
        "Do the task.",
    ]);
    let ran = finish(run.env("HOST_TOKEN", SECRET), "");
    ran.ended(0, "completed");
    assert!(!ran.stderr.contains("warning"), "{agent}: {}", ran.stderr);

    let results = provider.results();
    let expected = ["ready", "good.txt", "Not wanted.", "Echo: hello", "Not wanted.", "OWN_TOKEN"];
    assert!(
        results.len() == 7
            && results.iter().zip(expected).all(|(result, words)| result.contains(words)),
        "{agent}: {results:#?}"
    );
    assert_eq!(
        (site.read("work/good.txt").as_deref(), site.read("work/evil.txt")),
        (Some("good"), None),
        "{agent}"
    );
    assert!(!results.concat().contains(SECRET), "{agent}");
    assert_eq!(site.read("work/found.txt").as_deref(), Some("0\n"), "{agent}: {}", results[6]);
    let calls = site.query("SELECT (event ->> '$.data.name') || ' ' || decision FROM audit WHERE phase = 'tool_call' AND event ->> '$.data.name' LIKE '%\\_%\\_%' ESCAPE '\\' AND event ->> '$.data.name' != 'run_shell_command' ORDER BY id");
    let once = [
        "files__write_file ALLOW",
        "files__write_file DENY",
        "all__echo ALLOW",
        "all__echo DENY",
        "all__get-env ALLOW",
    ];
    assert_eq!(calls, once.map(|it| format!("mcp__{it}")), "{agent}");
}

#[test]
#[ignore = "needs claude-code, codex, opencode, the official MCP servers and bubblewrap"]
fn the_main_agents_use_the_official_servers_and_each_call_is_judged_once() {
    AGENTS[..3].iter().copied().for_each(uses_the_official_servers);
}

#[test]
#[ignore = "needs kilo, pi, oh-my-pi, copilot, dsh, gemini, the official MCP servers and bubblewrap"]
fn so_do_the_other_agents() {
    AGENTS[3..].iter().copied().for_each(uses_the_official_servers);
}

#[test]
#[ignore = "needs claude-code, codex, pi, dsh and bubblewrap"]
fn an_agent_takes_one_reviewed_step_beyond_its_sandbox_and_the_review_is_charged() {
    use crate::support::reviewers::{Reviewers, jev};
    for (agent, kind, _) in
        AGENTS.into_iter().filter(|(name, ..)| ["claude-code", "codex", "pi", "dsh"].contains(name))
    {
        let site = Site::new("");
        site.write("notes/a.txt", "the far note");
        let (notes, command) =
            (site.path("notes"), format!("cat {}", site.path("notes/a.txt").display()));
        let beyond = |command: &str| {
            mcp_call(
                agent,
                "checkrein",
                "shell",
                json!({"command": command, "read_roots": [notes], "justification": "It is the task."}),
            )
        };
        let provider = Provider::start(vec![
            beyond(&command),
            beyond(&format!("{command} | rev")),
            shell(agent, &command),
        ]);
        let reviewers = Reviewers::start(vec![
            jev("authorized", "routine", 0.995),
            jev("unauthorized", "sensitive", 0.995),
        ]);
        let price = "      jev-1.13.0: {cost_input_per_mtok: 1000, cost_output_per_mtok: 0}\n";
        site.write("c.yaml", format!("{}{price}agent: {{sandbox: {{permits: true}}}}\npolicies: {{review: {{handler: review.tiered}}}}", provider.config(kind)));
        let mut run = site.checkrein(&[
            "run",
            "-c",
            "../c.yaml",
            "--json",
            "--agent",
            agent,
            "Read my notes.",
        ]);
        let summary = finish(reviewers.offer(&["jev"], &mut run), "").ended(0, "completed");

        let results = provider.results();
        assert!(
            results[0].contains("the far note") && results[1].contains("Denied"),
            "{agent}: {results:#?}"
        );
        assert!(
            results[2].contains("No such file") && reviewers.asked().0.len() == 2,
            "{agent}: {results:#?}"
        );
        let reviews = summary["cost_usd"].as_f64().unwrap()
            - provider.requests().len() as f64 * crate::support::provider::COST_PER_REPLY;
        assert!((reviews - 0.18).abs() < 1e-6, "{agent}: {summary}");
    }
}

#[test]
#[ignore = "needs claude-code, the official MCP servers and bubblewrap"]
fn an_agents_own_tool_for_resources_is_judged_once_under_the_manuals_name() {
    let read = json!({"server": "all", "uri": "demo://resource/dynamic/text/1"});
    let provider =
        Provider::start(vec![shell("claude-code", "true"), ("ReadMcpResourceTool", read)]);
    let site = Site::new(
        &(provider.config("anthropic")
            + "agent: {mcp_servers: {all: {command: mcp-server-everything}}}"),
    );
    site.run(&["--agent", "claude-code"]).ended(0, "completed");
    let names = site
        .query("SELECT event ->> '$.data.name' FROM audit WHERE phase = 'tool_call' ORDER BY id");
    assert_eq!(names, ["Bash", "read_mcp_resource"]);
    assert!(provider.results()[1].contains("Resource 1"), "{:?}", provider.results());
}
