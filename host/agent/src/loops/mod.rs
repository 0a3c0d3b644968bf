//! The rounds of a run. Only what the host itself has seen ends one as completed.

mod attempt;
mod goal;
mod mission;
mod planning;
mod prompts;
mod turns;

use checkrein_config::{Driver, Loop};

use self::turns::Role;
pub use self::turns::{Crew, Onlooker, Tally, answer_of};
use crate::outcome::Halt;
use crate::{Mission, MissionFile};

/// Works on the task until it is done. Gives why that is believed, if anything checked it.
pub async fn work(
    crew: &mut Crew<'_>,
    rules: &Loop,
    task: String,
    mission: Option<(Mission, MissionFile)>,
) -> Result<Option<String>, Halt> {
    match mission {
        Some((mission, journal)) => {
            mission::work(crew, rules, &task, mission, &journal).await.map(Some)
        }
        None if rules.driver == Driver::Gates => take_turns(crew, rules, task).await.map(|()| None),
        None => goal::work(crew, rules, &task).await.map(Some),
    }
}

async fn take_turns(crew: &mut Crew<'_>, rules: &Loop, mut prompt: String) -> Result<(), Halt> {
    let mut worker = crew.hire(Role::Worker).await?;
    loop {
        crew.begin_round(rules, "policies still ask for more")?;
        let answer = crew.turn(&mut worker, &prompt).await?;
        match crew.end_turn(answer, None).await? {
            Some(next) => prompt = next,
            None => return Ok(()),
        }
    }
}
