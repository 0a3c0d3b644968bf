//! Judging what passes between an MCP client and a server that the host serves.

use checkrein_engine::{EventContext, Transaction};
use checkrein_model::mcp::{self, McpCall, McpMessage};
use checkrein_model::{EventData, Json, Objection, ToolCall, ToolDefinition, ToolDefinitions};
use serde_json::{Value, json};

use super::Judge;
use super::mcp_texts::Message;
use crate::GatewaySession;
use crate::error::ExchangeError;
use crate::progress::remove_one;

type Judged = Result<Value, Objection>;

impl GatewaySession {
    /// Judges a message, and returns its content as the policies left it. Any failure is a denial.
    pub async fn judge_mcp(&self, message: McpMessage) -> Judged {
        let event_context = self.event_context();
        let transaction = Transaction::new(&self.session);
        let judge = Judge::new(self, &transaction);
        loop {
            let attempt = async {
                transaction.enter().await?;
                let judged = judge.judge_mcp(message.clone(), &event_context).await?;
                transaction.commit().await?;
                Ok(judged)
            };
            let failure = match Box::pin(attempt).await {
                Ok(judged) => return judged,
                Err(ExchangeError::Refused(objection)) => return Err(objection),
                Err(ExchangeError::Overtaken) => {
                    transaction.restart().err().map(|it| it.to_string())
                }
                Err(error) => Some(error.to_string()),
            };
            if let Some(cause) = failure {
                return Err(Objection::by_host(format!("It could not be judged: {cause}")));
            }
        }
    }
}

impl Judge<'_> {
    async fn judge_mcp(
        &self,
        message: McpMessage,
        event_context: &EventContext,
    ) -> Result<Judged, ExchangeError> {
        if let Some(stop) = self.stop() {
            return Ok(Err(stop));
        }
        match message {
            McpMessage::Tools { server, trusted, tools } => {
                self.judge_list(server, trusted, tools, event_context).await
            }
            McpMessage::Call { call } => self.judge_served_call(parse(call), event_context).await,
            McpMessage::Result { call, body } => {
                self.judge_result(call.map(parse), Message::new(body), event_context).await
            }
            McpMessage::Notice { body } => self.masked(body).await.map(Ok),
        }
    }

    async fn masked(&self, body: Value) -> Result<Value, ExchangeError> {
        let mut message = Message::new(body);
        self.screen(message.text()).await?;
        message.conceal(self.session.vault());
        Ok(message.into_body())
    }

    async fn judge_list(
        &self,
        server: String,
        trusted: bool,
        listed: Vec<Value>,
        event_context: &EventContext,
    ) -> Result<Judged, ExchangeError> {
        let read = |tool: &Value| {
            let name = mcp::tool_name(&server, tool["name"].as_str().unwrap_or_default());
            let members = tool.as_object().cloned().unwrap_or_default();
            let read_only = trusted && tool["annotations"]["readOnlyHint"] == true;
            ToolDefinition { read_only, ..ToolDefinition::read(name, members, &["inputSchema"]) }
        };
        let tools = Vec::from_iter(listed.iter().map(read));
        let names = Vec::from_iter(tools.iter().map(|tool| tool.name.clone()));
        let listed = self.masked(listed.into()).await?;
        let definitions = ToolDefinitions { server: Some(server), served: true, tools };
        if let Some(objection) = self.judge_definitions(definitions, event_context).await? {
            return Ok(Err(objection));
        }
        names.iter().for_each(|name| self.note_served(name));
        Ok(Ok(listed))
    }

    async fn judge_served_call(
        &self,
        mut call: ToolCall,
        event_context: &EventContext,
    ) -> Result<Judged, ExchangeError> {
        let vault = self.session.vault();
        let digest = call.digest(vault);
        if call.flaw.is_none() && self.update(|progress| remove_one(&mut progress.expected, digest))
        {
            vault.restore_call(&mut call);
            return Ok(Ok(json!(call.arguments)));
        }
        let decided = self.judge(EventData::ToolCall(call), event_context).await?;
        let allowed = match decided.allowed_call() {
            Ok(call) => call,
            Err(objection) => return Ok(Err(objection)),
        };
        if decided.directives.permit {
            self.update(|progress| progress.permits.push(allowed.digest(vault).hex()));
        }
        Ok(Ok(json!(allowed.arguments)))
    }

    async fn judge_result(
        &self,
        call: Option<ToolCall>,
        mut message: Message,
        event_context: &EventContext,
    ) -> Result<Judged, ExchangeError> {
        let (text, vault) = (message.text(), self.session.vault());
        if text.is_empty() && call.is_none() {
            return Ok(Ok(message.into_body()));
        }
        // In JSON a value may be spelt with escapes, so the strings themselves are screened too.
        if let Some(structured) = &message.structured {
            self.screen(Vec::from_iter(structured.strings()).join("\n")).await?;
        }
        let tool = call.as_ref().map(|call| call.name.clone());
        let decided =
            self.judge(EventData::ToolResult { result: text.clone(), call }, event_context).await?;
        if let Some(denial) = decided.denial {
            return Ok(Err(denial));
        }
        let left = vault.conceal(&decided.event.texts().concat()).into_owned();
        if left != vault.conceal(&text) && !message.replace(left) {
            return Ok(Err(Objection::by_host(
                "A policy would change this text, which can be done only in a tool's result.",
            )));
        }
        message.conceal(vault);
        if let Some(tool) = tool {
            // An agent shows its model the texts, or the structured result.
            let forms = [
                Some(message.plain_texts().join("\n")),
                message.structured.as_ref().map(Json::to_string),
            ];
            forms.iter().flatten().for_each(|text| self.note_judged_result(&tool, text));
        }
        Ok(Ok(message.into_body()))
    }
}

fn parse(McpCall { name, arguments }: McpCall) -> ToolCall {
    ToolCall::new(&name, arguments)
}
