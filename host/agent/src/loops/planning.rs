//! Has an agent split a mission's task into stories.

use checkrein_config::schema::Schema;
use checkrein_config::{Loop, Stories, Story};
use serde_json::Value;

use super::prompts;
use super::turns::{Role, TurnRunner};
use crate::outcome::EarlyEnd;

const PLANNING_TRIES: usize = 3;
/// How many of an answer's opening braces are tried as the start of its plan.
const MAX_STARTS: usize = 500;

pub async fn plan(
    turns: &mut TurnRunner<'_>,
    run_loop: &Loop,
    task: &str,
) -> Result<Vec<Story>, EarlyEnd> {
    let mut planner = turns.start_agent(Role::Planner).await?;
    turns.note("planning");
    // Half the rounds are left for retries.
    let mut prompt = prompts::planner(task, run_loop.max_rounds.div_ceil(2));
    for _ in 0..PLANNING_TRIES {
        match stories_in(&turns.turn(&mut planner, &prompt).await?, run_loop.max_rounds) {
            Ok(stories) => return Ok(stories),
            Err(flaw) => {
                prompt = format!("That plan cannot be used: {flaw} Answer again, with the JSON.")
            }
        }
    }
    Err(EarlyEnd::failed(format!(
        "The agent gave no usable plan in {PLANNING_TRIES} tries. Give the stories with --stories."
    )))
}

fn stories_in(answer: &str, most: u32) -> Result<Vec<Story>, String> {
    let starts = answer.match_indices('{').take(MAX_STARTS).map(|(at, _)| &answer[at..]);
    let values = starts.filter_map(|text| {
        serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok()
    });
    // The last plan counts, since an answer may first repeat the form that it was shown.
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
