use checkrein_sdk::prelude::*;
use checkrein_sdk::{http, llm};
use serde_json::{Value, json};

pub const PLAIN: usize = 0;
pub const ALWAYS: usize = 1;
pub const TOOLS_ONLY: usize = 2;
pub const MASKING: usize = 3;

/// Follows the first of its rules that fits the event, and abstains if none does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Puppet<const VARIANT: usize> {
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Rule {
    /// Fits only this phase, named as in Rust.
    on: Option<String>,
    /// Fits only an event whose data holds this text.
    when: Option<String>,
    verdict: String,
    /// `{count}` stands for the count so far, and `{view}` for all that the policy can see.
    reason: String,
    /// Counts the event in this scope.
    count: Option<String>,
    /// Denies once the count has reached this.
    limit: Option<u64>,
    label: Option<(String, String)>,
    replace: Option<(String, String)>,
    /// Masks this original as this kind.
    mask: Option<(String, String)>,
    arguments: Option<Value>,
    model: Option<String>,
    cap: Option<Usd>,
    remind: Option<String>,
    another_turn: Option<String>,
    stop: Option<String>,
    /// Asks the model this, and puts the answer in place of `{answer}`.
    llm: Option<String>,
    /// Gets this URL with these headers, likewise.
    get: Option<(String, Vec<(String, String)>)>,
}

impl<const VARIANT: usize> Policy for Puppet<VARIANT> {
    const NAME: &str =
        ["test.puppet", "test.puppet_always", "test.tool_puppet", "test.masking_puppet"][VARIANT];
    const PHASES: &[Phase] = match VARIANT {
        TOOLS_ONLY => &[Phase::ToolCall],
        MASKING => &[Phase::Request, Phase::ToolResult],
        _ => &[
            Phase::Request,
            Phase::Response,
            Phase::ToolCall,
            Phase::ToolResult,
            Phase::LlmRequest,
            Phase::LlmResponse,
            Phase::Network,
        ],
    };
    const ALWAYS: bool = VARIANT == ALWAYS;
    const MASKS: bool = VARIANT == MASKING;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let data = event.data::<Value>()?.to_string();
        let phase = format!("{:?}", event.phase());
        let fits = |rule: &&Rule| {
            rule.on.as_ref().is_none_or(|on| *on == phase)
                && rule.when.as_ref().is_none_or(|text| data.contains(text))
        };
        self.rules.iter().find(fits).map_or(Ok(Verdict::Abstain), |rule| rule.follow(event))
    }
}

impl Rule {
    fn follow(&self, event: &Event) -> Result<Verdict> {
        let mut count = 0;
        if let Some(scope) = &self.count {
            let counter = State::<u64>::new(scope_named(scope), "count");
            count = counter.get()?;
            if self.limit.is_some_and(|limit| count >= limit) {
                return Ok(Verdict::deny("over the limit"));
            }
            counter.set(&(count + 1))?;
        }
        self.cause_effects();
        let mut reason = self.reason.replace("{count}", &count.to_string());
        if let Some(message) = &self.llm {
            reason = reason.replace("{answer}", &llm::complete("Be brief.", message, None)?);
        }
        if let Some((url, headers)) = &self.get {
            let response = http::send("GET", url, headers, "")?;
            reason = reason.replace("{answer}", &format!("{} {}", response.status, response.body));
        }
        if reason == "{view}" {
            reason = view(event).to_string();
        }
        match self.verdict.as_str() {
            "allow" => Ok(Verdict::Allow),
            "ask" => Ok(Verdict::Ask(reason)),
            "deny" => Ok(Verdict::Deny(reason)),
            "fail" => Err(reason.into()),
            _ => Ok(Verdict::Abstain),
        }
    }

    fn cause_effects(&self) {
        self.label.iter().for_each(|(key, value)| effects::set_label(key, value));
        self.arguments.iter().for_each(|value| effects::set_arguments(&value.to_string()));
        self.replace.iter().for_each(|(find, with)| effects::replace_text(find, with));
        self.mask.iter().for_each(|(original, kind)| effects::mask(original, kind));
        self.model.iter().for_each(|model| effects::set_model(model));
        self.cap.iter().for_each(|cap| effects::cap_spend(Account::Tree, cap.0, None));
        self.remind.iter().for_each(|text| effects::remind(text));
        self.another_turn.iter().for_each(|prompt| effects::another_turn(prompt));
        self.stop.iter().for_each(|reason| effects::stop(reason));
    }
}

fn scope_named(name: &str) -> Scope {
    match name {
        "tree" => Scope::Tree,
        "user" => Scope::User,
        "server" => Scope::Server,
        _ => Scope::Session,
    }
}

fn view(event: &Event) -> Value {
    let call = event.tool_call().map(|call| {
        json!({
            "name": call.name(),
            "arguments": call.arguments(),
            "kind": format!("{:?}", call.kind()),
            "scripts": call.scripts(),
            "paths": call.paths(),
            "urls": call.urls(),
            "provider_side": call.provider_side(),
        })
    });
    let recent = context::recent_calls(2);
    let cost = |account| context::spent(account).cost;
    json!({
        "from_user": event.origin() == Origin::User,
        "texts": event.texts(),
        "call": call,
        "system": event.is_system_prompt(),
        "turn_final": event.turn_final(),
        "destination": event.destination(),
        "depth": context::depth(),
        "user": context::user(),
        "agent": context::agent(),
        "model": context::model(),
        "workspace": context::workspace(),
        "now": context::now(),
        "wasi_now": wasip2::clocks::wall_clock::now().seconds,
        "labels": context::labels(),
        "recent": recent.iter().map(|(call, allowed)| (call.name(), allowed)).collect::<Vec<_>>(),
        "cost": [
            cost(Account::Session),
            cost(Account::Subtree),
            cost(Account::Tree),
            cost(Account::UserSince(context::now())),
        ],
    })
}
