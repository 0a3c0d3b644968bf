//! Shows a run as it happens, and takes its questions to the terminal.

use std::io;
use std::io::{IsTerminal, Write};

use checkrein_agent::remote::Reporter;
use checkrein_agent::{Report, RunOutcome};
use checkrein_engine::{Answer, Approver, Observer, Question};
use checkrein_model::{Action, Decision, Event, EventData, FinalDecision, Objection, Phase, Usage};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::terminal;
use crate::terminal::{
    Keyboard, action_lines, choices, decision_lines, escape_block, escape_line, headline,
    scope_line,
};

/// The approver of a run at a terminal. Its lines go to stderr, and JSON to stdout.
pub struct RunPrinter {
    json: bool,
    /// One question has the keyboard at a time.
    keyboard: Option<tokio::sync::Mutex<Keyboard>>,
    counts: Mutex<Counts>,
    /// Lines kept back while a question is on the screen, so that none can push it out of sight.
    deferred: Mutex<Option<Vec<String>>>,
}

/// Every question asked, and the final decision on every event.
#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    allow: u64,
    ask: u64,
    deny: u64,
}

impl RunPrinter {
    pub fn new(json: bool) -> Self {
        let keyboard = Keyboard::open().map(tokio::sync::Mutex::new);
        Self { json, keyboard, counts: Mutex::default(), deferred: Mutex::default() }
    }

    /// Prints the answer, and the run's result. JSON also gets the members of `more`.
    pub fn print_result(&self, report: &Report, more: Value) -> io::Result<()> {
        let Report { session, outcome, reason, answer, usage, rounds } = report;
        let counts = *self.counts.lock();
        let mut out = io::stdout().lock();
        if self.json {
            let mut summary = json!({
                "session": session,
                "outcome": outcome,
                "reason": reason,
                "answer": answer,
                "cost_usd": usage.map(|usage| usage.cost.usd()),
                "assumed_usd": usage.map(|usage| usage.assumed.usd()),
                "saved_usd": usage.map(|usage| usage.saved.usd()),
                "decisions": counts,
                "rounds": rounds,
                "tokens": usage.map(|usage| usage.tokens),
                "unpriced_tokens": usage.map(|usage| usage.unpriced_tokens),
            });
            more.as_object().into_iter().flatten().for_each(|(key, it)| summary[key] = it.clone());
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
            RunOutcome::Completed => "Completed",
            RunOutcome::Failed => "Failed",
            RunOutcome::Stopped => "Stopped",
            RunOutcome::TimedOut => "Timed out",
        };
        let reason = reason.as_deref().map(escape_block).unwrap_or_default();
        let spent = usage.as_ref().map_or("cost       not known".into(), spent);
        let Counts { allow, ask, deny } = counts;
        terminal::note(format!("\n{outcome}. {reason}").trim_end());
        terminal::note(&format!(
            "{spent}\ndecisions  {allow} allowed, {ask} asked, {deny} denied\nsession    {session}"
        ));
        Ok(())
    }

    fn say(&self, line: String) {
        match &mut *self.deferred.lock() {
            Some(kept) => kept.push(line),
            None => terminal::note(&line),
        }
    }
}

fn spent(Usage { tokens, cost, unpriced_tokens, saved, doubtful, assumed }: &Usage) -> String {
    let mut lines = format!("cost       {cost}");
    if assumed.0 > 0 {
        lines += &format!(" ({assumed} at assumed prices)");
    }
    if saved.0 > 0 {
        lines += &format!(" ({saved} saved by routing)");
    }
    if doubtful.0 > 0 {
        lines += &format!(", perhaps {doubtful} more for replies that broke off");
    }
    if *unpriced_tokens > 0 {
        lines += &format!(", and {unpriced_tokens} tokens with no known price");
    }
    lines + &format!("\ntokens     {} in, {} out", tokens.all_input(), tokens.output)
}

/// Keeps other lines off the screen until it is dropped.
struct DeferOutput<'a>(&'a RunPrinter);

impl Drop for DeferOutput<'_> {
    fn drop(&mut self) {
        self.0.deferred.lock().take().into_iter().flatten().for_each(|line| terminal::note(&line));
    }
}

#[async_trait::async_trait]
impl Approver for RunPrinter {
    async fn ask(&self, question: &Question) -> Answer {
        let (event, action) = (&*question.event, question.action.as_deref());
        let asks = question.distinct_asks();
        self.report(Decision::Ask, event, action, &asks);
        self.ask_person(event, action, &asks, question.session_scope.as_deref())
            .await
            .unwrap_or(Answer::Unattended)
    }
}

#[async_trait::async_trait]
impl Reporter for RunPrinter {
    async fn ask_person(
        &self,
        event: &Event,
        action: Option<&Action>,
        asks: &[Objection],
        session_scope: Option<&str>,
    ) -> Option<Answer> {
        let keyboard = self.keyboard.as_ref()?;
        let has_waited = keyboard.try_lock().is_err();
        let mut keyboard = keyboard.lock().await;
        *self.deferred.lock() = Some(Vec::new());
        let _deferring = DeferOutput(self);
        let mut screen = Vec::new();
        // The question is repeated here, since in these cases its report is not the last thing on the screen.
        if has_waited || self.json || !io::stderr().is_terminal() {
            screen.push(decision_lines(Decision::Ask, &headline(event, action), asks));
        }
        screen.extend(action_lines(event, action));
        screen.extend(session_scope.map(scope_line));
        screen.push(choices(session_scope).into());
        let typed = keyboard.ask(&screen.join("\n")).await.ok()?;
        Some(terminal::reply(&typed.unwrap_or_default(), session_scope.is_some()))
    }

    fn report_note(&self, text: &str) {
        self.say(format!("       {}", escape_line(text)));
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

impl Observer for RunPrinter {
    fn wants_decisions(&self) -> bool {
        true
    }

    fn decided(&self, decided: &FinalDecision) {
        let decision = if decided.denial.is_some() { Decision::Deny } else { Decision::Allow };
        self.report(decision, &decided.event, decided.action.as_deref(), decided.denial.as_slice());
    }
}
