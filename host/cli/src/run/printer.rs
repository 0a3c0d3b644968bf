//! Shows a run as it happens, and takes its questions to the terminal.

use std::io;
use std::io::{IsTerminal, Write};

use checkrein_agent::remote::Reporter;
use checkrein_agent::{Report, RunOutcome};
use checkrein_engine::{Answer, Approver, Observer, Question};
use checkrein_model::{Action, Decision, Event, EventData, FinalDecision, Objection, Phase, Usage};
use checkrein_terminal::Terminal;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::screen::AgentScreen;
use crate::terminal;
use crate::terminal::{
    Keyboard, Offer, action_lines, decision_lines, escape_block, escape_line, headline, scope_line,
};

/// The approver of a run at a terminal. Its lines go to stderr, and JSON to stdout.
pub struct RunPrinter {
    json: bool,
    /// The terminal, if an agent has it. Questions are then drawn over the agent, and no line is printed.
    pub screen: Option<AgentScreen>,
    /// One question has the keyboard at a time.
    keyboard: Option<tokio::sync::Mutex<Keyboard>>,
    /// Every event's, and those of tool calls and connections alone.
    counts: Mutex<(Counts, Counts)>,
    /// Lines kept back while a question is on the screen, so that none can push it out of sight.
    deferred: Mutex<Option<Vec<String>>>,
}

/// Questions that were asked, and final decisions.
#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    allow: u64,
    ask: u64,
    deny: u64,
}

impl RunPrinter {
    pub fn new(json: bool, screen: Option<Terminal>) -> Self {
        let keyboard = Keyboard::open().map(tokio::sync::Mutex::new);
        Self {
            json,
            screen: screen.map(AgentScreen::new),
            keyboard,
            counts: Mutex::default(),
            deferred: Mutex::default(),
        }
    }

    /// Prints the answer, and the run's result. JSON also gets the members of `more`.
    pub fn print_result(&self, report: &Report, more: Value) -> io::Result<()> {
        let Report { session, outcome, reason, answer, usage, rounds, .. } = report;
        let (counts, actions) = *self.counts.lock();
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
                "covered_usd": usage.map(|usage| usage.covered.usd()),
                "decisions": counts,
                "actions": actions,
                "rounds": rounds,
                "tokens": usage.map(|usage| usage.tokens),
                "unpriced_tokens": usage.map(|usage| usage.unpriced_tokens),
            });
            more.as_object().into_iter().flatten().for_each(|(key, it)| summary[key] = it.clone());
            return writeln!(out, "{summary}");
        }
        if let Some(answer) = answer.as_ref().filter(|_| self.screen.is_none()) {
            terminal::note("");
            writeln!(
                out,
                "{}",
                if out.is_terminal() { escape_block(answer) } else { answer.clone() }
            )?;
        }
        let ending = match outcome {
            RunOutcome::Completed if self.screen.is_some() => "",
            RunOutcome::Completed => "\nCompleted.",
            RunOutcome::Failed => "\nFailed.",
            RunOutcome::Stopped => "\nStopped.",
            RunOutcome::TimedOut => "\nTimed out.",
        };
        let reason = reason.as_deref().map(escape_block).unwrap_or_default();
        let spent = usage.as_ref().map_or("cost       not known".into(), spent);
        // A prompt or a model call that is allowed is no news, but one that is refused is.
        let (allow, Counts { ask, deny, .. }) = (actions.allow, counts);
        terminal::note(format!("{ending} {reason}").trim_end());
        // An agent's own hint names a command that would start it outside the sandbox.
        let resume = self
            .screen
            .as_ref()
            .map_or("", |_| "\nresume     add --continue to the same `checkrein` command");
        terminal::note(&format!(
            "{spent}\ndecisions  {allow} allowed, {ask} asked, {deny} denied{resume}\nsession    {session}"
        ));
        Ok(())
    }

    fn count(&self, decision: Decision, phase: Phase) {
        let (all, actions) = &mut *self.counts.lock();
        for counts in
            [Some(all), matches!(phase, Phase::ToolCall | Phase::Network).then_some(actions)]
                .into_iter()
                .flatten()
        {
            *match decision {
                Decision::Allow => &mut counts.allow,
                Decision::Ask => &mut counts.ask,
                Decision::Deny => &mut counts.deny,
            } += 1;
        }
    }

    fn say(&self, line: String) {
        match &mut *self.deferred.lock() {
            Some(kept) => kept.push(line),
            None => terminal::note(&line),
        }
    }
}

fn spent(
    Usage { tokens, cost, unpriced_tokens, saved, doubtful, assumed, covered }: &Usage,
) -> String {
    let mut lines = format!("cost       {cost}");
    if covered.0 > 0 {
        let part = if covered == cost { String::new() } else { format!("{covered} of it ") };
        lines += &format!(" at list prices, {part}covered by your subscription");
    }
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
        if let Some(approvers) = question.answer_rule.in_words() {
            self.report_note(&format!("only a server can put this to {approvers}"));
            return Answer::Unattended;
        }
        self.ask_person(
            event,
            action,
            &asks,
            question.session_scope.as_deref(),
            question.allows_always,
        )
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
        allows_always: bool,
    ) -> Option<Answer> {
        if let Some(screen) = &self.screen {
            return screen.ask(event, action, asks, session_scope, allows_always).await;
        }
        let offer = Offer { for_session: session_scope.is_some(), always: allows_always };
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
        screen.push(offer.line());
        let typed = keyboard.ask(&screen.join("\n")).await.ok()?;
        Some(offer.reply(&typed.unwrap_or_default()))
    }

    fn report_note(&self, text: &str) {
        match &self.screen {
            Some(screen) => screen.terminal.notify(text.into()),
            None => self.say(format!("       {}", escape_line(text))),
        }
    }

    fn report(
        &self,
        decision: Decision,
        event: &Event,
        action: Option<&Action>,
        objections: &[Objection],
    ) {
        self.count(decision, event.phase());
        if let Some(screen) = &self.screen {
            return screen.report(decision, event, action, objections);
        }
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
