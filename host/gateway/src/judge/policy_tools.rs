//! The tools with which a model proposes session policies. The gateway offers them and runs them,
//! so the agent needs to know nothing of them.

use checkrein_engine::{ADD_POLICY, Proposal};
use checkrein_model::json::{Edits, Node};
use checkrein_model::{FinalDecision, Objection, hint};
use checkrein_wire::{Conversation, Format};
use serde_json::json;

use super::decoy::DecoyResult;
use crate::GatewaySession;

const REGISTRY: &str = "sys_policy_registry";
pub const NAMES: [&str; 2] = [REGISTRY, ADD_POLICY];

const ABOUT_REGISTRY: &str = "Lists the handlers from which a policy for this session can be made, \
    or describes one with the schema of its parameters. Use it when the user asks for a standing \
    rule, such as approval before commands, a spend limit, or keeping away from files or hosts.";

const ABOUT_ADDING: &str = "Proposes a policy that will be enforced for the rest of this session. \
    Use it only when the user asks for such a rule, after reading the handler's schema with \
    sys_policy_registry. The user sees the handler and its parameters, and must approve. A policy \
    can only add restrictions, and you cannot change or remove one.";

/// Adds the tools to a request that offers some of the agent's own, and says whether it did. They
/// are the same bytes in the same place each time, so a provider's cache keeps hitting. An agent
/// that has a tool of either name keeps it, and gets neither.
pub fn add_to_request<'a>(
    gateway_session: &GatewaySession,
    conversation: &Conversation<'a>,
    format: &dyn Format,
    edits: &mut Edits<'a>,
) -> bool {
    let is_wanted = gateway_session.session.agent_rules().policy_tools
        && !conversation.client_tools.iter().any(|tool| NAMES.contains(&tool.name.as_str()));
    let Some(tools) = conversation.permanent_tools().filter(|_| is_wanted) else { return false };

    let handler = json!({"type": "string", "description": "The handler to describe. Leave it out to list them all."});
    let lookup = json!({"type": "object", "properties": {"handler": handler}});
    // Only what every provider's dialect of JSON Schema has.
    let source = Proposal::schema().source();
    let proposal = json!({"type": "object", "properties": source["properties"], "required": source["required"]});
    let registry = format.tool(REGISTRY, ABOUT_REGISTRY, &lookup);
    edits
        .append(tools, format!(",{registry},{}", format.tool(ADD_POLICY, ABOUT_ADDING, &proposal)));
    true
}

/// What comes of a call of one of the tools, given the decision on it.
pub async fn outcome(gateway_session: &GatewaySession, decided: &FinalDecision) -> DecoyResult {
    let call = match decided.allowed_call() {
        Ok(call) => call,
        Err(objection) => return DecoyResult::Denied(objection),
    };
    let result = match call.name == ADD_POLICY {
        true => {
            Ok(format!("The user approved this policy, and it is now in force: {}", call.arguments))
        }
        false => look_up(gateway_session, call.argument("handler")).await,
    };
    result.map_or_else(|why| DecoyResult::Denied(Objection::by_host(why)), DecoyResult::Served)
}

async fn look_up(
    gateway_session: &GatewaySession,
    wanted: Option<Node<'_>>,
) -> Result<String, String> {
    let wanted = wanted.map_or(Some("".into()), Node::text);
    let wanted = &*wanted.ok_or("`handler` must be a handler's name, or be left out.")?;
    let answer = gateway_session.session.proposable(|handlers| {
        if wanted.is_empty() {
            let lines = handlers.iter().map(|one| format!("{}: {}\n", one.name, one.headline()));
            return Ok(
                lines.collect::<String>() + "\nCall again with `handler` for one's parameters."
            );
        }
        match handlers.iter().find(|one| one.name == wanted) {
            Some(one) => Ok(format!(
                "{}\n\nSchema of `factory_params`: {}",
                one.summary.trim(),
                one.schema.source()
            )),
            None => {
                let hint = hint(wanted, handlers.iter().map(|one| one.name.as_str()));
                Err(format!("That is not a handler that can be proposed. {hint}"))
            }
        }
    });
    answer.await?
}
