use checkrein_sdk::prelude::*;
use checkrein_sdk::text::shorten;
use checkrein_sdk::{ModelCall, llm};

use crate::user_turn;

const INSTRUCTIONS: &str = "The message is the start of a task for a coding agent. Do not carry it \
    out. Answer only with a title for it, of at most six words, in the message's own language.";

/// Gives a session the label `title`, which lists of sessions show.
///
/// It makes one model call, on the first 500 characters of the first task, and that task waits for
/// it. If the call fails, the session has no title. `agent.auto_title` attaches this policy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AutoTitle {}

const TRIED: State<bool> = State::new(Scope::Session, "tried");

impl Policy for AutoTitle {
    const NAME: &str = "context.auto_title";
    const PHASES: &[Phase] = &[Phase::Request, Phase::LlmRequest];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if TRIED.get()? {
            return Ok(Verdict::Abstain);
        }
        let task = match event.phase() {
            Phase::Request => user_turn::text(event)?,
            // A request with no tools is the agent's own errand.
            _ => Some(event.data::<ModelCall>()?)
                .filter(|it| it.tools_count > 0)
                .and_then(|it| Some(it.turn?.text)),
        };
        if let Some(task) = task {
            TRIED.set(&true)?;
            let reply = llm::complete(INSTRUCTIONS, &shorten(&task, 500), None).unwrap_or_default();
            title(&reply).iter().for_each(|title| effects::set_label("title", title));
        }
        Ok(Verdict::Abstain)
    }
}

fn title(reply: &str) -> Option<String> {
    let said = reply.rsplit("</think>").next()?;
    let line = said.lines().map(str::trim).find(|line| !line.is_empty())?;
    let bare =
        line.trim_matches(|c: char| c.is_whitespace() || "\"'`*#.!?:“”‘’«»「」。！？".contains(c));
    (!bare.is_empty() && !bare.starts_with("<think>"))
        .then(|| shorten(&bare.replace(char::is_control, " "), 80))
}
