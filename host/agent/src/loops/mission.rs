//! Works through a task story by story, and saves the record at each step.

use checkrein_config::Loop;

use super::attempt::{Attempt, attempt, evidence};
use super::planning::plan;
use super::prompts;
use super::prompts::Requirements;
use super::turns::{Role, TurnRunner};
use crate::RunError;
use crate::mission::{Mission, MissionFile};
use crate::outcome::EarlyEnd;

/// `task` is the mission's task, with any changes that the policies made to it.
pub async fn work(
    turns: &mut TurnRunner<'_>,
    run_loop: &Loop,
    task: &str,
    mut mission: Mission,
    mission_file: &MissionFile,
) -> Result<String, EarlyEnd> {
    let save = |mission: &Mission| mission_file.save(mission).map_err(RunError::SaveMission);
    (mission.test_command, mission.max_rounds) =
        (run_loop.test_command.clone(), run_loop.max_rounds);
    turns.totals.rounds = mission.rounds;
    mission.sessions = Some(turns.sessions());
    save(&mission)?;
    if mission.stories.is_empty() {
        mission.stories = plan(turns, run_loop, task).await?.into_iter().map(Into::into).collect();
        save(&mission)?;
    }
    let count = mission.stories.len();
    while let Some(at) = mission.stories.iter().position(|it| !it.passed) {
        let (story, place) =
            (mission.stories[at].story.clone(), format!("story {} of {count}", at + 1));
        let requirements =
            Requirements { run_loop, task, story: Some(&story), tests_must_pass: at + 1 == count };
        let mut worker = turns.start_agent(Role::Worker).await?;
        let mut prompt = prompts::story(task, &mission.stories, at, run_loop);
        while !mission.stories[at].passed {
            let failures = mission.stories[at].failures;
            if failures > run_loop.max_retries_per_story {
                return Err(EarlyEnd::stopped(format!(
                    "The mission is not done: {place} failed {failures} times, and `max_retries_per_story` is {}.",
                    run_loop.max_retries_per_story
                )));
            }
            // Counted before the work, so that a crash cannot give the mission an extra round.
            mission.rounds = turns.begin_round(run_loop, &format!("{place} is not done"))?;
            save(&mission)?;
            turns.note(&format!(
                "round {} of {}, {place}: {}",
                mission.rounds, run_loop.max_rounds, story.title
            ));
            let progress = &mut mission.stories[at];
            match attempt(turns, &mut worker, &prompt, &requirements).await? {
                Attempt::Passed => (progress.passed, progress.feedback) = (true, None),
                Attempt::SentBack(next) => prompt = next,
                Attempt::Failed(next) => {
                    (progress.failures, progress.feedback) = (failures + 1, Some(next.clone()));
                    prompt = next;
                }
            }
            save(&mission)?;
        }
    }
    Ok(format!("Every story is done: {}.", evidence(run_loop)))
}
