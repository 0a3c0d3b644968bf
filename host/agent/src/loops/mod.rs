//! The rounds of a run. A run counts as completed by what the host has checked, and never by the agent's claim.

mod attempt;
mod goal;
mod mission;
mod planning;
mod prompts;
mod turns;

use checkrein_config::{Driver, Loop};

use self::turns::Role;
pub use self::turns::{RunObserver, RunTotals, TurnRunner, answer_of};
use crate::mission::{Mission, MissionFile};
use crate::outcome::EarlyEnd;

/// Works on the task until it is done. Gives why that is believed, if anything checked it.
pub async fn work(
    turns: &mut TurnRunner<'_>,
    run_loop: &Loop,
    task: String,
    mission: Option<(Mission, MissionFile)>,
) -> Result<Option<String>, EarlyEnd> {
    match mission {
        Some((mission, mission_file)) => {
            mission::work(turns, run_loop, &task, mission, &mission_file).await.map(Some)
        }
        None if run_loop.driver == Driver::Gates => {
            take_turns(turns, run_loop, task).await.map(|()| None)
        }
        None => goal::work(turns, run_loop, &task).await.map(Some),
    }
}

async fn take_turns(
    turns: &mut TurnRunner<'_>,
    run_loop: &Loop,
    mut prompt: String,
) -> Result<(), EarlyEnd> {
    let mut worker = turns.start_agent(Role::Worker).await?;
    loop {
        turns.begin_round(run_loop, "policies still ask for more")?;
        let answer = turns.turn(&mut worker, &prompt).await?;
        match turns.end_turn(answer, None).await? {
            Some(next) => prompt = next,
            None => return Ok(()),
        }
    }
}
