use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use sha2::{Digest, Sha256};

/// Asks before a session first uses a tool that nothing describes, since no other policy can tell
/// what it does.
///
/// One approval covers the tool for the rest of the session. A tool is described by its agent's pack,
/// by `agent.tools`, or by a common name with its usual arguments. A tool that the provider runs is
/// asked about once for each definition.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskOnUnknownTools {}

impl Policy for AskOnUnknownTools {
    const NAME: &str = "safety.ask_on_unknown_tools";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        if call.is_described() {
            return Ok(Verdict::Abstain);
        }
        let name = call.name();
        // A name may be longer than a key.
        let key = match call.provider_side() {
            true => call.digest(),
            false => Sha256::digest(&name).iter().map(|byte| format!("{byte:02x}")).collect(),
        };
        let approved = State::<bool>::new(Scope::Session, &key);
        if approved.get()? {
            return Ok(Verdict::Abstain);
        }
        approved.set(&true)?;
        let reason = format!(
            "Nothing says what the tool `{}` does, so no policy can judge it. An approval allows it \
             for the rest of this session. An admin can describe it under `agent.tools`.",
            preview(&name)
        );
        Ok(match call.provider_side() {
            true => Verdict::ask(reason),
            false => Verdict::ask_within(reason, &format!("every call of the tool `{name}`")),
        })
    }
}
