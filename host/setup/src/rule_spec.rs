//! What a configuration says of the rules.

use std::collections::BTreeMap;

use checkrein_agent::Agent;
use checkrein_config::{AgentSettings, Labels, Mistakes, PolicyEntries, TeamSettings};
use checkrein_engine::{AgentRules, Registry, Rules};
use checkrein_model::{Level, ToolMap};

/// The configuration's policies before they are attached, so that they can be attached again when
/// a handler changes.
#[derive(Clone)]
pub struct RuleSpec {
    /// The server level.
    pub policies: PolicyEntries,
    /// The teams, which only a server attaches.
    pub teams: BTreeMap<String, TeamSettings>,
    /// The labels that every session starts with.
    pub labels: Labels,
    /// What every agent starts from.
    pub agent: AgentSettings,
    /// For a session that names no agent, if that is not `agent` as it stands.
    pub unnamed: Option<AgentSettings>,
    /// Each name that a session may give.
    pub agents: BTreeMap<String, AgentSpec>,
}

/// What one name stands for.
#[derive(Clone)]
pub struct AgentSpec {
    /// Its settings, with every layer applied.
    pub settings: AgentSettings,
    /// Whether it is an entry of `agents`.
    pub configured: bool,
    /// Its agent's tools.
    pub tools: ToolMap,
    /// The request headers by which it is known, each with how its value begins.
    pub recognised_by: Vec<(String, String)>,
    /// The agent that it runs.
    pub adapter: Agent,
}

impl RuleSpec {
    /// Attaches every policy.
    pub async fn rules(&self, registry: Registry) -> Result<Rules, Mistakes> {
        let mut mistakes = Mistakes::default();
        let server = registry.attach_all(Level::Server, &self.policies, &mut mistakes).await;
        let usual = registry.attach_all(Level::Agent, &self.agent.policies, &mut mistakes).await;
        let usual_gates = registry.attach_gates(&self.agent, &mut mistakes).await;
        let mut rules_of = async |settings: &AgentSettings, is_own: bool, tools: ToolMap| {
            // A level that parent and child share is run once, so agents share it where they can.
            let (policies, gates) = match is_own {
                true => (
                    registry.attach_all(Level::Agent, &settings.policies, &mut mistakes).await,
                    registry.attach_gates(settings, &mut mistakes).await,
                ),
                false => (usual.clone(), usual_gates.clone()),
            };
            AgentRules { gates, ..AgentRules::new(settings, policies, tools) }
        };
        let mut agents = BTreeMap::new();
        for (name, AgentSpec { settings, configured, tools, recognised_by, adapter }) in
            &self.agents
        {
            let rules = rules_of(settings, *configured, tools.clone()).await;
            agents.insert(
                name.clone(),
                AgentRules {
                    recognised_by: recognised_by.clone(),
                    session_header: adapter.session_header().map(String::from),
                    takes_login: adapter.login().is_some(),
                    ..rules
                }
                .into(),
            );
        }
        let unnamed = self.unnamed.as_ref().unwrap_or(&self.agent);
        let default_agent =
            rules_of(unnamed, self.unnamed.is_some(), ToolMap::default()).await.into();
        mistakes.check()?;
        Ok(Rules {
            registry,
            server,
            teams: Default::default(),
            labels: self.labels.clone(),
            default_agent,
            agents,
        })
    }
}
