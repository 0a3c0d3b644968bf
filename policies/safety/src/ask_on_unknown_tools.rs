use checkrein_sdk::ToolDefinitions;
use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;

use crate::tool_name::key_of;

/// Asks before a session first uses a tool that nothing describes, since no other policy can tell
/// what it does.
///
/// One approval covers the tool for the rest of the session. A tool is described by its agent's pack,
/// by `agent.tools`, or by a common name with its usual arguments. A tool that the provider runs is
/// asked about once for each definition. An MCP tool that says it is read-only raises no question if
/// its server is `trusted`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskOnUnknownTools {}

impl Policy for AskOnUnknownTools {
    const NAME: &str = "safety.ask_on_unknown_tools";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::ToolDefinitions];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::ToolDefinitions {
            return note_read_only(event.data()?).map(|()| Verdict::Abstain);
        }
        let call = event.require_tool_call()?;
        if call.is_described() {
            return Ok(Verdict::Abstain);
        }
        let name = call.name();
        let key = match call.provider_side() {
            true => call.digest(),
            false => key_of(&name),
        };
        let approved = State::<bool>::new(Scope::Session, &key);
        if approved.get()? || State::<bool>::new(Scope::Session, &read_only_key(&name)).get()? {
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

fn note_read_only(definitions: ToolDefinitions) -> Result<()> {
    for tool in definitions.tools.iter().filter(|_| definitions.served) {
        let key = read_only_key(&tool.name);
        let is_read_only = State::<bool>::new(Scope::Session, &key);
        if is_read_only.get()? != tool.read_only {
            is_read_only.set(&tool.read_only)?;
        }
    }
    Ok(())
}

fn read_only_key(name: &str) -> String {
    format!("read-only {}", key_of(name))
}
