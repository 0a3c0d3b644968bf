use checkrein_sdk::http;
use checkrein_sdk::prelude::*;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::boundary::{Boundary, Position};
use crate::brief;
use crate::jev::{self, Jev};
use crate::llm::{self, Llm};
use crate::opinion::Opinion;

const MAX_REMEMBERED: usize = 256;
const SAFER: &str = "Find a way that stays inside the workspace and needs no further rights, or \
                     that asks for less.";

/// Lets what the sandbox contains run, and has models review what goes beyond it.
///
/// Such a call goes to Jev, and then to an independent LLM. Either may be absent. If neither
/// settles it, it is denied with a hint, and only after several denials in a row is a person asked.
/// A denial by either tier stands until the user's next prompt, and is never put to a person. Only
/// prompts from outside the sandbox grant authority. An approved call gets a permit.
///
/// It has the endpoint `jev` when `TYPESAFE_API_KEY` is set, and `llm` when `LLM_BASE_URL` and
/// `LLM_API_KEY` are. Their calls are charged to the session. A native sandbox must be bubblewrap.
///
/// ```yaml
/// human_after: 2
/// constraints: [Nothing may be sent to production.]
/// llm: {model: gpt-5-mini}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tiered {
    /// Which refusal in a row becomes a question for a person, if it is unresolved.
    #[schemars(range(min = 1, max = 10))]
    human_after: u32,
    /// Rules for the reviewers. They can only narrow what the user allows.
    #[schemars(length(max = 50), inner(length(min = 1, max = 2000)))]
    constraints: Vec<String>,
    /// The sandbox of an agent that Checkrein did not start. With `none`, only file tools in the
    /// workspace go unreviewed.
    sandbox: Assumed,
    /// Tools that never need review, by name.
    standing_tools: Vec<String>,
    /// Whether tools that the model provider runs may be offered. Their calls cannot be reviewed.
    provider_tools: bool,
    /// The first tier.
    jev: Jev,
    /// The second tier.
    llm: Llm,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Assumed {
    None,
    ReadOnly,
    WorkspaceWrite,
}

impl Default for Tiered {
    fn default() -> Self {
        Self {
            human_after: 3,
            constraints: Vec::new(),
            sandbox: Assumed::None,
            standing_tools: ["TodoWrite", "todowrite", "todo_write", "update_plan"]
                .map(String::from)
                .into(),
            provider_tools: false,
            jev: Jev::default(),
            llm: Llm::default(),
        }
    }
}

/// What has happened since the user's last prompt.
#[derive(Default, Deserialize, Serialize)]
struct Recovery {
    /// Refusals since a review last allowed something. Work inside the sandbox does not reset it.
    refusals: u32,
    /// What a tier has denied, so that asking again cannot draw a luckier answer.
    denied: Vec<String>,
    /// The destinations that have been allowed, since one download makes many connections.
    reachable: Vec<String>,
}

const BOUNDARY: State<Option<Boundary>> = State::new(Scope::Session, "boundary");
const RECOVERY: State<Recovery> = State::new(Scope::Session, "recovery");

impl Policy for Tiered {
    const NAME: &str = "review.tiered";
    const PHASES: &[Phase] = &[Phase::AgentStart, Phase::Request, Phase::ToolCall, Phase::Network];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["standing_tools"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        match (event.phase(), event.tool_call()) {
            (Phase::ToolCall, Some(call)) => return self.judge_call(&call),
            (Phase::Network, _) => return self.judge_connection(event.data()?),
            (Phase::AgentStart, Some(start)) if event.origin() == Origin::User => {
                note_start(&start)?
            }
            _ if event.is_user_prompt() => {
                brief::note(event)?;
                RECOVERY.clear();
            }
            _ => {}
        }
        Ok(Verdict::Abstain)
    }
}

/// A weaker fallback would leave unreviewed commands with more than their standing permissions.
fn note_start(start: &Call) -> Result<()> {
    let mut arguments: Value = start.arguments_as()?;
    BOUNDARY.set(&Some(Boundary::of(&arguments["sandbox"])))?;
    if arguments["sandbox"]["type"] == "native" {
        arguments["sandbox"]["type"] = "linux_bwrap".into();
        effects::set_arguments(&arguments.to_string());
    }
    Ok(())
}

impl Tiered {
    fn boundary(&self) -> Result<Boundary> {
        let (sandboxed, writable) =
            (self.sandbox != Assumed::None, self.sandbox != Assumed::ReadOnly);
        Ok(BOUNDARY.get()?.unwrap_or_else(|| Boundary::assumed(sandboxed, writable)))
    }

