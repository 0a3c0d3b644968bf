//! The rounds of a run. Only what the host itself has seen ends one as completed.

mod attempt;
mod goal;
mod mission;
mod planning;
mod prompts;
mod turns;

use checkrein_config::{Driver, Loop};

use self::turns::Role;
pub use self::turns::{RunObserver, RunTotals, TurnRunner, answer_of};
use crate::outcome::EarlyEnd;
use crate::{Mission, MissionFile};

/// Works on the task until it is done. Gives why that is believed, if anything checked it.
pub async fn work(
    turns: &mut TurnRunner<'_>,
    rules: &Loop,
    task: String,
    mission: Option<(Mission, MissionFile)>,
) -> Result<Option<String>, EarlyEnd> {
    match mission {
        Some((mission, journal)) => {
            mission::work(turns, rules, &task, mission, &journal).await.map(Some)
        }
        None if rules.driver == Driver::Gates => {
            take_turns(turns, rules, task).await.map(|()| None)
        }
        None => goal::work(turns, rules, &task).await.map(Some),
    }
}

async fn take_turns(
    turns: &mut TurnRunner<'_>,
    rules: &Loop,
    mut prompt: String,
) -> Result<(), EarlyEnd> {
    let mut worker = turns.start_agent(Role::Worker).await?;
    loop {
        turns.begin_round(rules, "policies still ask for more")?;
        let answer = turns.turn(&mut worker, &prompt).await?;
        match turns.end_turn(answer, None).await? {
            Some(next) => prompt = next,
            None => return Ok(()),
        }
    }
}
