//! What a loop works with: agents in their sandboxes, their turns, and the test command.

use std::time::Duration;

use checkrein_config::Loop;
use checkrein_model::{TurnEnd, TurnStart};
use checkrein_sandbox::Isolation;

use crate::context::Scene;
use crate::instance::Stage;
use crate::outcome::Halt;
use crate::sandbox::Terms;
use crate::script::shell_command;
use crate::{Governor, capture};

/// How much of the test command's output the agents are shown.
const TEST_OUTPUT_BYTES: usize = 8 << 10;

/// Whoever watches a run.
pub trait Onlooker {
    /// Hears what the sandbox allows and enforces, just before the agent first starts.
    fn confined(&self, terms: &Terms, isolation: &Isolation);
    /// Hears how a loop is getting on. The text may be a model's.
    fn note(&self, text: &str);
}

/// What has been done, however the run ends.
#[derive(Default)]
pub struct Tally {
    pub rounds: u32,
    /// The worker's last answer.
    pub answer: Option<String>,
}

/// Only a worker can change anything, or has memory or permits.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Worker,
    Planner,
    Verifier,
}

/// An agent with its own sandbox and conversation.
pub struct Member {
    stage: Stage,
    role: Role,
    conversation: u32,
}

/// One run of the test command.
pub struct TestRun {
    pub command: String,
    /// None if its time ran out.
    pub status: Option<i32>,
    pub output: String,
}

impl TestRun {
    pub fn passed(&self) -> bool {
        self.status == Some(0)
    }

    pub fn ending(&self) -> String {
        match self.status {
            Some(0) => "passed".into(),
            Some(status) => format!("failed with status {status}"),
            None => "ran out of time".into(),
        }
    }
}

pub struct Crew<'a> {
    pub tally: &'a mut Tally,
    scene: Scene<'a>,
    terms: &'a Terms,
    onlooker: &'a dyn Onlooker,
    hired: u32,
}

impl<'a> Crew<'a> {
    pub fn new(
        scene: Scene<'a>,
        terms: &'a Terms,
        onlooker: &'a dyn Onlooker,
        tally: &'a mut Tally,
    ) -> Self {
        Self { tally, scene, terms, onlooker, hired: 0 }
    }

    pub fn note(&self, text: &str) {
        self.onlooker.note(text);
    }

    pub fn answer(&self) -> &str {
        self.tally.answer.as_deref().unwrap_or_default()
    }

    pub async fn hire(&mut self, role: Role) -> Result<Member, Halt> {
        let terms = if role == Role::Worker { self.terms.clone() } else { self.terms.read_only() };
        let stage = Stage::build(self.scene, terms).await?;
        self.hired += 1;
        if self.hired == 1 {
            self.onlooker.confined(self.terms, stage.isolation());
        }
        Ok(Member { stage, role, conversation: self.hired })
    }

    /// Text with its masked values as placeholders. Do this before cutting it.
    pub async fn conceal(&self, text: &str) -> Result<String, Halt> {
        Ok(self.scene.governor.conceal(text).await?)
    }

    /// Counts a round and gives its number. Past the limit, the run is stopped with what is `undone`.
    pub fn begin_round(&mut self, rules: &Loop, undone: &str) -> Result<u32, Halt> {
        if self.tally.rounds >= rules.max_rounds {
            let limit = rules.max_rounds;
            return Err(Halt::stopped(format!(
                "The limit of {limit} rounds is reached, and {undone}."
            )));
        }
        self.tally.rounds += 1;
        Ok(self.tally.rounds)
    }

    /// Has an agent work on a prompt, and gives its answer.
    pub async fn turn(&self, member: &mut Member, prompt: &str) -> Result<String, Halt> {
        let Member { stage, role, conversation } = member;
        let role = match role {
            Role::Worker => "worker",
            Role::Planner => "planner",
            Role::Verifier => "verifier",
        };
        stage.renew(self.scene).await?;
        let hides_all = self.scene.staging.settings.sandbox.visible.is_empty();
        let globs = stage.isolation().hidden_globs().into_iter().filter(|_| hides_all);
        let hidden = stage.isolation().hidden.iter().cloned().chain(globs);
        let hidden = hidden.map(|it| it.to_string_lossy().into()).collect();
        let start = TurnStart {
            role: role.into(),
            conversation: *conversation,
            round: self.tally.rounds,
            hidden,
        };
        let admission =
            self.scene.ending.unless_cut(self.scene.governor.start_turn(start)).await??;
        admission.map_err(Halt::stopped)?;
        self.go_on()?;
        let turn = stage.turn(prompt, self.scene).await?;
        self.go_on()?;
        let answer = answer_of(turn, self.scene.governor).await?;
        stage.note_answer(&answer);
        Ok(answer)
    }

    /// Puts the end of a worker's turn to the policies, and gives the prompt if they want another.
    pub async fn end_turn(
        &mut self,
        answer: String,
        tests_passed: Option<bool>,
    ) -> Result<Option<String>, Halt> {
        let end = TurnEnd { answer, round: self.tally.rounds, tests_passed };
        let sequel = self.scene.ending.unless_cut(self.scene.governor.end_turn(end)).await??;
        let sequel = sequel.map_err(Halt::stopped)?;
        self.tally.answer = Some(sequel.answer).filter(|answer| !answer.is_empty());
        Ok(sequel.prompt)
    }

    /// Runs a command with the worker's rights, in a sandbox where the worker has left nothing.
    pub async fn test(&self, command: &str, limit: Duration) -> Result<TestRun, Halt> {
        let Scene { staging, governor, ending } = self.scene;
        let enclosure = staging.enclose(Terms { memory: None, ..self.terms.clone() }, None).await?;
        let running = capture::run(
            &*enclosure.sandbox,
            shell_command(&staging.settings.shell, command.into()),
            TEST_OUTPUT_BYTES,
            tokio::time::timeout(limit, ending.wait()),
        );
        let finished = enclosure.with_network(governor, running).await?;
        self.go_on()?;
        let output =
            [finished.stdout, finished.stderr].map(|it| it.in_whole_words().text()).concat();
        Ok(TestRun { command: command.into(), status: finished.status, output })
    }

    fn go_on(&self) -> Result<(), Halt> {
        if self.scene.ending.has_come() { Err(Halt::Cut) } else { Ok(()) }
    }
}

/// Exit codes say little: some agents exit 0 after a refusal. The gateway knows.
pub async fn answer_of(turn: Result<(), String>, governor: &dyn Governor) -> Result<String, Halt> {
    let standing = governor.standing().await?;
    let halt =
        standing.stop.map(Halt::stopped).or(standing.failure.or(turn.err()).map(Halt::failed));
    halt.map_or(Ok(standing.answer.unwrap_or_default()), Err)
}
