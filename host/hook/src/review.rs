//! The model request with which DSH's Auto review asks about a call.
//!
//! No error repeats any of the request, which holds the user's words and the call's arguments.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use checkrein_model::Digest;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::payload::{Payload, request};
use crate::payload::Prompt;

const AUTHOR: &str = "dsh-experimental-auto-review";

/// What the plugin sends.
#[derive(Deserialize)]
struct Envelope {
    heard: Vec<String>,
    system: String,
    messages: [Message; 1],
}

#[derive(Deserialize)]
struct Message {
    role: String,
    source: Value,
    content: [Block; 1],
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Block {
    Text {
        text: String,
    },
    #[serde(other)]
    Attachment,
}

#[derive(Deserialize)]
struct Environment {
    cwd: String,
}

#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "kebab-case")]
enum Entry {
    HumanInstruction {
        source: Value,
        content: [Block; 1],
    },
    /// A model wrote it, so it grants nothing. A sub-agent is judged by what its user said.
    DirectParentInstruction,
    Constraint,
    Checkpoint,
    /// An attachment is a fact that has its message's source.
    Fact {
        #[serde(default)]
        source: Value,
    },
}

#[derive(Deserialize)]
#[serde(tag = "mode", rename_all = "kebab-case")]
enum Action {
    #[serde(alias = "ptc-inner")]
    Native { name: String, arguments: Value },
}

pub fn read(session: String, json: &Value) -> Result<Payload, String> {
    let foreign = || "it is not a request of Auto review's in the form of 0.1.6".to_owned();
    let Envelope { heard, system, messages: [Message { role, source, content: [block] }] } =
        Envelope::deserialize(json).map_err(|_| foreign())?;
    let is_review =
        system.starts_with("REVIEW_POLICY\n") && role == "user" && source["plugin"] == AUTHOR;
    let (Block::Text { text }, true) = (block, is_review) else { return Err(foreign()) };

    // JSON escapes its line breaks, so no text inside a section can begin another.
    let mut parts = text.split("\n\n");
    let Environment { cwd } = section(&mut parts, "ENVIRONMENT")?;
    let _: Vec<IgnoredAny> = section(&mut parts, "PROJECT_INSTRUCTIONS")?;
    let history: Vec<Entry> = section(&mut parts, "FILTERED_HISTORY")?;
    let Action::Native { name, arguments } = section(&mut parts, "PENDING_ACTION")?;
    if parts.next().is_some() {
        return Err("something follows its PENDING_ACTION".into());
    }
    let mut earlier = prompts(&history).ok_or_else(foreign)?;
    earlier.retain(|prompt| !heard.contains(&prompt.id));
    Ok(Payload {
        session,
        workspace: cwd,

        event: json!({"type": "tool_call", "data": {"name": name, "arguments": arguments}}),
        result: Value::Null,
        text_argument: None,
        earlier: Some(earlier),
    })
}

fn section<'a, T: DeserializeOwned>(
    parts: &mut impl Iterator<Item = &'a str>,
    label: &str,
) -> Result<T, String> {
    let body = parts.next().filter(|part| *part == label).and_then(|_| parts.next());
    let value = body.and_then(|body| serde_json::from_str(body).ok());
    value.ok_or_else(|| format!("its {label} is missing or malformed"))
}

/// None if an instruction is not text. An id holds no position, since compaction shifts those.
fn prompts(history: &[Entry]) -> Option<Vec<Prompt>> {
    let (mut prompts, mut copies) = (Vec::new(), HashMap::<_, u32>::new());
    for entry in history {
        let Entry::HumanInstruction { source, content: [block] } = entry else { continue };
        let Block::Text { text } = block else { return None };
        let digest = Digest::of(json!([source, text]).to_string());
        let copy = copies.entry(digest).and_modify(|count| *count += 1).or_default();
        let has_attachment =
            history.iter().any(|it| matches!(it, Entry::Fact { source: its } if its == source));
        let (event, id) = (request(text, true, has_attachment), format!("{digest}-{copy}"));
        prompts.push(Prompt { event, id, is_heard: AtomicBool::new(false) });
    }
    Some(prompts)
}
