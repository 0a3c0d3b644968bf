//! All that an admin has set, ready to run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::{AgentSettings, Labels};
use checkrein_model::{Action, Event, Phase, ToolMap};

use crate::{Policies, Registry, Teams};

/// The handlers, and the levels that do not belong to one session.
#[derive(Clone)]
pub struct Rules {
    /// The handlers that sessions may attach.
    pub registry: Registry,
    /// The server level.
    pub server: Policies,
    /// The teams, with their levels.
    pub teams: Arc<Teams>,
    /// The labels that every session starts with.
    pub labels: Labels,
    /// For a session whose agent is not in `agents`.
    pub default_agent: Arc<AgentRules>,
    /// By the agent's name.
    pub agents: BTreeMap<String, Arc<AgentRules>>,
}

/// What holds for the sessions of one agent.
#[derive(Clone, Default)]
pub struct AgentRules {
    /// The agent level.
    pub policies: Policies,
    /// The gates of its usual loop, for sessions that bring none of their own.
    pub gates: Policies,
    /// The request headers by which it is known, each with how its value begins.
    pub recognised_by: Vec<(String, String)>,
    /// The request header in which it names its session, if that is not a usual one.
    pub session_header: Option<String>,
    /// Whether it is a vendor's own CLI, with which a user's login to that vendor may be used.
    pub takes_login: bool,
    /// Its labels. The server's declarations win over them.
    pub labels: Labels,
    /// Its tools.
    pub tools: ToolMap,
    /// How long a question waits, unless its policy says otherwise.
    pub ask_timeout: Option<Duration>,
    /// Whether its model gets tools with which to propose session policies.
    pub policy_tools: bool,
    /// Whether a prompt that its hook reports counts as the user's.
    pub trust_hook_prompts: bool,
}

impl AgentRules {
    /// The rules for these settings, whose policies have been attached.
    pub fn new(settings: &AgentSettings, policies: Policies, mut tools: ToolMap) -> Self {
        tools.0.extend(settings.tools.clone());
        let ask_timeout = settings.ask_timeout.map(Duration::from_secs);
        let (labels, policy_tools) = (settings.labels.clone(), settings.policy_tools == Some(true));
        let trust_hook_prompts = settings.trust_hook_prompts == Some(true);
        Self {
            policies,
            labels,
            tools,
            ask_timeout,
            policy_tools,
            trust_hook_prompts,
            ..Self::default()
        }
    }

    /// An event's tool call, normalised. The calls in a call's code are judged apart, so they are no
    /// part of it until its result comes.
    pub fn action(&self, event: &Event, workspace: Option<&str>) -> Option<Action> {
        let call = event.tool_call()?;
        let code = (event.phase() == Phase::ToolCall).then(|| self.tools.code(call)).flatten();
        Some(code.map_or_else(|| self.tools.action(call, workspace), |code| code.rest()))
    }
}

impl Rules {
    /// The same agents and labels, with these policies alone.
    pub fn with_only(&self, registry: Registry, server: Policies) -> Self {
        let bare = |agent: &Arc<AgentRules>| {
            Arc::new(AgentRules {
                policies: Policies::default(),
                gates: Policies::default(),
                ..AgentRules::clone(agent)
            })
        };
        let agents = self.agents.iter().map(|(name, agent)| (name.clone(), bare(agent))).collect();
        Self {
            registry,
            server,
            teams: self.teams.without_policies().into(),
            labels: self.labels.clone(),
            default_agent: bare(&self.default_agent),
            agents,
        }
    }

    /// What holds for the sessions of an agent.
    pub fn agent(&self, name: Option<&str>) -> &Arc<AgentRules> {
        name.and_then(|name| self.agents.get(name)).unwrap_or(&self.default_agent)
    }
}
