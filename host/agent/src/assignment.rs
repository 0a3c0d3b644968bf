//! What a run is to do: its task, its folder and its loop.

use std::path::{Path, PathBuf};

use checkrein_config::{
    AgentSettings, CommandError, Driver, Loop, Mistakes, Stories, Story, read_document,
};

use crate::NATIVE_LLM;
use crate::mission::{Mission, MissionFile, MissionStore};

/// What the command line says about the loop. Each wins over the configuration.
#[derive(Default)]
pub struct LoopOptions {
    /// The loop.
    pub name: Option<String>,
    /// The command that must pass before a goal or a mission is done.
    pub test_command: Option<String>,
    /// How many turns the agent may take.
    pub max_rounds: Option<u32>,
    /// A file of a mission's stories.
    pub stories: Option<PathBuf>,
    /// The mission to go on with: the start of its id, or `last`.
    pub resume: Option<String>,
}

/// What a run is to do.
pub struct Assignment {
    /// The task.
    pub prompt: String,
    /// The folder to work in, with no links in its path.
    pub workspace: PathBuf,
    /// The loop.
    pub run_loop: Loop,
    /// The mission, if the loop is one.
    pub mission: Option<(Mission, MissionFile)>,
}

impl Assignment {
    /// That of an agent that a person uses: it has only a folder.
    pub fn interactive(dir: Option<&Path>) -> Result<Self, CommandError> {
        Ok(Self {
            prompt: String::new(),
            workspace: workspace(dir.unwrap_or(Path::new(".")))?,
            run_loop: Loop::none(),
            mission: None,
        })
    }

    /// Works out the assignment, and writes the loop's approval mode, if it has one, into `settings`.
    /// `read_prompt` is not called for a mission that is resumed, and `mission_store` is called only
    /// for a mission.
    pub fn new(
        read_prompt: impl FnOnce() -> Result<String, CommandError>,
        dir: Option<&Path>,
        flags: &LoopOptions,
        settings: &mut AgentSettings,
        mission_store: impl Fn() -> Result<MissionStore, CommandError>,
    ) -> Result<Self, CommandError> {
        let given = dir.or(settings.working_dir.as_deref());
        let workspace = workspace(given.unwrap_or(Path::new(".")))?;
        let mut mission =
            flags.resume.as_ref().map(|id| mission_store()?.resume(id, &workspace)).transpose()?;
        let (implied, prompt) = match &mission {
            Some((mission, _)) => (Some(mission.loop_id.clone()), mission.task.clone()),
            None => slash_command(read_prompt()?, settings)?,
        };
        let mut run_loop = flags.choose(implied, settings)?;
        if let Some((mission, _)) = &mission {
            run_loop.test_command = mission.test_command.clone().or(run_loop.test_command);
            run_loop.max_rounds = mission.max_rounds;
        }
        flags.apply(&mut run_loop)?;
        if run_loop.driver == Driver::Mission && mission.is_none() {
            let stories =
                flags.stories.as_deref().map(|file| stories(file, &run_loop)).transpose()?;
            let new =
                Mission::new(&prompt, workspace.clone(), &run_loop, stories.unwrap_or_default());
            mission =
                Some(mission_store()?.claim(&new.id).map(|mission_file| (new, mission_file))?);
        }
        if let Some((mode, source)) =
            settings.written.get(&format!("loops.{}.approval_mode", run_loop.id))
        {
            settings
                .set("approval_mode", mode.clone(), source.clone())
                .map_err(CommandError::Usage)?;
        }
        Ok(Self { prompt, workspace, run_loop, mission })
    }
}

impl LoopOptions {
    fn choose(
        &self,
        implied: Option<String>,
        settings: &AgentSettings,
    ) -> Result<Loop, CommandError> {
        let has_tools = settings.agent() != NATIVE_LLM;
        match (&self.name, &implied) {
            (Some(name), Some(implied)) if name != implied => Err(format!(
                "the task is for the loop `{implied}`, and --loop says `{name}`. Leave that out."
            )),
            (Some(_), _) | (_, Some(_)) if !has_tools => Err(format!(
                "{NATIVE_LLM} makes one call, so it has no loop. Choose another agent."
            )),
            (Some(id), _) | (_, Some(id)) => settings.find_loop(id),
            (None, None) => {
                let usual = settings.usual_loop.as_ref().filter(|_| has_tools);
                usual.map_or(Ok(Loop::none()), |id| settings.find_loop(id))
            }
        }
        .map_err(CommandError::Usage)
    }

    fn apply(&self, run_loop: &mut Loop) -> Result<(), CommandError> {
        run_loop.test_command = self.test_command.clone().or(run_loop.test_command.take());
        run_loop.max_rounds = self.max_rounds.unwrap_or(run_loop.max_rounds);
        let refusal = match run_loop.driver {
            Driver::Gates if self.test_command.is_some() => {
                "only a goal or a mission runs a test command. Give --loop goal."
            }
            Driver::Gates | Driver::Goal if self.stories.is_some() || self.resume.is_some() => {
                "only a mission has stories. Give --loop mission."
            }
            _ if !run_loop.verifier && run_loop.test_command.is_none() => {
                "this loop has no verifier, so nothing would check the work. Give --test-command."
            }
            _ => return Ok(()),
        };
        Err(CommandError::usage(refusal))
    }
}

/// The loop that a prompt's first word chooses, and the rest. Any other `/word` is part of the task.
fn slash_command(
    prompt: String,
    settings: &AgentSettings,
) -> Result<(Option<String>, String), CommandError> {
    let (word, task) =
        prompt.trim_start().split_once(char::is_whitespace).unwrap_or((prompt.trim(), ""));
    let chosen =
        settings.enabled_loops().find(|(_, command)| word.strip_prefix('/') == Some(command));
    match chosen {
        Some(_) if task.trim().is_empty() => {
            Err(CommandError::usage(format!("there is no task after {word}. Add one.")))
        }
        Some((id, _)) => Ok((Some(id.into()), task.trim_start().into())),
        None => Ok((None, prompt)),
    }
}

fn stories(file: &Path, run_loop: &Loop) -> Result<Vec<Story>, CommandError> {
    let mut mistakes = Mistakes::default();
    let Stories { stories } = read_document(file)?.read(&mut mistakes);
    mistakes.check()?;
    if !(1..=run_loop.max_rounds as usize).contains(&stories.len()) {
        return Err(CommandError::usage(format!(
            "{} has {} stories, and each needs one of the {} rounds. Change the file, or --max-rounds.",
            file.display(),
            stories.len(),
            run_loop.max_rounds
        )));
    }
    Ok(stories)
}

fn workspace(dir: &Path) -> Result<PathBuf, CommandError> {
    let folder = dir.canonicalize().ok().filter(|path| path.is_dir());
    folder.ok_or_else(|| {
        CommandError::usage(format!("{} is not a folder. Give one with --dir.", dir.display()))
    })
}
