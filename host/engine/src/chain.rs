//! The order in which one session's policies run.

use std::sync::Arc;

use serde_json::json;

use crate::{Policies, Policy};

/// One level, as one session or agent attached it. An ALLOW reaches no further than its tier.
#[derive(Clone)]
pub struct Tier {
    /// The session's id or the agent's name, and nothing for the server.
    pub attached_by: String,
    pub policies: Policies,
}

/// One policy's place in a chain.
pub struct Link {
    pub policy: Arc<Policy>,
    pub tier: usize,
    /// Names the policy's private state. It is the same after a restart, and after a change of
    /// parameters or of the handler's version.
    pub owner: String,
}

/// A session's own tiers after its ancestors', level by level.
#[derive(Clone, Default)]
pub struct Tiers {
    sessions: Vec<Tier>,
    agents: Vec<Tier>,
}

impl Tiers {
    /// The tiers of a child. An agent level that an ancestor already brings runs only once.
    pub fn extended(&self, session: Tier, agent: Tier) -> Self {
        let mut tiers = self.clone();
        tiers.sessions.push(session);
        if !tiers.agents.iter().any(|known| Arc::ptr_eq(&known.policies.0, &agent.policies.0)) {
            tiers.agents.push(agent);
        }
        tiers
    }

    pub fn links(&self, server: &Policies) -> Vec<Link> {
        let server = Tier { attached_by: String::new(), policies: server.clone() };
        let mut links = Vec::new();
        for (tier, Tier { attached_by, policies }) in
            self.sessions.iter().chain(&self.agents).chain([&server]).enumerate()
        {
            links.extend(policies.0.iter().map(|policy| {
                Link {
                    policy: Arc::clone(policy),
                    tier,
                    owner: json!([
                        policy.level,
                        attached_by,
                        policy.name,
                        policy.description().name
                    ])
                    .to_string(),
                }
            }));
        }
        links
    }
}
