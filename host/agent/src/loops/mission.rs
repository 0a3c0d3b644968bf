//! A task in stories. The record is the host's, so no agent can mark its own work as done.

use std::io;
use std::path::PathBuf;

use checkrein_model::config::{Loop, Stories, Story};
use checkrein_model::schema::Schema;
use checkrein_model::{Timestamp, random_hex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attempt::{Attempt, Standard, attempt, evidence};
use super::prompts;
use crate::RunError;
use crate::run::{Crew, Halt, Role};

const PLANNING_TRIES: usize = 3;
/// How many of an answer's opening braces are tried as the start of its plan.
const MOST_STARTS: usize = 500;

/// All that is needed to resume a mission.
#[derive(Deserialize, Serialize)]
pub struct Mission {
    /// Its id.
    pub id: String,
    /// When it was begun.
    pub started: Timestamp,
    /// The user's prompt, as it was given.
    pub task: String,
    /// The folder that it works in.
    pub workspace: PathBuf,
    /// Its loop's key.
    pub loop_id: String,
    /// The test command that it was last run with.
    pub test_command: Option<String>,
    /// The limit that it was last run with.
    pub max_rounds: u32,
    /// The rounds that have been begun, in all its runs.
    pub rounds: u32,
    /// None until it is planned.
    pub stories: Vec<Progress>,
}

/// A story, and how far it has come.
#[derive(Deserialize, Serialize)]
pub struct Progress {
    /// The story.
    #[serde(flatten)]
    pub story: Story,
    /// Whether it has passed its checks.
    pub passed: bool,
    /// How many attempts have failed them.
    pub failures: u32,
    /// What the next attempt is told.
    pub feedback: Option<String>,
}

/// Where a mission is kept.
pub trait Journal: Send + Sync {
    /// Replaces the record as a whole, so that it survives a crash.
    fn save(&self, mission: &Mission) -> io::Result<()>;
}

impl Mission {
    /// A mission that has not begun. Without stories, it will be planned.
    pub fn new(task: &str, workspace: PathBuf, rules: &Loop, stories: Vec<Story>) -> Self {
        Self {
            id: random_hex::<6>(),
            started: Timestamp::now(),
            task: task.into(),
            workspace,
            loop_id: rules.id.clone(),
            test_command: rules.test_command.clone(),
            max_rounds: rules.max_rounds,
            rounds: 0,
            stories: stories.into_iter().map(Into::into).collect(),
        }
    }

    /// Whether every story has passed.
    pub fn is_complete(&self) -> bool {
        !self.stories.is_empty() && self.stories.iter().all(|it| it.passed)
    }
}

impl From<Story> for Progress {
    fn from(story: Story) -> Self {
        Self { story, passed: false, failures: 0, feedback: None }
    }
}

/// `task` is the mission's as the policies left it.
pub async fn work(
    crew: &mut Crew<'_>,
    rules: &Loop,
    task: &str,
    mut mission: Mission,
    journal: &dyn Journal,
) -> Result<String, Halt> {
    let save = |mission: &Mission| journal.save(mission).map_err(RunError::Journal);
    (mission.test_command, mission.max_rounds) = (rules.test_command.clone(), rules.max_rounds);
    crew.tally.rounds = mission.rounds;
    save(&mission)?;
    if mission.stories.is_empty() {
        mission.stories = plan(crew, rules, task).await?.into_iter().map(Into::into).collect();
        save(&mission)?;
    }
    let count = mission.stories.len();
    while let Some(at) = mission.stories.iter().position(|it| !it.passed) {
        let (story, place) =
            (mission.stories[at].story.clone(), format!("story {} of {count}", at + 1));
        let standard =
            Standard { rules, task, story: Some(&story), tests_must_pass: at + 1 == count };
        let mut worker = crew.hire(Role::Worker).await?;
        let mut prompt = prompts::story(task, &mission.stories, at, rules);
        while !mission.stories[at].passed {
            let failures = mission.stories[at].failures;
            if failures > rules.max_retries_per_story {
                return Err(Halt::stopped(format!(
                    "The mission is not done: {place} failed {failures} times, and `max_retries_per_story` is {}.",
                    rules.max_retries_per_story
                )));
            }
            // Counted before the work, so that no crash can win a round.
            mission.rounds = crew.begin_round(rules, &format!("{place} is not done"))?;
            save(&mission)?;
            crew.note(&format!(
                "round {} of {}, {place}: {}",
                mission.rounds, rules.max_rounds, story.title
            ));
            let progress = &mut mission.stories[at];
            match attempt(crew, &mut worker, &prompt, &standard).await? {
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
    Ok(format!("Every story is done: {}.", evidence(rules)))
}

async fn plan(crew: &mut Crew<'_>, rules: &Loop, task: &str) -> Result<Vec<Story>, Halt> {
    let mut planner = crew.hire(Role::Planner).await?;
    crew.note("planning");
    // Half the rounds are left for retries.
    let mut prompt = prompts::planner(task, rules.max_rounds.div_ceil(2));
    for _ in 0..PLANNING_TRIES {
        match stories_in(&crew.turn(&mut planner, &prompt).await?, rules.max_rounds) {
            Ok(stories) => return Ok(stories),
            Err(flaw) => {
                prompt = format!("That plan cannot be used: {flaw} Answer again, with the JSON.")
            }
        }
    }
    Err(Halt::failed(format!(
        "The agent gave no usable plan in {PLANNING_TRIES} tries. Give the stories with --stories."
    )))
}

fn stories_in(answer: &str, most: u32) -> Result<Vec<Story>, String> {
    let starts = answer.match_indices('{').take(MOST_STARTS).map(|(at, _)| &answer[at..]);
    let values = starts.filter_map(|text| {
        serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok()
    });
    // The last, since an answer may first repeat the form that it was shown.
    let plan = values.filter(|value| value.get("stories").is_some()).last();
    let plan = plan.ok_or("it holds no JSON object with `stories`.")?;
    let Stories { stories } = Schema::of::<Stories>().read(&plan).map_err(|problems| {
        let problems =
            problems.iter().take(5).map(|it| format!("{}: {}", it.path.join("."), it.message));
        problems.collect::<Vec<_>>().join(" ")
    })?;
    match stories.len() > most as usize {
        true => Err(format!("it has more stories than the {most} rounds that there are.")),
        false => Ok(stories),
    }
}
