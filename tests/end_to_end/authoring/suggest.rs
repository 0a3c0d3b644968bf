//! `checkrein policy suggest`.

use serde_json::json;

use crate::support::harness::{Site, finish, text};
use crate::support::server::{ADMIN, Server};

#[test]
fn only_what_was_always_approved_is_suggested_and_the_output_is_a_configuration() {
    let site = Site::new("preset: balanced");
    let server = Server::start(&site);
    for (command, action) in [
        ("git add -A && git push origin fix-login", "accept"),
        ("git push origin fix-logout", "accept"),
        ("git push origin main", "decline"),
        ("rm -rf generated", "accept"),
        ("rm -r ./generated/", "accept"),
        // An entry for these would let the third through.
        ("git stash drop", "accept"),
        ("git stash drop", "accept"),
        ("git stash drop", "decline"),
        ("npm publish", "accept"),
        ("git push origin fix-login --force", ""),
    ] {
        let (session, _) = server.session(json!({"workspace": "/home/dev/app"}));
        let answer = server.shell(&session, command);
        assert_eq!(answer["decision"], if action.is_empty() { "DENY" } else { "ASK" }, "{command}");
        if !action.is_empty() {
            server.answer(ADMIN, &text(&answer["approval_id"]), action);
        }
    }
    let found = server.cli(&site, &["policy", "suggest", "--json"]).lines().remove(0);
    let additions = json!([
        {"policy": "folders", "list": "disposable", "entry": "./generated"},
        {"policy": "commands", "list": "ask", "entry": "!git push origin fix-log* $"},
    ]);
    assert_eq!(
        [&found["additions"], &found["questions"], &found["removed"], &found["refusals"]],
        [&additions, &json!(9), &json!(4), &json!(3)]
    );
    server
        .cli(&site, &["policy", "suggest", "--at-least", "3"])
        .said("Nothing to suggest. Of 9 questions");

    let printed = server.cli(&site, &["policy", "suggest"]);
    printed.said("Of 9 questions, 4 would go").said("no past denial or refusal would pass");
    assert_eq!(site.read("c.yaml").unwrap().trim(), "preset: balanced");
    site.write("suggested.yaml", &printed.stdout);
    let report = server.cli(&site, &["replay", "-c", "../suggested.yaml"]);
    report
        .said("4 would change")
        .said("commands: ASK → ALLOW, 2 times")
        .said("folders: ASK → ALLOW, 2 times");

    for (words, decision) in
        [("fix-logo", "ALLOW"), ("fix-logo main", "ASK"), ("fix-logo:main", "ASK")]
    {
        let call =
            json!({"name": "Bash", "arguments": {"command": format!("git push origin {words}")}});
        let event = json!({"event": {"type": "tool_call", "data": call}}).to_string();
        let answer = finish(&mut site.checkrein(&["eval", "-c", "../suggested.yaml"]), &event);
        assert!(answer.stdout.contains(&format!(r#""decision":"{decision}""#)), "{words}");
    }
}
