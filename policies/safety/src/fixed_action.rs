use std::collections::BTreeMap;

use checkrein_sdk::prelude::*;

/// Gives one fixed verdict on the events that match, and abstains on the rest.
///
/// An event matches if its phase is in `on_phases` and its tool is in `on_tools`. A list that is
/// missing or empty matches everything. `file_change`, `http_request` and `tool_definitions` match only
/// where they are listed, since they add detail to other events. Only tool calls, their results and changes, and `agent_start` have a tool.
///
/// Unlike most builtins it can answer ALLOW, which skips the later policies of its level. With an
/// entry's `condition`, it turns a label into a rule. It receives every phase, `response` included,
/// so the model's text is held until it has been judged.
///
/// ```yaml
/// action: deny
/// reason: Web search is off here. Use the documents in the repository.
/// on_phases: [tool_call]
/// on_tools: [WebSearch]
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FixedAction {
    /// The verdict: `allow`, `ask` or `deny`, in any letter case.
    action: Action,
    /// The reason for an ASK or a DENY.
    reason: Option<String>,
    /// Labels to set on the session when an event matches. Beside an ASK, they wait for approval.
    set_labels: Option<BTreeMap<String, String>>,
    /// The phases to match.
    on_phases: Option<Vec<Phase>>,
    /// The exact names of the tools to match.
    on_tools: Option<Vec<String>>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[schemars(inline, with = "String", extend("x-choices" = ["allow", "ask", "deny"]))]
enum Action {
    #[default]
    Allow,
    Ask,
    Deny,
}

impl TryFrom<String> for Action {
    type Error = String;

    fn try_from(word: String) -> std::result::Result<Self, String> {
        match word.to_ascii_lowercase().as_str() {
            "allow" => Ok(Self::Allow),
            "ask" => Ok(Self::Ask),
            "deny" => Ok(Self::Deny),
            _ => Err(format!("action is `{word}`, but must be allow, ask or deny")),
        }
    }
}

impl Policy for FixedAction {
    const NAME: &str = "function.make_fixed_action_callable";
    const PHASES: &[Phase] = Phase::ALL;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["on_tools"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let tool = event.tool_call().map(|call| call.name());
        let is_named = self.on_phases.iter().flatten().any(|it| *it == event.phase());
        if event.phase().adds_detail() && !is_named
            || !admits(&self.on_phases, |phase| *phase == event.phase())
            || !admits(&self.on_tools, |name| Some(name) == tool.as_ref())
        {
            return Ok(Verdict::Abstain);
        }
        for (key, value) in self.set_labels.iter().flatten() {
            effects::set_label(key, value);
        }
        let reason = self.reason.as_deref().filter(|reason| !reason.trim().is_empty());
        Ok(match self.action {
            Action::Allow => Verdict::Allow,
            Action::Ask => Verdict::ask(reason.unwrap_or("This action needs approval.")),
            Action::Deny => Verdict::deny(
                reason.unwrap_or("This action is not allowed. Find another way, or tell the user."),
            ),
        })
    }
}

fn admits<T>(filter: &Option<Vec<T>>, matches: impl Fn(&T) -> bool) -> bool {
    filter.as_ref().is_none_or(|listed| listed.is_empty() || listed.iter().any(matches))
}
