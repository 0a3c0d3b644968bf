//! The question that a run puts about a project's MCP servers.

use checkrein_agent::{FoundServers, ServerStatus};
use checkrein_config::CommandError;

use crate::terminal::Keyboard;

/// Asks about each definition that nobody has answered, if a person is there.
pub async fn ask_about(found: &mut FoundServers) -> Result<(), CommandError> {
    let waiting = found
        .servers
        .iter_mut()
        .filter(|it| it.standing == ServerStatus::Unanswered && it.definition.is_ok());
    for server in waiting {
        let Some(mut keyboard) = Keyboard::open() else { break };
        let question = format!("{}\nUse it in this project? [y/N] ", server.question().join("\n"));
        let Ok(Some(is_approved)) = keyboard.confirm(&question).await else { break };
        server.answer(is_approved)?;
    }
    Ok(())
}
