//! `checkrein missions`.

use std::path::PathBuf;

use checkrein_admin::print_json;
use checkrein_agent::{Mission, MissionStore, Progress};
use checkrein_config::CommandError;
use checkrein_model::prefix;
use checkrein_setup::{ConfigOptions, UnloadedConfig};
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::{note, print, print_table};

const TASK_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct MissionsArgs {
    /// The mission to show, by enough of its id
    id: Option<String>,

    /// The configuration, if it names the data key
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where missions are kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    /// Print each mission as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn missions(args: MissionsArgs) -> Result<Exit, CommandError> {
    let config = ConfigOptions::file(args.config);
    let mission_store =
        MissionStore::open(args.data_dir, &UnloadedConfig::checked(&config)?.config.store)?;
    let missions = match &args.id {
        Some(start) => vec![mission_store.find(start)?],
        None => mission_store.all(),
    };
    let state = |mission: &Mission| match () {
        () if mission.is_complete() => "complete",
        () if mission_store.is_running(&mission.id) => "running",
        () => "unfinished",
    };
    if args.json {
        for mission in &missions {
            let mut line = json!(mission);
            line["state"] = state(mission).into();
            print_json(&line)?;
        }
    } else if missions.is_empty() {
        note("There are no missions. `checkrein run --loop mission` starts one.");
    } else {
        let head = ["ID", "STARTED", "STATE", "STORIES", "ROUNDS", "WORKSPACE", "TASK"];
        let rows = missions.iter().map(|mission| row(mission, state(mission)));
        print_table([head.map(String::from)].into_iter().chain(rows))?;
        if args.id.is_some() {
            print("")?;
            print_table((1..).zip(&missions[0].stories).map(story))?;
        }
    }
    Ok(Exit::Completed)
}

fn row(mission: &Mission, state: &str) -> [String; 7] {
    let passed = mission.stories.iter().filter(|it| it.passed).count();
    [
        mission.id.clone(),
        format!("{:.0}", mission.started),
        state.into(),
        format!("{passed}/{}", mission.stories.len()),
        format!("{}/{}", mission.rounds, mission.max_rounds),
        mission.workspace.display().to_string(),
        prefix(mission.task.trim().lines().next().unwrap_or_default(), TASK_CHARS).into(),
    ]
}

fn story((number, Progress { story, passed, failures, .. }): (u32, &Progress)) -> [String; 4] {
    let state = if *passed { "passed" } else { "open" };
    [number.to_string(), state.into(), format!("{failures} failed"), story.title.clone()]
}
