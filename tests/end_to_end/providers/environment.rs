//! Providers that come from the environment.

use serde_json::json;

use crate::support::harness::{KEY, Site, finish};
use crate::support::provider::{ANSWER, Provider};
use crate::support::server::{ADMIN, Server};

#[test]
fn a_server_with_no_providers_in_its_file_takes_them_from_the_environment() {
    let (provider, site) = (Provider::start(Vec::new()), Site::new(""));
    let mut command = Server::command(&site);
    command
        .env("CHECKREIN_ADMIN_TOKEN", ADMIN)
        .env("GEMINI_API_KEY", KEY)
        .env("GOOGLE_GEMINI_BASE_URL", &provider.url);
    let server = Server::spawn(&mut command);
    assert_eq!(server.chat(&server.session(json!({})).1, "gemini-3.8-flash", "Hello."), 200);
    assert_eq!(provider.requests()[0]["contents"][0]["parts"][0]["text"], "Hello.");
}

#[test]
fn the_built_in_agent_streams_and_marks_its_history_for_the_cache() {
    let (provider, site) =
        (Provider::start(vec![("shell", json!({"command": "true"}))]), Site::new(""));
    let mut run = site.checkrein(&["run", "--json", "--agent", "builtin", "Hello."]);
    let ran =
        finish(run.env("ANTHROPIC_API_KEY", KEY).env("ANTHROPIC_BASE_URL", &provider.url), "");
    assert_eq!(ran.ended(0, "completed")["answer"], ANSWER);
    let last = provider.requests().pop().unwrap();
    assert_eq!(last["stream"], true);
    for marked in [&last["system"][0], &last["messages"][2]["content"][0]] {
        assert_eq!(marked["cache_control"]["type"], "ephemeral", "{last}");
    }
}
