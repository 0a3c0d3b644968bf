//! The gates of an agent's loops.

use checkrein_config::schema::Problem;
use checkrein_config::{AgentSettings, Gate, Loop, LoopGate, Mistakes, PolicyEntry};
use checkrein_model::Level;

use crate::{Policies, Policy, Registry};

impl Registry {
    /// Attaches the gates of the loop that these settings choose, if they choose one.
    pub async fn attach_gates(
        &self,
        settings: &AgentSettings,
        mistakes: &mut Mistakes,
    ) -> Policies {
        let usual = settings.usual_loop.as_ref().and_then(|id| settings.find_loop(id).ok());
        let mut gates = Vec::new();
        for gate in usual.into_iter().flat_map(|usual| usual.gates) {
            match self.attach_gate(&gate, Level::Agent).await {
                Ok(policy) => gates.push(policy),
                Err(problems) => {
                    let place = settings.written.place_of(&["loop"]);
                    mistakes.extend(
                        place
                            .iter()
                            .flat_map(|place| problems.iter().map(|it| place.mistake(&it.message))),
                    );
                }
            }
        }
        gates.into_iter().collect()
    }

    async fn attach_gate(&self, gate: &LoopGate, level: Level) -> Result<Policy, Vec<Problem>> {
        self.attach(level, &gate.handler, &PolicyEntry::read(&gate.entry)?).await
    }

    /// Notes what is wrong with the loops of these settings, and with their gates.
    pub async fn check_loops(&self, settings: &AgentSettings, mistakes: &mut Mistakes) {
        settings.check_loops(mistakes);
        for (id, own) in &settings.loops {
            // A gate that is switched off is looked up too. Otherwise a misspelt name would go
            // unnoticed, and the gate that was meant would stay on.
            let mut all = own.clone();
            all.gates
                .values_mut()
                .filter(|it| matches!(it, Some(Gate::Switch(false))))
                .for_each(|it| *it = None);
            for gate in Loop::new(id, &all).gates {
                let is_off = matches!(own.gates.get(&gate.key), Some(Some(Gate::Switch(false))));
                let attached = self.attach_gate(&gate, Level::Session).await;
                for Problem { path, message } in attached
                    .err()
                    .into_iter()
                    .flatten()
                    .filter(|it| !is_off || it.path == ["handler"])
                {
                    let parameter = path.iter().skip(1).map(String::as_str);
                    let keys: Vec<_> =
                        ["loops", id, "gates", &gate.key].into_iter().chain(parameter).collect();
                    mistakes.extend(settings.written.place_of(&keys).map(|it| it.mistake(message)));
                }
            }
        }
    }
}
