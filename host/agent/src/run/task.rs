//! The work of a run: its start is judged, its sandbox made, and the agent takes its turns.

use checkrein_config::Loop;
use checkrein_model::EventData;
use serde_json::Value;

use crate::agent::NATIVE_LLM;
use crate::builtin::Builtin;
use crate::cancellation::Ending;
use crate::context::Scene;
use crate::loops::{Crew, Onlooker, Tally, answer_of};
use crate::outcome::Halt;
use crate::sandbox::{Staging, Terms};
use crate::{Governor, Mission, MissionFile, loops};

pub struct Task {
    pub agent: String,
    pub prompt: String,
    pub terms: Terms,
    pub staging: Staging,
    /// How each setting reaches the agent. It is recorded with the start.
    pub manifest: Option<Value>,
    pub rules: Loop,
    pub mission: Option<(Mission, MissionFile)>,
}

impl Task {
    /// Gives why the work is believed to be done, if anything checked it.
    pub async fn work(
        self,
        governor: &dyn Governor,
        onlooker: &dyn Onlooker,
        ending: &Ending,
        tally: &mut Tally,
    ) -> Result<Option<String>, Halt> {
        let (terms, prompt) = ending.unless_cut(self.admit(governor)).await??;
        let Self { agent, staging, rules, mission, .. } = self;
        if agent == NATIVE_LLM {
            let turn =
                ending.unless_cut(Builtin::ask_once(governor, &staging.settings, &prompt)).await?;
            tally.answer = Some(answer_of(turn, governor).await?);
            return Ok(None);
        }
        let scene = Scene { staging: &staging, governor, ending };
        loops::work(&mut Crew::new(scene, &terms, onlooker, tally), &rules, prompt, mission).await
    }

    /// The terms and the prompt as the policies left them.
    async fn admit(&self, governor: &dyn Governor) -> Result<(Terms, String), Halt> {
        let mut event = self.terms.event(&self.agent);
        if let EventData::AgentStart(call) = &mut event.data {
            let test_command = self.rules.test_command.clone().map(Value::from);
            let more = [("manifest", self.manifest.clone()), ("test_command", test_command)];
            call.arguments = call.arguments.with(&more.map(|(key, it)| (key, it.map(Into::into))));
        }
        let versions = governor.start(event).await?.map_err(Halt::stopped)?;
        // Each version counts, so that a later policy cannot undo what an earlier one asked.
        let tighten = |terms: Terms, version| terms.tightened(version, &self.staging.workspace);
        let terms = versions.iter().map(AsRef::as_ref).try_fold(self.terms.clone(), tighten);
        let terms = terms.map_err(Halt::stopped)?;
        Ok((terms, governor.prompt(&self.prompt).await?.map_err(Halt::stopped)?))
    }
}
