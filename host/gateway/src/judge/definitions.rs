//! Judging the definitions of the tools that a request offers, each set once.

use std::collections::BTreeMap;

use checkrein_engine::EventContext;
use checkrein_model::json::Node;
use checkrein_model::{
    Digest, Event, EventData, FinalDecision, Json, Objection, Phase, ToolDefinitions, mcp,
};
use checkrein_wire::{ClientTool, Conversation};

use super::Judge;
use super::memo::Memo;
use crate::error::ExchangeError;

/// Returns the entries of `tools` that must be taken out. A refused tool that cannot be refuses the request.
pub async fn refused_entries<'a>(
    judge: &Judge<'_>,
    event_context: &EventContext,
    conversation: &Conversation<'a>,
) -> Result<Vec<Node<'a>>, ExchangeError> {
    let tools = &conversation.client_tools;
    if tools.is_empty() || !judge.session.hears(Phase::ToolDefinitions) {
        return Ok(Vec::new());
    }
    let raw = Vec::from_iter(tools.iter().flat_map(|tool| [&tool.name, tool.definition.raw()]));
    let key = judge
        .gateway_session
        .keys
        .get_or(&raw, || Digest::of_parts(&[&["tools"], &raw[..]].concat()));
    let refused: Vec<Option<String>> = match judge.load(key)? {
        Some(refused) => refused,
        None => {
            let refused = Box::pin(refused_servers(judge, event_context, tools)).await?;
            judge.save(key, &refused);
            refused
        }
    };
    let is_refused = |tool: &&ClientTool<'_>| {
        refused.iter().any(|server| server.as_deref() == mcp::server_of(&tool.name))
    };
    let mut entries = Vec::from_iter(tools.iter().filter(is_refused).map(|tool| tool.entry));
    entries.dedup_by(|one, other| one.is(*other));
    let is_listed = |entry: &Node<'a>| conversation.tools.iter().any(|tool| tool.is(*entry));
    if tools.iter().all(|tool| is_refused(&tool)) || !entries.iter().all(is_listed) {
        // The policy's reason is left out, since it may quote the very text that the model must not read.
        let why = "A policy has refused tools that cannot be taken out of this request. Remove them from the agent's settings.";
        return Err(ExchangeError::Refused(Objection::by_host(why)));
    }
    Ok(entries)
}

/// None stands for the agent's own tools. Those that the host serves were judged as their server listed them.
async fn refused_servers(
    judge: &Judge<'_>,
    event_context: &EventContext,
    tools: &[ClientTool<'_>],
) -> Result<Vec<Option<String>>, ExchangeError> {
    let mut by_server = BTreeMap::<_, Vec<_>>::new();
    for tool in tools.iter().filter(|tool| judge.served_name(&tool.name).is_none()) {
        let server = mcp::server_of(&tool.name).map(String::from);
        by_server.entry(server).or_default().push(tool.read().map_err(ExchangeError::bad_request)?);
    }
    let mut refused = Vec::new();
    for (server, tools) in by_server {
        let definitions = ToolDefinitions { server: server.clone(), served: false, tools };
        refused.extend(judge.judge_definitions(definitions, event_context).await?.map(|_| server));
    }
    Ok(refused)
}

impl Judge<'_> {
    /// Gives the objection to a set of tools, if there is one. The decision holds for the rest of the session.
    pub(super) async fn judge_definitions(
        &self,
        definitions: ToolDefinitions,
        event_context: &EventContext,
    ) -> Result<Option<Objection>, ExchangeError> {
        let key = Digest::of_parts(&["definitions", Json::of(&definitions).as_str()]);
        let _claim = match self.memo_or_claim(key).await? {
            Ok(memo) => return Ok(memo.denial),
            Err(claim) => claim,
        };
        let keep = |decided: &FinalDecision| {
            self.save(key, &Memo { denial: decided.denial.clone(), ..Memo::default() })
        };
        Ok(self
            .judge_event(
                Event::from_agent(EventData::ToolDefinitions(definitions)).into(),
                event_context,
                &keep,
            )
            .await?
            .denial)
    }
}
