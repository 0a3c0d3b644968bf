use std::cell::OnceCell;

use checkrein_sdk::prelude::*;

use crate::outcome::{Decision, Outcome};
use crate::program::Program;
use crate::{session_state, view};

/// Judges every event with an expression in the Common Expression Language (CEL).
///
/// The expression gives a map with `result` (`ALLOW`, `ASK`, `DENY` or `ABSTAIN`, in any letter
/// case) and, optionally, `reason` and `state_updates`. It may also give `{}`, `null` or `false`
/// to abstain. Any other value is a failure, which denies. `ALLOW` settles the level, so abstain
/// where you only mean "no objection".
///
/// **A missing field means no match.** The policy abstains if its value depends on a field that is
/// not there, on a field of something that has none (`event.data.name` on a request), or on a
/// method of a null field. Every other error, such as a wrong type or an index past the end of a
/// list, is a failure. So test `event.type` before you use `event.data`: on a tool call it is a map,
/// and `event.data.contains("x")` fails.
///
/// The one variable is `event`:
///
/// - `type`: `request`, `response`, `tool_call`, `tool_result`, `llm_request`, `llm_response`,
///   `network`, `agent_start`, `turn_start`, `turn_end`, `file_change`, `http_request` or
///   `tool_definitions`. Each of the last three is judged only by an expression that spells out its name,
///   or `changes` for a `file_change`.
/// - `origin`: `user`, or `agent` for whatever the agent could have forged.
/// - `target`: the tool's name, or null.
/// - `data`: as `checkrein eval` reads it, except that a request's is its text. A request also has
///   `attachments` and `system`, and a tool result has `request_data`.
/// - `texts`: every text in the event.
/// - For a tool call or its result, the same on every agent: `kind` (`shell`, `read`, `write`,
///   `fetch`, `search`, `spawn` or `other`), `described` (false if nothing says what the tool does),
///   `paths`, `urls`, `scripts`, `commands` and `unknowns`.
///   A command has `program` (without its folder), `args`, `wrappers`, `reads`, `writes`, and
///   `known`, which is false if one of its words is only decided when it runs. `unknowns` lists
///   what else the call may run: a rule on commands should ask when it is not empty.
/// - `changes`: the files of a `file_change`, each with `path`, `kind`, `from`, `target`, `size`,
///   `made_executable`, `tracked`, `ignored`, `restorable`, `approved`, `known` and `diff`. Any
///   other event has none. A refusal puts them all back.
/// - `session_state`: what this entry has stored in this session.
/// - `context`: `actor.run_as`, `model`, `harness`, `labels`, `conversation_id`, `turn_final`,
///   `workspace`, `depth`, `now` (milliseconds since 1970), `hour_utc`, `weekday_utc` (0 is
///   Sunday), `usage` (the whole session tree), `subtree_usage` and `user_daily_cost` (a list that
///   holds today's `cost_usd`). A usage has `input_tokens`, `output_tokens`, `total_tokens`,
///   `cache_read_input_tokens`, `cache_creation_input_tokens`, `unpriced_tokens` and, unless no
///   token had a price, `total_cost_usd`.
///
/// A part that is costly to fetch is only there if the expression spells out its name.
///
/// `state_updates` is a list of `{key, action, value}`, where `action` is `set`, `increment`,
/// `delete` or `append`, or a map of values to set. Updates beside an ASK land only on approval.
/// Writing a key that Omnigent reserves, such as one that starts with `_policy_`, is a failure, and
/// so is passing the entry's state limit.
///
/// CEL's standard functions and its string and list extensions are available, except timestamps
/// and durations, and `sortBy`. An expression has at most 16,384 characters and 96 levels of nesting.
///
/// ```yaml
/// expression: >
///   event.type == "tool_call"
///     && (event.commands.exists(c, c.program == "terraform" && ("apply" in c.args || !c.known))
///       || size(event.unknowns) > 0)
///   ? {"result": "ASK"} : {}
/// reason: This may change infrastructure.
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CelPolicy {
    /// The rule. One that does not parse, calls a function that is not available, or reads a field
    /// that no event has, is refused at load.
    #[schemars(length(min = 1, max = 16_384))]
    expression: String,
    /// The reason for an ASK or a DENY that gives none of its own.
    #[serde(default = "default_reason")]
    reason: String,
    #[serde(skip)]
    program: OnceCell<Program>,
}

fn default_reason() -> String {
    "Denied by policy.".into()
}

impl CelPolicy {
    fn program(&self) -> Result<&Program> {
        if let Some(program) = self.program.get() {
            return Ok(program);
        }
        let program = Program::parse(&self.expression)?;
        Ok(self.program.get_or_init(|| program))
    }
}

impl Policy for CelPolicy {
    const NAME: &str = "cel.cel_policy";
    const PHASES: &[Phase] = Phase::ALL;
    const REUSABLE: bool = true;

    fn check(&self) -> Result<()> {
        self.program().map(drop)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        // A rule on a tool's calls would otherwise ask or count twice for each.
        let is_named = self.expression.contains(event.phase().name())
            || event.phase() == Phase::FileChange && self.expression.contains("changes");
        if event.phase().adds_detail() && !is_named {
            return Ok(Verdict::Abstain);
        }
        let value = self.program()?.run(view::of(event, &self.expression)?)?;
        let Some(outcome) = Outcome::read(value)? else {
            return Ok(Verdict::Abstain);
        };
        session_state::apply(outcome.updates)?;
        let reason = outcome.reason.unwrap_or_else(|| self.reason.clone());
        Ok(match outcome.decision {
            Decision::Abstain => Verdict::Abstain,
            Decision::Allow => Verdict::Allow,
            Decision::Ask => Verdict::Ask(reason),
            Decision::Deny => Verdict::Deny(reason),
        })
    }
}
