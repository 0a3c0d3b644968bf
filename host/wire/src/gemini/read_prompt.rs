//! Reading a request that is to be translated.

use checkrein_model::json::{Node, Object, quote};

use super::fields::{Fields, is_any};
use super::part::{self, Kind, OpenCalls};
use crate::Role;
use crate::abilities::gemini::NO_SIGNATURE;
use crate::translate::file::File;
use crate::translate::prompt::{
    Block, Item, OutputFormat, Prompt, Raw, ToolChoice, refuse_members, string,
};
use crate::translate::reasoning::{Effort, Reasoning};
use crate::translate::sealed::{Seal, unwrap};
use crate::translate::{Origin, Untranslatable, schema};

pub fn read<'a>(root: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
    let root = Fields::new(root.clone())?;
    refuse_members(
        &root.0,
        &["cachedContent", "safetySettings", "modelArmorConfig"].map(|it| root.key(it)),
    )?;
    let mut prompt = settings(&root.child_or_empty("generationConfig")?)?;
    for entry in root.list("tools")? {
        for function in entry.list("functionDeclarations")? {
            let schema = schema_in(&function, "parametersJsonSchema", "parameters");
            prompt.offer(
                Origin::function("", function.text("name")?),
                string(&function.0, "description")?,
                schema,
            );
        }
        for member in entry.others("functionDeclarations") {
            match is_any(member, "googleSearch") {
                true => prompt.dropped_tool = Some(member.name.to_string()),
                false => return Err(Untranslatable::provider_tool(&member.name)),
            }
        }
    }
    read_choice(
        &mut prompt,
        &root.child_or_empty("toolConfig")?.child_or_empty("functionCallingConfig")?,
    )?;
    let mut calls = OpenCalls::default();
    prompt.push(Role::System, blocks(&root.child_or_empty("systemInstruction")?, &mut calls)?);
    for message in root.list("contents")? {
        let role = super::request::role(&message)?;
        if role == Role::Assistant && prompt.turns.last().is_none_or(|last| last.role != role) {
            calls.clear();
        }
        prompt.push(role, blocks(&message, &mut calls)?);
    }
    Ok(prompt)
}

fn schema_in<'a>(holder: &Fields<'a>, json_schema: &str, open_api: &str) -> Option<Raw<'a>> {
    let converted = || Some(schema::from_open_api(holder.get(open_api)?.raw()).into());
    holder.get(json_schema).map(|it| it.raw().into()).or_else(converted)
}

fn settings<'a>(config: &Fields<'a>) -> Result<Prompt<'a>, Untranslatable> {
    refuse_members(
        &config.0,
        &["responseLogprobs", "speechConfig", "imageConfig"].map(|it| config.key(it)),
    )?;
    if config.count("candidateCount").is_some_and(|count| count > 1) {
        return Err(Untranslatable::named("candidateCount"));
    }
    if config
        .nodes("responseModalities")?
        .iter()
        .any(|it| !it.raw().eq_ignore_ascii_case(r#""text""#))
    {
        return Err(Untranslatable::named("responseModalities"));
    }
    let schema = schema_in(config, "responseJsonSchema", "responseSchema");
    Ok(Prompt {
        reasoning: reasoning(config)?,
        max_tokens: config.count("maxOutputTokens"),
        temperature: config.get("temperature").map(Node::raw),
        top_p: config.get("topP").map(Node::raw),
        stop: config.nodes("stopSequences")?.into_iter().map(Node::raw).collect(),
        format: (config.text("responseMimeType")? == "application/json")
            .then_some(OutputFormat { schema }),
        caches_unasked: true,
        ..Prompt::default()
    })
}

pub fn reasoning(config: &Fields<'_>) -> Result<Reasoning, checkrein_model::json::Malformed> {
    let thinking = config.child_or_empty("thinkingConfig")?;
    let (effort, budget) =
        (Effort::named(&thinking.text("thinkingLevel")?), thinking.count("thinkingBudget"));
    let is_asked = effort.is_some()
        || thinking.get("thinkingBudget").is_some()
        || thinking.flag("includeThoughts")?;
    Ok(Reasoning { is_on: is_asked.then_some(budget != Some(0)), effort, budget })
}

fn read_choice(prompt: &mut Prompt<'_>, config: &Fields<'_>) -> Result<(), Untranslatable> {
    let allowed = config.nodes("allowedFunctionNames")?;
    let mut tools = allowed.iter().map(|name| Origin::function("", name.string_or_raw()));
    prompt.tool_choice =
        ToolChoice::of_mode(Some(Node::own(&quote(&config.text("mode")?.to_ascii_lowercase()))));
    match tools.len() {
        0 => {}
        1 if prompt.tool_choice == ToolChoice::Any => {
            prompt.tool_choice =
                tools.next().map_or(Ok(ToolChoice::Any), |tool| prompt.choice_of(tool))?;
        }
        _ => prompt.keep_tools(tools),
    }
    Ok(())
}

/// Thoughts come first, although their signature stands on a later part.
fn blocks<'a>(
    message: &Fields<'a>,
    calls: &mut OpenCalls,
) -> Result<Vec<Block<'a>>, Untranslatable> {
    let (mut thoughts, mut items, mut thought_text) = (Vec::new(), Vec::new(), String::new());
    for part in message.list("parts")? {
        match part::kind(&part)? {
            Kind::Text(text) => items.push(Item::Text(text.raw().into())),
            Kind::Thought(text) => thought_text += &text.string_or_raw(),
            Kind::Call(call) => {
                let call = calls.note(part::call(&call)?);
                items.push(Item::call(
                    call.id,
                    Origin::function("", call.name).provider_name(),
                    call.arguments,
                ));
            }
            Kind::Result(result) => {
                let response = result.get("response").unwrap_or(Node::own("{}"));
                let text = part::only_string(response)
                    .map_or(Item::text(response.raw()), |it| Item::Text(it.raw().into()));
                let mut content = vec![text];
                for part in result.list("parts")? {
                    if let Kind::File(_, attached) = part::kind(&part)? {
                        content.push(file(&attached)?);
                    }
                }
                items.push(Item::result(
                    calls.answered_by(&result)?,
                    content,
                    response.field("error").is_some(),
                ));
            }
            Kind::File(_, attached) => items.push(file(&attached)?),
            Kind::Record => {}
            Kind::Unknown(name) => return Err(Untranslatable::named(&name)),
        }
        let signature =
            Some(part.text("thoughtSignature")?).filter(|it| !it.is_empty() && it != NO_SIGNATURE);
        thoughts.extend(
            signature
                .into_iter()
                .flat_map(|it| unwrap(it, std::mem::take(&mut thought_text), Seal::Gemini)),
        );
    }
    Ok(thoughts.into_iter().map(Item::Thought).chain(items).map(Block::from).collect())
}

fn file<'a>(file: &Fields<'a>) -> Result<Item<'a>, Untranslatable> {
    let (media_type, name) =
        (file.text("mimeType")?, file.get("displayName").and_then(Node::string));
    if let Some(data) = file.get("data").and_then(Node::text) {
        return Ok(File::encoded(data, &media_type, name)?);
    }
    // Only Google can read a file that was uploaded to it.
    let is_public = |uri: &Node<'_>| {
        uri.raw().starts_with("\"http") && !uri.raw().contains("generativelanguage.googleapis.com")
    };
    let uri =
        file.get("fileUri").filter(is_public).ok_or_else(|| Untranslatable::named("fileUri"))?;
    Ok(File::located(
        uri,
        if media_type.is_empty() { File::SOME_DOCUMENT } else { &media_type },
        name,
    )?)
}
