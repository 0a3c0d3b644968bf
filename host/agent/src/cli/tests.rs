use serde_json::Value;

use super::*;

const AWKWARD: &str = "--help \"quoted\" $(touch x) {{ 1 + 1 }}\n";

async fn render(pack: &[u8], wire: Option<Wire>) -> Result<Launch, RunError> {
    let cache = std::env::current_exe().unwrap().with_file_name("checkrein-cache");
    let agent = CliAgent::load(&Runtime::new(Some(&cache)).unwrap(), "test", pack).await?;
    let run = ResolvedRun {
        prompt: AWKWARD.into(),
        model: "a\"b".into(),
        context_window: wire.map(|_| 1000),
        max_output_tokens: wire.map(|_| 100),
        wire: wire.unwrap_or(agent.wires()[0]),
        gateway_url: "http://127.0.0.1:1".into(),
        home: "/home".into(),
        workspace: "/work".into(),
    };
    agent.render(run).await
}

#[tokio::test]
async fn every_pack_renders_with_the_prompt_and_the_model_as_data() {
    for (name, pack) in PACKS {
        for wire in [None, Some(Wire::Messages)] {
            let launch = render(pack, wire).await.unwrap();
            assert_eq!(launch.stdin, AWKWARD, "{name}");
            assert!(launch.args.iter().any(|arg| arg.ends_with("a\"b")), "{name}");
            assert!(
                launch.files.values().all(|file| serde_json::from_str::<Value>(file).is_ok()),
                "{name}"
            );
        }
    }
}

#[tokio::test]
async fn a_pack_that_reaches_too_far_is_refused_by_name() {
    for (line, named) in [
        ("files: {../out: x}", "../out"),
        ("files: {/etc/out: x}", "/etc/out"),
        ("env: {A=B: x}", "A=B"),
        ("secret_env: {KEY: provider-key}", "provider-key"),
        ("args: ['{{ api_key }}']", "api_key"),
        ("argz: []", "argz"),
    ] {
        let pack = format!("program: a\ninstall: b\nwires: [chat]\n{line}\n");
        let error = render(pack.as_bytes(), None).await.unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}
