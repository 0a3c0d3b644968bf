//! The texts in an MCP message.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use checkrein_model::{Json, Vault};
use serde_json::Value;

const STRUCTURED: &str = "structuredContent";

/// Calls `visit` with each text that a model or a person may read. A resource's `blob` counts if it is UTF-8. Images and
/// sound do not, nor does a tool's structured result.
fn each_text(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, visit)),
        Value::Object(members) => {
            let is_media =
                members.get("type").is_some_and(|kind| kind == "image" || kind == "audio");
            for (key, member) in members {
                match (key.as_str(), member) {
                    ("type" | "role" | "mimeType" | "resultType", Value::String(word))
                        if is_label(word) => {}
                    ("data", Value::String(_)) if is_media => {}
                    ("blob", Value::String(blob)) => {
                        if let Some(mut text) =
                            STANDARD.decode(&blob).ok().and_then(|it| String::from_utf8(it).ok())
                        {
                            visit(&mut text);
                            *blob = STANDARD.encode(text);
                        }
                    }
                    (_, member) => each_text(member, visit),
                }
            }
        }
        _ => {}
    }
}

fn is_label(word: &str) -> bool {
    word.len() < 32
        && word.bytes().all(|byte| byte.is_ascii_lowercase() || b"_/+-.".contains(&byte))
}

/// A message, with its structured result apart.
pub struct Message {
    body: Value,
    pub structured: Option<Json>,
}

impl Message {
    pub fn new(mut body: Value) -> Self {
        let structured = body.as_object_mut().and_then(|it| it.remove(STRUCTURED)).map(Json::from);
        Self { body, structured }
    }

    pub fn plain_texts(&mut self) -> Vec<String> {
        let mut texts = Vec::new();
        each_text(&mut self.body, &mut |text| texts.push(text.clone()));
        texts
    }

    /// All of it as one text. A structured result is left out if it only repeats a text, as it usually does.
    pub fn text(&mut self) -> String {
        let mut texts = self.plain_texts();
        if let Some(structured) = &self.structured {
            let is_copy = |text: &String| {
                let mut members = structured.node().entries();
                Json::parse(text).is_ok_and(|it| it.sorted() == structured.sorted())
                    || members.next().is_some_and(|only| only.value.text().as_deref() == Some(text))
                        && members.next().is_none()
            };
            texts.extend((!texts.iter().any(is_copy)).then(|| structured.to_string()));
        }
        texts.join("\n")
    }

    pub fn conceal(&mut self, vault: &Vault) {
        each_text(&mut self.body, &mut |text| vault.conceal_text(text));
        self.structured.iter_mut().for_each(|it| vault.conceal_json(it));
    }

    /// Puts a policy's text in the place of a tool's result. Returns false for any other message, whose texts cannot be
    /// told apart again.
    pub fn replace(&mut self, text: String) -> bool {
        let Some(content) = self.body.get_mut("content").filter(|it| it.is_array()) else {
            return false;
        };
        *content = serde_json::json!([{"type": "text", "text": text}]);
        // A client rejects a success that lacks the structured result which its tool promises.
        if self.structured.take().is_some() {
            self.body["isError"] = true.into();
        }
        true
    }

    pub fn into_body(mut self) -> Value {
        if let Some(structured) = self.structured {
            self.body[STRUCTURED] = serde_json::json!(structured);
        }
        self.body
    }
}
