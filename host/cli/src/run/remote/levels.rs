//! The policies of local files, as session policies at a server.

use checkrein_model::config::{AgentSettings, Config, Loop, PolicyEntries};
use checkrein_model::{Place, Secret};
use serde_json::{Value, json};

use crate::client::{Client, ClientError};
use crate::exit::Fault;
use crate::sessions::{PATH, Session};
use crate::setup::Draft;

/// One level's entries as a server takes them, each with its place in a file if it has one.
pub type Level = Vec<(Value, Option<Place>)>;

/// What a session cannot carry is a mistake, so that no rule is ever dropped in silence.
pub fn refuse_the_unsendable(draft: &mut Draft, settings: &AgentSettings) {
    let Draft { config, mistakes, document, agent_file, .. } = draft;
    let root = document.as_ref().map(|document| document.root());
    let mut refuse = |place: Option<&Place>, key: &str| {
        let message = format!(
            "`{key}` cannot be sent to a server. Have its admin add this there, and remove it here."
        );
        mistakes.extend(place.map(|place| place.under(&[key]).mistake(message)));
    };
    if !config.policy_modules.is_empty() {
        refuse(root.as_ref(), "policy_modules");
    }
    if !config.labels.is_empty() {
        refuse(root.as_ref(), "labels");
    }
    if !settings.labels.is_empty() {
        let layers = config.agent_layers().chain(&*agent_file);
        let labelled = layers.filter(|layer| !layer.labels.is_empty());
        labelled.for_each(|layer| refuse(layer.place.as_ref(), "labels"));
    }
}

/// The levels that have policies, in the order that they run. The loop's gates lead the agent's.
pub fn read(config: &Config, settings: &AgentSettings, rules: &Loop) -> Vec<Level> {
    let named = |mut entry: Value, name: &str, timeout: Option<u64>| {
        (entry["name"], entry["ask_timeout"]) =
            (json!(name), json!(timeout.or(settings.ask_timeout)));
        entry
    };
    let level = |entries: &PolicyEntries| -> Level {
        // Titles call a model, so they are the server's to give.
        let entries = entries.placed().filter(|(name, ..)| *name != "agent.auto_title");
        let sent = entries.map(|(name, entry, place)| {
            let flat = entry.flat().map_or_else(|_| place.value().clone(), |flat| json!(flat));
            (named(flat, name, entry.ask_timeout), Some(place.clone()))
        });
        sent.collect()
    };
    let gates = rules.gates.iter().map(|gate| {
        let place = settings.written.place_of(&["loops", &rules.id, "gates", &gate.key]);
        (
            named(gate.entry.clone(), &gate.handler, None),
            place.filter(|_| settings.loops.contains_key(&rules.id)),
        )
    });
    let levels = [gates.chain(level(&settings.policies)).collect(), level(&config.policies)];
    levels.into_iter().filter(|level| !level.is_empty()).collect()
}

/// The sessions that a run has opened, each the parent of the next.
#[derive(Clone)]
pub struct Sessions {
    pub client: Client,
    ids: Vec<String>,
}

impl Sessions {
    pub fn new(client: Client) -> Self {
        Self { client, ids: Vec::new() }
    }

    /// The one that holds the loop's gates.
    pub fn first(&self) -> Option<&str> {
        self.ids.first().map(String::as_str)
    }

    /// Gives the id and the token of the session to run in. Each level has a session of its own,
    /// so that an ALLOW in one cannot skip the policies of the other.
    pub async fn open(
        &mut self,
        agent: &str,
        workspace: &str,
        levels: &[Level],
    ) -> Result<(String, Secret), Fault> {
        let (last, earlier) = levels.split_last().unzip();
        for level in earlier.unwrap_or_default() {
            self.open_one(agent, workspace, level).await?;
        }
        let session = self.open_one(agent, workspace, last.unwrap_or(&Level::new())).await?;
        let token = session.token.ok_or_else(|| self.client.strange("it has no token"))?;
        Ok((session.id, Secret::new(token)))
    }

    async fn open_one(
        &mut self,
        agent: &str,
        workspace: &str,
        level: &Level,
    ) -> Result<Session, Fault> {
        let policies: Vec<&Value> = level.iter().map(|(entry, _)| entry).collect();
        let parent = self.ids.last();
        let new =
            json!({"agent": agent, "workspace": workspace, "parent": parent, "policies": policies});
        let session: Session =
            self.client.post(PATH, &new).await.map_err(|error| blame(error, level))?;
        self.ids.push(session.id.clone());
        Ok(session)
    }

    /// The run's own comes first, so that its listener hears of the end.
    pub async fn end(&self) -> Result<(), ClientError> {
        for id in self.ids.iter().rev() {
            self.client.delete::<Value>(&format!("{PATH}/{id}")).await?;
        }
        Ok(())
    }
}

/// A refusal of one policy becomes a mistake at that policy's line.
fn blame(error: ClientError, level: &Level) -> Fault {
    let place = || {
        let ClientError::Refused { field: Some(field), .. } = &error else { return None };
        let index: usize = field.strip_prefix("policies.")?.split('.').next()?.parse().ok()?;
        level.get(index)?.1.as_ref()
    };
    let Some(place) = place() else { return error.into() };
    let message = format!("the server cannot attach this as a session policy: {error}");
    Fault::Config(place.mistake(message).into())
}
