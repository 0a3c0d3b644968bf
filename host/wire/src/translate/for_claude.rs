//! A prompt's settings as Claude takes them, on Messages and on Converse alike.

use super::Target;
use super::prompt::{Block, Item, Prompt, ToolChoice};
use super::reasoning::Effort;
use super::schema;
use crate::abilities::claude::{Claude, Thinking};
use crate::{Role, binding};

/// The limit for a request that sets none, to a model whose own is not known.
const USUAL_MAX_TOKENS: u64 = 8192;

pub struct ClaudeSettings<'a> {
    pub max_tokens: u64,
    thinking: Thinking,
    /// Whether the provider must be told to drop thinking whose history has changed.
    unbinds: bool,
    pub effort: Option<Effort>,
    pub tool_choice: ToolChoice,
    pub temperature: Option<f64>,
    pub top_p: Option<&'a str>,
    /// The schema of the reply, if the model can be held to one.
    pub schema: Option<String>,
    /// System text that asks for what the model has no setting for.
    pub instructions: Vec<String>,
}

impl<'a> ClaudeSettings<'a> {
    pub fn new(prompt: &Prompt<'a>, target: &Target<'_>) -> Self {
        let claude = Claude::named(target.model);
        let max_tokens = prompt.max_tokens.or(target.max_output_tokens).unwrap_or(USUAL_MAX_TOKENS);
        let mut thinking =
            claude.thinking(prompt.reasoning, max_tokens, continues_unsigned(prompt));
        // Clients on other wires change their history freely, and know nothing of what that breaks.
        let is_signed =
            |block: &Block<'_>| matches!(&block.item, Item::Thought(it) if it.is_claudes());
        let unbinds = target.is_translated
            && claude.binds_thinking()
            && prompt.blocks().any(is_signed)
            && thinking != Thinking::Disabled;
        if unbinds {
            thinking = Thinking::Adaptive;
        }
        let (mut tool_choice, mut instructions) = (prompt.tool_choice.clone(), Vec::new());
        if let Some(demand) = demand_for_a_call(&tool_choice) {
            if !claude.takes_forced_tool() {
                instructions.push(demand);
                tool_choice = ToolChoice::Auto;
            } else if matches!(thinking, Thinking::Budget(_)) {
                thinking = Thinking::Unsaid;
            }
        }
        let schema = prompt.format.as_ref().and_then(|format| format.schema.as_deref());
        let schema = schema.filter(|_| claude.takes_output_format()).and_then(schema::closed);
        instructions.extend(demand_for_json(prompt).filter(|_| schema.is_none()));
        let takes_sampling = claude.takes_sampling() && !thinking.is_on();
        // Claude's scale ends at 1, and it takes only one of the two settings.
        let temperature =
            prompt.temperature.filter(|_| takes_sampling).and_then(|it| it.parse().ok());
        Self {
            max_tokens,
            thinking,
            unbinds,
            effort: prompt.reasoning.effort.and_then(|effort| claude.effort(effort)),
            tool_choice,
            temperature: temperature.map(|it: f64| it.min(1.0)),
            top_p: prompt.top_p.filter(|_| takes_sampling && temperature.is_none()),
            schema,
            instructions,
        }
    }

    /// The request's `thinking`.
    pub fn thinking_json(&self) -> Option<String> {
        let unbound = || format!(r#"{{"type":"adaptive","block_binding":{}}}"#, binding::DROP);
        self.unbinds.then(unbound).or_else(|| self.thinking.json())
    }

    /// The beta feature that the request needs.
    pub fn beta(&self) -> Option<&'static str> {
        self.unbinds.then_some(binding::BETA)
    }
}

/// What a model that cannot be made to call a tool is told instead.
pub fn demand_for_a_call(choice: &ToolChoice) -> Option<String> {
    match choice {
        ToolChoice::Any => Some("You must answer by calling one of your tools.".into()),
        ToolChoice::Named(name) => Some(format!("You must answer by calling the tool {name}.")),
        ToolChoice::Auto | ToolChoice::None => None,
    }
}

/// What a model that cannot be held to a format is told instead.
pub fn demand_for_json(prompt: &Prompt<'_>) -> Option<String> {
    let schema = prompt.format.as_ref()?.schema.as_deref();
    let fitting = schema.map(|schema| format!(" It must fit this JSON Schema:\n{schema}"));
    Some(format!("Answer with one JSON object and nothing else.{}", fitting.unwrap_or_default()))
}

/// Whether the model's turn is under way, and began with no thinking that Claude signed.
fn continues_unsigned(prompt: &Prompt<'_>) -> bool {
    let starts_with_result = |blocks: &[Block<'_>]| matches!(blocks[0].item, Item::Result(_));
    let under_way = prompt
        .turns
        .iter()
        .rev()
        .take_while(|it| it.role != Role::User || starts_with_result(&it.blocks));
    under_way.last().is_some_and(|first| match &first.blocks[0].item {
        Item::Thought(thought) => !thought.is_claudes(),
        _ => true,
    })
}
