//! Reading a request, and revising its results.

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};
use checkrein_model::{Digest, Json};

use super::fields::{Fields, is_any};
use super::part::{self, Kind, OpenCalls};
use crate::{
    ClientTool, Content, Conversation, ProviderTool, Revision, Role, Stored, Text, content, notice,
};

const FIELDS: &str = "model contents systemInstruction tools toolConfig generationConfig \
    safetySettings modelArmorConfig labels serviceTier store";

/// The provider's own tools, by the names that the other wires give them.
const TOOL_NAMES: [(&str, &str); 5] = [
    ("googleSearch googleSearchRetrieval enterpriseWebSearch", "web_search"),
    ("urlContext", "web_fetch"),
    ("codeExecution", "code_execution"),
    ("fileSearch", "file_search"),
    ("mcpServers", "mcp_server"),
];

pub fn read<'a>(
    conversation: &mut Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let root = Fields::new(conversation.root.clone())?;
    conversation.unknown.extend(root.others(FIELDS).map(|member| member.name.to_string()));
    if root.get("cachedContent").is_some() {
        conversation.stored = Stored::Unknown;
    }
    read_tools(conversation, &root)?;
    let (mut calls, mut last) = (OpenCalls::default(), Role::System);
    if let Some(system) = root.child("systemInstruction")? {
        read_message(conversation, &system, last, &mut calls, edits)?;
    }
    conversation.messages = root.0.require("contents").and(root.nodes("contents"))?;
    for message in conversation.messages.clone() {
        let message = Fields::of(message)?;
        let role = role(&message)?;
        if std::mem::replace(&mut last, role) != role && role == Role::Assistant {
            calls.clear();
        }
        conversation.begin_message(role);
        read_message(conversation, &message, role, &mut calls, edits)?;
    }
    Ok(())
}

pub fn role(message: &Fields<'_>) -> Result<Role, Malformed> {
    Ok(if message.text("role")? == "model" { Role::Assistant } else { Role::User })
}

fn read_message<'a>(
    conversation: &mut Conversation<'a>,
    message: &Fields<'a>,
    role: Role,
    calls: &mut OpenCalls,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    conversation.unknown.extend(message.others("role parts").map(|member| member.name.to_string()));
    let (nodes, mut notices) = (message.nodes("parts")?, Vec::new());
    let is_models = role == Role::Assistant;
    for node in &nodes {
        let part = Fields::of(*node)?;
        match part::kind(&part)? {
            Kind::Text(string)
                if is_models
                    && notices.len() + 1 < nodes.len()
                    && notice::is_all(&Text::of(string)) =>
            {
                notices.push(*node);
            }
            Kind::Thought(_) | Kind::File(..) | Kind::Record if is_models => {}
            Kind::Text(string) | Kind::Thought(string) => {
                conversation.push(Content::Text { text: Text::of(string), string })
            }
            Kind::Call(call) => conversation
                .push(Content::Call { call: calls.note(part::call(&call)?), holder: part.0 }),
            Kind::Result(result) => {
                conversation.push(read_result(calls.answered_by(&result)?, result)?)
            }
            kind => {
                if let Kind::Unknown(name) = &kind {
                    conversation.unknown.push(name.clone());
                }
                let name = if let Kind::File(name, _) = kind { name } else { "part" };
                let (attachment, identity) =
                    (content::attachment(name, &part.0)?, Digest::of(node.raw()));
                conversation.push(Content::Attachment { attachment, identity, block: part.0 });
            }
        }
    }
    edits.remove_items(&nodes, &notices);
    Ok(())
}

/// A response that is more than one string is judged as lines of keys and values.
fn read_result(id: String, result: Fields<'_>) -> Result<Content<'_>, Malformed> {
    let (response, files) = (result.get("response"), result.list("parts")?);
    if let Some(string) = response.and_then(part::only_string).filter(|_| files.is_empty()) {
        return Ok(Content::Result {
            id,
            text: Text::of(string),
            is_one_string: true,
            holder: result.0,
        });
    }
    let mut texts = Vec::new();
    if let Some(response) = response {
        lines("", Json::parse(response.raw())?.node(), &mut texts);
    }
    for file in files {
        texts.extend(Some(content::attachment("", &file.0)?.text).filter(|text| !text.is_empty()));
    }
    Ok(Content::Result {
        id,
        text: texts.join("\n").into(),
        is_one_string: false,
        holder: result.0,
    })
}

/// Each value stands beside its key, by which a secret is known. Parsing has bounded the depth.
fn lines(key: &str, value: Node<'_>, texts: &mut Vec<String>) {
    if value.is_object() {
        texts.extend((!key.is_empty()).then(|| format!("{key}:")));
        value.entries().for_each(|member| lines(&member.name, member.value, texts));
    } else if value.is_array() {
        value.inside().for_each(|item| lines(key, item, texts));
    } else {
        texts.push(format!("{key}: {}", value.string_or_raw()));
    }
}

pub fn revise_result<'a>(
    holder: &Object<'a>,
    revision: Revision,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let Revision { text, denied, suffix, answers } = revision;
    let result = Fields::new(holder.clone())?;
    let Some(text) = text else {
        match result.get("response").and_then(part::only_string) {
            Some(string) => crate::result::extend(string, &suffix, &super::Gemini, edits)?,
            None => {
                let response = result
                    .child_or_empty("response")?
                    .0
                    .with(&[("system_reminder", Some(&quote(suffix.trim())))]);
                edits.set(holder, "response", response);
            }
        }
        return Ok(());
    };
    let response = format!(
        r#"{{"{}":{}}}"#,
        if denied { "error" } else { "output" },
        quote(&(text + &suffix))
    );
    let name = answers.map(|call| quote(&call.name));
    let mut changes = vec![("response", Some(response.as_str()))];
    changes.extend(name.as_deref().map(|name| ("name", Some(name))));
    // The new text stands for all that policies saw, so only files with no text outlast it.
    let has_text =
        |file: &Fields<'_>| !content::attachment("", &file.0).is_ok_and(|it| it.text.is_empty());
    if denied || result.list("parts")?.iter().any(has_text) {
        changes.push(("parts", None));
    }
    edits.replace(holder.node, holder.with(&changes));
    Ok(())
}

fn read_tools<'a>(conversation: &mut Conversation<'a>, root: &Fields<'a>) -> Result<(), Malformed> {
    let mode =
        root.child_or_empty("toolConfig")?.child_or_empty("functionCallingConfig")?.text("mode")?;
    conversation.needs_a_tool = mode.eq_ignore_ascii_case("any");
    for entry in root.list("tools")? {
        let functions = entry.nodes("functionDeclarations")?;
        for definition in &functions {
            let name = definition.field("name").and_then(Node::string).unwrap_or_default();
            conversation.client_tools.push(ClientTool {
                name,
                definition: *definition,
                entry: *definition,
            });
        }
        conversation.tools.extend(&functions);
        conversation.tool_groups.push(functions);
        // An entry that holds several tools cannot be taken out for one of them.
        let forced = entry.others("").count() > 1;
        for member in entry.others("functionDeclarations computerUse") {
            let name = TOOL_NAMES
                .iter()
                .find(|(keys, _)| is_any(member, keys))
                .map_or(&*member.name, |it| it.1);
            conversation.tools.push(entry.0.node);
            conversation
                .provider_tools
                .push(ProviderTool { forced, ..ProviderTool::new(name, "tools", entry.0.clone()) });
        }
    }
    Ok(())
}
