//! A real llama.cpp server, with a model that is made on the spot.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use crate::support::harness::{Site, assert_says, finish, repository};

struct Llama(Child);

impl Llama {
    /// Starts it with a window of this many tokens, and makes it the site's provider.
    fn start(site: &Site, window: &str) -> Self {
        finish(
            site.program("python3").arg(repository("tests/sdks/tiny_model.py")).arg("../tiny.gguf"),
            "",
        )
        .said("");
        let port =
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = site.program("llama-server");
        command.args([
            "--model",
            "../tiny.gguf",
            "--chat-template",
            "chatml",
            "--threads",
            "1",
            "--parallel",
            "1",
            "--ctx-size",
            window,
            "--port",
            &port,
        ]);
        let mut llama = Self(command.stdout(Stdio::null()).spawn().unwrap());
        let mut log = BufReader::new(llama.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(log.any(|line| line.contains("server is listening")), "llama-server ended");
        std::thread::spawn(move || log.for_each(drop));
        let provider = format!(
            "{{id: local, kind: openai_compatible, wires: [chat], base_url: 'http://127.0.0.1:{port}/v1'}}"
        );
        site.write(
            "c.yaml",
            format!("llm: {{providers: [{provider}], default_model: local/tiny}}"),
        );
        llama
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs llama-server, Python with the gguf package, claude-code, codex and bubblewrap"]
fn agents_of_other_wires_take_a_turn_on_it() {
    let site = Site::new("");
    let _llama = Llama::start(&site, "131072");
    for agent in ["claude-code", "codex"] {
        let summary = site.run(&["--agent", agent]).ended(0, "completed");
        assert_eq!(
            (&summary["answer"], &summary["tokens"]["output_tokens"]),
            (&"ok".into(), &3.into()),
            "{summary}"
        );
    }
}

#[test]
#[ignore = "needs llama-server, Python with the gguf package, codex and bubblewrap"]
fn a_window_that_is_too_small_is_reported_in_its_own_words() {
    let site = Site::new("");
    let _llama = Llama::start(&site, "512");
    assert_says(&site.run(&["--agent", "codex"]).ended(1, "failed"), "context");
}
