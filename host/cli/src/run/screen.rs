//! Questions and denials while an agent has the terminal.

use std::sync::atomic::{AtomicBool, Ordering};

use checkrein_model::{Action, Answer, Decision, Event, Objection, Phase};
use checkrein_terminal::{Question, Terminal};

use crate::terminal::{headline, in_full, objection_line};

pub struct AgentScreen {
    pub terminal: Terminal,
    /// Whether the next denial is the person's own, and so no news to them.
    has_declined: AtomicBool,
}

impl AgentScreen {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, has_declined: AtomicBool::new(false) }
    }

    pub async fn ask(
        &self,
        event: &Event,
        action: Option<&Action>,
        asks: &[Objection],
        scope: Option<&str>,
        allows_always: bool,
    ) -> Option<Answer> {
        let (title, reasons) = (headline(event, action), asks.iter().map(objection_line).collect());
        let (action, scope) = (in_full(event, action), scope.map(String::from));
        let answer =
            self.terminal.ask(Question { title, reasons, action, scope, allows_always }).await?;
        self.has_declined.store(answer.refusal().is_some(), Ordering::Relaxed);
        Some(answer)
    }

    /// Says why something was denied, unless the agent gets the reason as an error and shows it itself.
    pub fn report(
        &self,
        decision: Decision,
        event: &Event,
        action: Option<&Action>,
        objections: &[Objection],
    ) {
        if let (Decision::Deny, [denial, ..]) = (decision, objections)
            && !self.has_declined.swap(false, Ordering::Relaxed)
            && matches!(
                event.phase(),
                Phase::ToolCall
                    | Phase::ToolResult
                    | Phase::Network
                    | Phase::FileChange
                    | Phase::HttpRequest
                    | Phase::ToolDefinitions
            )
        {
            self.terminal.notify(format!(
                "Denied: {}. {}",
                headline(event, action),
                objection_line(denial)
            ));
        }
    }
}
