//! A message as one of Slack's incoming webhooks takes it.

use checkrein_config::ServerSettings;
use checkrein_model::{escape_line, prefix};
use serde_json::{Value, json};

use super::{Kind, Message};

/// Slack takes 3,000 characters in a section.
const MAX_CHARS: usize = 2500;
const MAX_ASKS: usize = 10;

pub(super) fn body(Message { kind, data, .. }: &Message, settings: &ServerSettings) -> Value {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (title, lines, path, label) = match kind {
        Kind::Alert => (
            "A budget is running out",
            vec![text(&data["text"])],
            "/reports".into(),
            "Open the reports",
        ),
        Kind::Approval => {
            let team = data["team"].as_str().map(|team| format!(" of {team}")).unwrap_or_default();
            let whom = data["approvers"].as_str().unwrap_or("an answer");
            let mut lines =
                vec![format!("The agent of {}{team} waits for {whom}.", text(&data["user"]))];
            let asks = data["asks"].as_array().into_iter().flatten().take(MAX_ASKS);
            lines.extend(
                asks.map(|ask| format!("{}: {}", text(&ask["policy"]), text(&ask["reason"]))),
            );
            (
                "An action needs approval",
                lines,
                format!("/approvals/{}", text(&data["id"])),
                "Open the question",
            )
        }
    };
    // Only in plain text can a user's or a model's words not become a mention or a link.
    let plain = |line: &String| json!({"type": "section", "text": {"type": "plain_text", "text": prefix(&escape_line(line), MAX_CHARS), "emoji": false}});
    let link = format!("<{}|{label}>", settings.link(&path).unwrap_or_default());
    let link = json!({"type": "section", "text": {"type": "mrkdwn", "text": link}});
    json!({"text": title, "blocks": Vec::from_iter(lines.iter().map(plain).chain([link]))})
}
