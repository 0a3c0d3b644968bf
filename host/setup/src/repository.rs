//! A project's own `.checkrein.yaml`. It is no more trusted than the project, so it may choose the
//! agent's program and nothing that would change what that program may do.

use std::path::{Path, PathBuf};

use checkrein_agent::Agent;
use checkrein_config::{AgentSettings, Config, Mistake, Mistakes, Place, Source, read_document};
use serde_json::Value;

const FILE: &str = ".checkrein.yaml";

/// The agent that a project asks for.
pub struct RepositoryChoice {
    pub agent: String,
    place: Place,
}

impl RepositoryChoice {
    /// Reads the file in `folder`, unless it is one of the files that the user has `given`.
    pub fn read(
        folder: &Path,
        given: &[&Path],
        adapters: &[PathBuf],
    ) -> Result<Option<Self>, Mistakes> {
        let file = folder.join(FILE);
        let Ok(facts) = file.symlink_metadata() else { return Ok(None) };
        let real = file.canonicalize().ok();
        if given.iter().any(|given| real.is_some() && given.canonicalize().ok() == real) {
            return Ok(None);
        }
        if !facts.is_file() {
            let message = "this is a link, or not a file. Replace it with a plain file.".into();
            return Err(Mistake { file, line: None, message }.into());
        }
        let (root, mut mistakes) = (read_document(&file)?.root(), Mistakes::default());
        only(&root, "", "agent", &mut mistakes);
        only(&root.under(&["agent"]), "agent.", "default", &mut mistakes);
        mistakes.check()?;
        let place = root.under(&["agent", "default"]);
        let agent = match place.value() {
            Value::Null => return Ok(None),
            Value::String(name) => name.clone(),
            other => other.to_string(),
        };
        Agent::check_name(&agent, adapters).map_err(|error| place.mistake(error.to_string()))?;
        Ok(Some(Self { agent, place }))
    }

    pub fn source(&self) -> Source {
        Source { layer: "repository".into(), place: Some(self.place.clone()) }
    }

    /// Entries of `agents` apply by the agent's name, so a change of agent must not gain or shed one.
    pub fn check(&self, config: &Config, usual: &str) -> Result<(), Mistakes> {
        let has_settings =
            |entry: &AgentSettings| entry.written.iter().any(|(key, ..)| key != "command");
        let mut names = [usual, &self.agent].into_iter().filter(|_| usual != self.agent);
        match names.find(|name| config.agents.get(*name).is_some_and(has_settings)) {
            None => Ok(()),
            Some(name) => Err(Mistakes::from(self.place.mistake(format!(
                "a repository cannot choose `{}`, since that would change whether `agents.{name}` \
                 applies. Choose the agent with --agent.",
                self.agent
            )))),
        }
    }
}

fn only(place: &Place, prefix: &str, allowed: &str, mistakes: &mut Mistakes) {
    let remedy = "A repository may set only `agent.default`.";
    match place.value() {
        Value::Null => {}
        Value::Object(members) => {
            mistakes.extend(members.keys().filter(|key| *key != allowed).map(|key| {
                let message = format!("`{prefix}{}` is refused. {remedy}", key.escape_debug());
                place.under(&[key]).mistake(message)
            }));
        }
        _ => mistakes.push(place.mistake(format!("this is not a map. {remedy}"))),
    }
}
