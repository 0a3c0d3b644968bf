//! Shows a run as it happens, and takes its questions to the terminal.

use std::io::{self, IsTerminal, Write};

use checkrein_agent::{Outcome, Report};
use checkrein_engine::{Overseer, Question, Reply};
use checkrein_model::{Action, Decision, Event, EventData, Objection, Phase, Ruling};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use crate::terminal::{self, Keyboard, badge, escape_block, escape_line, headline, in_full};

/// The overseer of a run at a terminal. Its lines go to stderr, and JSON to stdout.
pub struct Narrator {
    json: bool,
    /// One question has the keyboard at a time.
    keyboard: Option<tokio::sync::Mutex<Keyboard>>,
    counts: Mutex<Counts>,
    /// Lines kept back while a question is on the screen, so that none can push it out of sight.
    kept_back: Mutex<Option<Vec<String>>>,
}

/// Every question asked, and the final decision on every event.
#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    allow: u64,
    ask: u64,
    deny: u64,
}

impl Narrator {
    pub fn new(json: bool) -> Self {
        let keyboard = Keyboard::open().map(tokio::sync::Mutex::new);
        Self { json, keyboard, counts: Mutex::default(), kept_back: Mutex::default() }
    }

    /// Prints the answer, and what the run came to.
    pub fn conclude(&self, report: &Report) -> io::Result<()> {
        let Report { session, outcome, reason, answer, usage } = report;
        let counts = *self.counts.lock();
        let mut out = io::stdout().lock();
        if self.json {
            let summary = json!({
                "session": session,
                "outcome": outcome,
                "reason": reason,
                "answer": answer,
                "cost_usd": usage.cost.usd(),
                "saved_usd": usage.saved.usd(),
                "decisions": counts,
                "tokens": usage.tokens,
                "unpriced_tokens": usage.unpriced_tokens,
            });
            return writeln!(out, "{summary}");
        }
        if let Some(answer) = answer {
            terminal::note("");
            writeln!(
                out,
                "{}",
                if out.is_terminal() { escape_block(answer) } else { answer.clone() }
            )?;
        }
        let outcome = match outcome {
            Outcome::Completed => "Completed",
            Outcome::Failed => "Failed",
            Outcome::Stopped => "Stopped",
            Outcome::TimedOut => "Timed out",
        };
        let reason = reason.as_deref().map(escape_block).unwrap_or_default();
        let unpriced = if usage.unpriced_tokens > 0 {
            format!(", and {} tokens with no known price", usage.unpriced_tokens)
        } else {
            String::new()
        };
        let saved = if usage.saved.0 > 0 {
            format!(" ({} saved by routing)", usage.saved)
        } else {
            String::new()
        };
        let Counts { allow, ask, deny } = counts;
        terminal::note(format!("\n{outcome}. {reason}").trim_end());
        terminal::note(&format!(
            "cost       {}{saved}{unpriced}\ntokens     {} in, {} out\ndecisions  {allow} allowed, {ask} asked, {deny} denied\nsession    {session}",
            usage.cost,
            usage.tokens.all_input(),
            usage.tokens.output,
        ));
        Ok(())
    }

    fn say(&self, line: String) {
        match &mut *self.kept_back.lock() {
            Some(kept) => kept.push(line),
            None => terminal::note(&line),
        }
    }

    fn report(
        &self,
        decision: Decision,
        event: &Event,
        action: Option<&Action>,
        objections: &[Objection],
    ) {
        let mut counts = self.counts.lock();
        *match decision {
            Decision::Allow => &mut counts.allow,
            Decision::Ask => &mut counts.ask,
            Decision::Deny => &mut counts.deny,
        } += 1;
        drop(counts);

        let headline = headline(event, action);
        if self.json {
            let objections: Vec<_> = (objections.iter())
                .map(|Objection { policy, reason }| json!({"policy": policy.as_ref().map(|(name, _)| name), "reason": reason}))
                .collect();
            let line = json!({"type": event.phase().name(), "action": headline, "decision": decision, "objections": objections});
            // A reader that has gone away is noticed when the result is printed.
            _ = writeln!(io::stdout(), "{line}");
            return;
        }
        match &event.data {
            EventData::Response { text, turn_final: Some(false) }
                if decision == Decision::Allow =>
            {
                text.trim()
                    .lines()
                    .for_each(|line| self.say(format!("     │ {}", escape_line(line))));
            }
            _ if decision == Decision::Allow && event.phase() != Phase::ToolCall => {}
            _ => self.say(decision_lines(decision, &headline, objections)),
        }
    }
}

fn decision_lines(decision: Decision, headline: &str, objections: &[Objection]) -> String {
    let mut lines = format!("{} {}", badge(decision), escape_line(headline));
    for Objection { policy, reason } in objections {
        let name = policy.as_ref().map_or("checkrein", |(name, _)| name);
        lines += &format!("\n       {}", escape_line(&format!("{name}: {reason}")));
    }
    lines
}

/// Keeps other lines off the screen until it is dropped.
struct Quiet<'a>(&'a Narrator);

impl Drop for Quiet<'_> {
    fn drop(&mut self) {
        self.0.kept_back.lock().take().into_iter().flatten().for_each(|line| terminal::note(&line));
    }
}

#[async_trait::async_trait]
impl Overseer for Narrator {
    async fn ask(&self, question: &Question) -> Reply {
        let (event, action) = (&*question.event, question.action.as_deref());
        let mut keyboard = match &self.keyboard {
            Some(keyboard) => Some(keyboard.lock().await),
            None => None,
        };
        self.report(Decision::Ask, event, action, &question.distinct_asks());
        let Some(keyboard) = &mut keyboard else { return Reply::Unattended };

        *self.kept_back.lock() = Some(Vec::new());
        let _quiet = Quiet(self);
        let mut screen = Vec::new();
        if self.json || !io::stderr().is_terminal() {
            screen.push(decision_lines(
                Decision::Ask,
                &headline(event, action),
                &question.distinct_asks(),
            ));
        }
        screen.extend(
            in_full(event, action).iter().map(|line| format!("     ┃ {}", escape_line(line))),
        );
        screen.push("       Allow? [y/N] ".into());
        match keyboard.confirm(&screen.join("\n")).await {
            Ok(true) => Reply::Approved,
            Ok(false) => Reply::Declined,
            Err(_) => Reply::Unattended,
        }
    }

    fn observe(&self, ruling: &Ruling) {
        let decision = if ruling.denial.is_some() { Decision::Deny } else { Decision::Allow };
        self.report(decision, &ruling.event, ruling.action.as_deref(), ruling.denial.as_slice());
    }
}
