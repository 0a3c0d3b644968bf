//! Rounds until a goal is met. It is checked after each, whatever the worker says of it.

use checkrein_config::Loop;

use super::attempt::{Attempt, attempt, evidence, last_line};
use super::prompts;
use super::prompts::Requirements;
use super::turns::{Role, TurnRunner};
use crate::outcome::EarlyEnd;

/// The run stops once the worker has said that it is blocked in this many rounds in a row. A single
/// such claim is often only a first obstacle.
const BLOCKED_ROUNDS: u32 = 3;

pub async fn work(
    turns: &mut TurnRunner<'_>,
    run_loop: &Loop,
    task: &str,
) -> Result<String, EarlyEnd> {
    let requirements = Requirements { run_loop, task, story: None, tests_must_pass: true };
    let mut worker = turns.start_agent(Role::Worker).await?;
    let (mut prompt, mut blocked) = (prompts::goal(task, run_loop), 0);
    loop {
        let round = turns.begin_round(run_loop, "the goal is not met")?;
        turns.note(&format!("round {round} of {}", run_loop.max_rounds));
        match attempt(turns, &mut worker, &prompt, &requirements).await? {
            Attempt::Passed => return Ok(format!("The goal is met: {}.", evidence(run_loop))),
            Attempt::Failed(next) | Attempt::SentBack(next) => prompt = next,
        }
        let says_blocked = last_line(turns.answer()).starts_with("BLOCKED");
        blocked = if says_blocked { blocked + 1 } else { 0 };
        if blocked == BLOCKED_ROUNDS {
            let reason = format!(
                "The goal is not met: the agent was blocked for {blocked} rounds in a row."
            );
            return Err(EarlyEnd::stopped(reason));
        }
    }
}