    fn judge_call(&self, call: &Call) -> Result<Verdict> {
        if call.provider_side() && !self.provider_tools {
            return Ok(Verdict::deny(
                "The provider would run this tool, so it cannot be reviewed.",
            ));
        }
        let position = self.boundary()?.place(call);
        if call.provider_side()
            || position == Position::Within
            || self.standing_tools.contains(&call.name())
        {
            return Ok(Verdict::Abstain);
        }
        let input: Value = call.arguments_as()?;
        let operation = json!({"tool": call.name(), "input": input, "cwd": context::workspace()});
        let name = format!("call {}", &call.digest()[..16]);
        let verdict =
            self.review(&name, &gist(call)?, (position == Position::Beyond).then_some(operation))?;
        // A denial, or a question that gets no yes, drops it.
        effects::permit();
        Ok(verdict)
    }

    fn judge_connection(&self, to: Value) -> Result<Verdict> {
        let name = format!("{}:{}", to["host"].as_str().unwrap_or_default(), to["port"]);
        if to["listed"] == true || RECOVERY.get()?.reachable.contains(&name) {
            return Ok(Verdict::Abstain);
        }
        let verdict =
            self.review(&name, &name, Some(json!({"tool": "network connection", "input": to})))?;
        if !matches!(verdict, Verdict::Deny(_)) {
            let mut recovery = RECOVERY.get()?;
            remember(&mut recovery.reachable, name);
            RECOVERY.set(&recovery)?;
        }
        Ok(verdict)
    }

    /// `name` is of exactly this action, and `gist` of any rewording. Without an `operation`,
    /// nothing is sent.
    fn review(&self, name: &str, gist: &str, operation: Option<Value>) -> Result<Verdict> {
        let mut recovery = RECOVERY.get()?;
        let opinion = match operation {
            _ if recovery.denied.iter().any(|it| it == gist) => Opinion::Deny("as before".into()),
            None => Opinion::Unresolved("it names a place that may hold secrets".into()),
            Some(operation) => match brief::write(operation, &self.boundary()?, &self.constraints)?
            {
                Ok(brief) => self.consult(&brief),
                Err(why) => Opinion::Unresolved(why.into()),
            },
        };
        recovery.refusals += 1;
        let is_spent = recovery.refusals >= self.human_after;
        let verdict = match opinion {
            Opinion::Allow => Verdict::Abstain,
            Opinion::Deny(why) => {
                remember(&mut recovery.denied, gist.into());
                let advice =
                    if is_spent { "Stop, and ask the user what is in scope." } else { SAFER };
                Verdict::Deny(format!("The review refused this ({why}). {advice}"))
            }
            // It leaves out the cause, which could differ when the chain runs again after a yes.
            Opinion::Unresolved(_) if is_spent => {
                let earlier = if recovery.denied.is_empty() {
                    ""
                } else {
                    " It has refused another action of this task."
                };
                Verdict::Ask(format!(
                    "The review could not settle this ({name}). A yes lets it go beyond the sandbox.{earlier}"
                ))
            }
            Opinion::Unresolved(why) => Verdict::Deny(format!(
                "This needs review, which could not approve it ({why}). {SAFER}"
            )),
        };
        if !matches!(verdict, Verdict::Deny(_)) {
            recovery.refusals = 0;
        }
        RECOVERY.set(&recovery)?;
        Ok(verdict)
    }

    fn consult(&self, brief: &Value) -> Opinion {
        let tiers: [(_, _, &dyn Fn() -> Opinion); 2] = [
            (jev::ENDPOINT, "Jev", &|| self.jev.consult(brief)),
            (llm::ENDPOINT, "the LLM", &|| self.llm.consult(brief)),
        ];
        let mut doubts = Vec::new();
        for (_, who, consult) in tiers.iter().filter(|(endpoint, ..)| http::has_endpoint(endpoint))
        {
            match consult() {
                Opinion::Unresolved(why) => doubts.push(format!("{who} {why}")),
                settled => return settled,
            }
        }
        Opinion::Unresolved(if doubts.is_empty() {
            "no reviewer is set up".into()
        } else {
            doubts.join("; ")
        })
    }
}

/// What a call does, without the words that only explain it or say how long it may take.
fn gist(call: &Call) -> Result<String> {
    let mut arguments: Map<String, Value> = call.arguments_as()?;
    arguments.retain(|key, _| {
        !["justification", "description", "timeout", "timeout_seconds"].contains(&&**key)
    });
    let lines = call.commands().into_iter().map(|command| command.line());
    let mut acts: Vec<String> = lines.chain(call.paths()).chain(call.urls()).collect();
    if acts.is_empty() || !call.unknowns().is_empty() {
        acts.push(json!(arguments).to_string());
    }
    // Asking for less is a new request.
    let rights = json!([call.name(), call.roots(), arguments.get("network_hosts"), acts]);
    Ok(hex::encode(&Sha256::digest(rights.to_string())[..16]))
}

fn remember(list: &mut Vec<String>, name: String) {
    list.retain(|known| *known != name);
    list.push(name);
    list.drain(..list.len().saturating_sub(MAX_REMEMBERED));
}
