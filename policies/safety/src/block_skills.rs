use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use serde_json::Value;

use crate::tool_name;

/// Denies the use of the listed skills.
///
/// A skill is used by a message that starts with `/NAME`, and by the tools `Skill` (its argument
/// `skill`), `skill` and `load_skill` (`name`) and `read_skill_file` (`skill_name`). Letter case
/// does not matter.
///
/// - Listing `deploy` blocks `deploy` in every namespace, such as `ops:deploy`.
/// - Listing `ops:deploy` blocks that and the bare `deploy`, which may stand for it. It leaves
///   `web:deploy` alone.
///
/// An agent can still read a skill's files as ordinary files; `access.paths` can stop that.
///
/// ```yaml
/// blocked: [deploy, "billing:refund"]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlockSkills {
    /// The skills to block, each as `NAME` or `NAMESPACE:NAME`.
    blocked: Vec<String>,
}

impl Policy for BlockSkills {
    const NAME: &str = "safety.block_skills";
    const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["blocked"];
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let skill = match event.tool_call() {
            Some(call) => skill_of_call(&call)?,
            None => event.texts().first().and_then(|message| slash_command(message)),
        };
        let Some(skill) = skill.as_deref().map(normalised) else {
            return Ok(Verdict::Abstain);
        };
        if !self.blocked.iter().any(|listed| may_be_same(&normalised(listed), &skill)) {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::deny(format!(
            "The skill {} is blocked. Go on without it, or tell the user that it is needed.",
            preview(&skill)
        )))
    }
}

fn skill_of_call(call: &Call) -> Result<Option<String>> {
    let key = match tool_name::without_server(call).as_str() {
        "Skill" => "skill",
        "skill" | "load_skill" => "name",
        "read_skill_file" => "skill_name",
        _ => return Ok(None),
    };
    let arguments: Value = call.arguments_as()?;
    Ok(arguments[key].as_str().map(String::from))
}

fn slash_command(message: &str) -> Option<String> {
    message.trim_start().strip_prefix('/')?.split_whitespace().next().map(String::from)
}

/// Agents forgive a leading slash and stray spaces in a skill's name, so neither may hide one.
fn normalised(name: &str) -> String {
    name.trim().trim_start_matches('/').to_lowercase()
}

/// Whether two names are equal, or one is the other with a namespace before it.
fn may_be_same(a: &str, b: &str) -> bool {
    let qualifies =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with(':'));
    a == b || qualifies(a, b) || qualifies(b, a)
}
