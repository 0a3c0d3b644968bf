//! Takes a run's checkpoints, and decides whose each change is.
//!
//! A change is the agent's if a call was under way, or a process that a call had left behind was running. Any other is
//! the user's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use checkrein_config::CheckpointSettings;
use checkrein_gateway::ReleasedCall;
use checkrein_model::{Event, EventData, headline};
use checkrein_sandbox::{GitSync, Jobs, Sandbox};
use checkrein_workspace::{Author, Checkpoints, Coverage, Depth, Git, RunLock, Step, Version};
use tokio::task::block_in_place;

use super::ChangedFiles;
use crate::RunError;

/// The list goes into each turn's start.
const MAX_LEFT_OUT: usize = 2000;
/// Between calls, the user's changes are saved at no more than this rate and this share of the time. A program of theirs
/// may rewrite a large file all day.
const IDLE_BYTES_PER_SECOND: u64 = 50_000;
const IDLE_TIME_DIVISOR: u32 = 20;
const JOB: &str = "a job in the background";
const UNREPORTED: &str = "an earlier call, through a hard link or mapped memory";

pub struct Tracker {
    pub(super) workspace: PathBuf,
    pub(super) checkpoints: Checkpoints,
    pub(super) git: Option<Git>,
    /// A call can end before its changes have reached the user's git.
    pub(super) git_sync: Option<GitSync>,
    lock: RunLock,
    /// Only an agent that is a program can have any.
    jobs: Option<Jobs>,
    /// The calls whose results have not come.
    under_way: Vec<ReleasedCall>,
    /// What the host is running in the sandbox itself.
    command: Option<String>,
    /// Whether a job has run since the last checkpoint.
    has_job_run: bool,
    /// Whether the agent has run a program since every file was last looked at.
    has_run_programs: bool,
    /// When a tick may next save the user's changes.
    next_idle_save: Instant,
    /// Whether the model has replied since the last request.
    has_replied: bool,
    /// The steps that wait to be judged, and the calls that may have made them, those that have ended first.
    pub(super) unjudged: (Vec<Step>, Vec<ReleasedCall>),
    /// The versions of files that were the user's, or were allowed.
    pub(super) accepted: HashSet<Version>,
}

impl Tracker {
    pub fn start(
        folder: &Path,
        workspace: PathBuf,
        session: &str,
        settings: &CheckpointSettings,
        coverage: Coverage,
    ) -> Result<Self, RunError> {
        std::thread::scope(|scope| {
            let git = scope.spawn(|| Git::of(&workspace));
            let mut checkpoints = Checkpoints::open(folder, &workspace)?;
            checkpoints
                .prune(Duration::from_secs(settings.keep_days * 86_400), coverage.max_bytes)?;
            let lock = checkpoints.begin_run(session, coverage)?;
            let (under_way, unjudged, accepted) = Default::default();
            Ok(Self {
                workspace: workspace.clone(),
                checkpoints,
                git: git.join().ok().flatten(),
                lock,
                git_sync: None,
                jobs: None,
                under_way,
                command: None,
                has_job_run: false,
                has_run_programs: false,
                has_replied: false,
                next_idle_save: Instant::now(),
                unjudged,
                accepted,
            })
        })
    }

    pub fn left_out(&mut self) -> Vec<PathBuf> {
        self.checkpoints.left_out(MAX_LEFT_OUT).iter().map(|it| self.workspace.join(it)).collect()
    }

    pub fn watch_jobs(&mut self, sandbox: &dyn Sandbox) {
        (self.jobs, self.git_sync) = (Some(Jobs::new(sandbox.home())), Some(sandbox.git_sync()));
    }

    /// Whether any process of the agent's may have run since the last checkpoint.
    pub(super) fn may_be_at_work(&self) -> bool {
        self.is_in_call() || self.has_job_run || self.jobs.as_ref().is_some_and(Jobs::have_run)
    }

    pub fn begin_calls(&mut self, session: &str, calls: Vec<ReleasedCall>) -> Result<(), RunError> {
        if !self.is_in_call() {
            self.checkpoint(session, &[])?;
        }
        self.has_run_programs |= calls.iter().any(|it| it.runs_programs);
        self.under_way.extend(calls);
        self.note_state(session)
    }

    pub fn begin_command(&mut self, session: &str, label: &str) -> Result<(), RunError> {
        self.checkpoint(session, &[])?;
        (self.command, self.has_run_programs) = (Some(label.into()), true);
        self.note_state(session)
    }

    /// Takes a checkpoint, unless calls are under way and none has ended. Their work may be half done.
    pub fn end_calls(
        &mut self,
        session: &str,
        has_ended: impl Fn(&ReleasedCall) -> bool,
    ) -> Result<(), RunError> {
        self.has_replied = false;
        let (ended, others): (Vec<_>, Vec<_>) = self.under_way.iter().cloned().partition(has_ended);
        if !ended.is_empty() || others.is_empty() {
            self.checkpoint(session, &[ended, others.clone()].concat())?;
            self.under_way = others;
        }
        self.note_state(session)
    }

