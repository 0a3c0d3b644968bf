//! Checks an agent's loops, so that none fails only when it is chosen.

use checkrein_model::config::{AgentSettings, Gate, Loop, PolicyEntry};
use checkrein_model::schema::Problem;
use checkrein_model::{Level, Mistakes};

use crate::Registry;

impl Registry {
    /// Notes what is wrong with the loops of these settings, and with their gates.
    pub async fn check_loops(&self, settings: &AgentSettings, mistakes: &mut Mistakes) {
        settings.check_loops(mistakes);
        for (id, own) in &settings.loops {
            // One that is off is looked up too, or a misspelt name would leave its gate on.
            let mut all = own.clone();
            all.gates
                .values_mut()
                .filter(|it| matches!(it, Some(Gate::Switch(false))))
                .for_each(|it| *it = None);
            for gate in Loop::new(id, &all).gates {
                let is_off = matches!(own.gates.get(&gate.key), Some(Some(Gate::Switch(false))));
                let attached = match PolicyEntry::read(&gate.entry) {
                    Ok(entry) => self.attach(Level::Session, &gate.handler, &entry).await,
                    Err(problems) => Err(problems),
                };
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