    pub fn note_reply(&mut self) {
        self.has_replied = true;
    }

    pub fn end_turn(&mut self, session: &str) -> Result<(), RunError> {
        let calls = self.under_way.clone();
        self.checkpoint(session, &calls)?;
        self.look_at_everything(session)?;
        (self.under_way, self.command, self.jobs) = Default::default();
        self.note_state(session)
    }

    /// Call it twice a second. It says whether the model has answered and the agent is at rest, which for an agent that a
    /// person uses is the end of a turn.
    pub fn tick(&mut self, session: &str) -> Result<bool, RunError> {
        if self.is_in_call() {
            return self.note_state(session).map(|()| false);
        }
        let has_answered = std::mem::take(&mut self.has_replied);
        // A job that keeps writing makes one step, and not one for each tick.
        let is_job_busy = self.jobs.as_mut().is_some_and(|it| it.have_run() && it.look(false));
        self.has_job_run |= is_job_busy;
        if has_answered || !is_job_busy && self.has_job_run {
            self.checkpoint(session, &[])?;
        } else if !is_job_busy {
            self.save_users_changes(session)?;
        }
        if has_answered {
            self.look_at_everything(session)?;
        }
        self.note_state(session).map(|()| has_answered)
    }

    pub fn finish(mut self, session: &str) -> Result<ChangedFiles, RunError> {
        self.end_turn(session)?;
        let moved = self.git.as_ref().map(Git::moved_branches).unwrap_or_default();
        self.checkpoints.add_moved_branches(session, &moved)?;
        self.lock.remove();
        Ok(ChangedFiles::of(&self.checkpoints, session, &Default::default(), false)?)
    }

    /// What the user has changed must be saved before a job wakes, or it would count as the job's.
    fn save_users_changes(&mut self, session: &str) -> Result<(), RunError> {
        let (started, has_jobs) = (Instant::now(), self.jobs.as_ref().is_some_and(Jobs::exist));
        if has_jobs && started >= self.next_idle_save && self.checkpoints.may_have_changed() {
            let before = self.checkpoints.bytes()?;
            self.checkpoint(session, &[])?;
            let for_bytes = Duration::from_secs(
                self.checkpoints.bytes()?.saturating_sub(before) / IDLE_BYTES_PER_SECOND,
            );
            self.next_idle_save = started + for_bytes.max(started.elapsed() * IDLE_TIME_DIVISOR);
        }
        Ok(())
    }

    fn is_in_call(&self) -> bool {
        !self.under_way.is_empty() || self.command.is_some()
    }

    /// Tells the run that comes after a kill whether what it finds can be the agent's.
    fn note_state(&self, session: &str) -> Result<(), RunError> {
        let noted = if self.may_be_at_work() {
            self.lock.set_at_work(session)
        } else {
            self.lock.set_idle()
        };
        Ok(noted.map_err(checkrein_workspace::Error::Io)?)
    }

    /// `calls` are all that were under way.
    fn checkpoint(&mut self, session: &str, calls: &[ReleasedCall]) -> Result<(), RunError> {
        let label = self.command.clone().or_else(|| label_of(calls));
        let after_programs = calls.iter().any(|it| it.runs_programs);
        let Self { checkpoints, jobs, has_job_run, .. } = self;
        // Jobs are looked at before the files are read, so that later work counts for the next checkpoint. They are
        // looked at again afterwards, since one may have woken in between.
        *has_job_run |= jobs.as_mut().is_some_and(|it| it.look(after_programs));
        let author = || match label.as_deref() {
            Some(label) => Author::Agent { session, label },
            None if *has_job_run || jobs.as_ref().is_some_and(Jobs::have_run) => {
                Author::Agent { session, label: JOB }
            }
            None => Author::User,
        };
        let step = block_in_place(|| checkpoints.take(author, Depth::Reported))?;
        *has_job_run = false;
        self.unjudged.1.extend(calls.iter().filter(|_| step.is_some()).cloned());
        self.unjudged.0.extend(step);
        Ok(())
    }

    /// Call it straight after a checkpoint. An editor's changes are reported, so what is left is the agent's.
    fn look_at_everything(&mut self, session: &str) -> Result<(), RunError> {
        if self.has_run_programs {
            let author = || Author::Agent { session, label: UNREPORTED };
            self.unjudged
                .0
                .extend(block_in_place(|| self.checkpoints.take(author, Depth::Everything))?);
            self.has_run_programs = false;
        }
        Ok(())
    }
}

fn label_of(calls: &[ReleasedCall]) -> Option<String> {
    let first = headline(&Event::from_agent(EventData::ToolCall(calls.first()?.call())), None);
    Some(if calls.len() == 1 { first } else { format!("{first}, and {} more", calls.len() - 1) })
}
