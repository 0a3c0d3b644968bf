//! The order in which one session's policies run.

use std::sync::Arc;

use checkrein_config::{AnswerRule, Approvers, Labels};
use checkrein_model::{Account, Digest, Level};
use serde_json::json;

use crate::{AgentRules, Policies, Policy, Rules, Session};

/// The tier of a gate. No other policy is in it, so no ALLOW can skip the gate.
const GATE_TIER: usize = usize::MAX;

/// A session's policies at one moment.
#[derive(Clone, Default)]
pub struct Chain {
    /// The engine's generation when it was built.
    pub generation: u64,
    pub links: Vec<Link>,
    pub labels: Labels,
    pub agent: Arc<AgentRules>,
    /// The teams of the session's user.
    pub teams: Arc<[String]>,
    /// The one that is billed.
    pub team: Option<Arc<str>>,
    /// Whether a policy may call a model or a server.
    pub calls_out: bool,
    /// A digest of the policies that mask, with their parameters, if there are any.
    pub maskers: Option<Digest>,
}

/// One policy's place in a chain.
#[derive(Clone)]
pub struct Link {
    pub policy: Arc<Policy>,
    /// One level, as one session or agent attached it. An ALLOW reaches no further than its tier.
    pub tier: usize,
    /// Names the policy's private state. It is the same after a restart, and after a change of
    /// parameters or of the handler's version.
    pub owner: Arc<str>,
    /// The team whose policy it is.
    pub team: Option<Arc<str>>,
    /// Whether a team's own admin attached it, and the session is billed to another team.
    is_foreign: bool,
}

impl Chain {
    /// The sessions' own tiers from the root down, the gates, their agents' tiers, the user's teams' and then the
    /// server's. An agent level that an ancestor already brings runs only once.
    pub fn build(session: &Session, rules: &Rules) -> Self {
        let mut sessions: Vec<&Session> = session.self_and_ancestors().collect();
        let agent = |session: &Session| Arc::clone(rules.agent(session.record.agent.as_deref()));
        let mut labels = Labels::new();
        sessions.iter().for_each(|session| labels.extend(agent(session).labels.clone()));
        labels.extend(rules.labels.clone());

        sessions.reverse();
        let mut tiers: Vec<(String, Policies)> = sessions
            .iter()
            .map(|session| (session.id().to_string(), session.own_policies.lock().clone()))
            .collect();
        let gates = agent(session).gates.clone();
        if !gates.0.is_empty() && !sessions.iter().any(|session| session.record.own_loop) {
            tiers.push(("loop".into(), gates));
        }
        for session in &sessions {
            let policies = agent(session).policies.clone();
            if !tiers[sessions.len()..].iter().any(|(_, known)| Arc::ptr_eq(&known.0, &policies.0))
            {
                tiers.push((session.record.agent.clone().unwrap_or_default(), policies));
            }
        }
        let membership = rules.teams.of(&session.record.user);
        let levels =
            membership.teams.iter().filter_map(|team| rules.teams.levels.get_key_value(team));
        tiers.extend(levels.map(|(team, policies)| (team.clone(), policies.clone())));
        tiers.push((String::new(), rules.server.clone()));

        let links = tiers.iter().enumerate().flat_map(|(tier, (attached_by, policies))| {
            policies.0.iter().map(move |policy| Link::new(policy, tier, attached_by))
        });
        let team = membership.billed(session.record.team.as_deref());
        let placed = |link: Link| {
            let is_team_admins =
                link.team.is_some() && link.policy.id.is_some() && !link.policy.locked;
            Link { is_foreign: is_team_admins && link.team != team, ..link }
        };
        let links: Vec<Link> = links.map(placed).collect();
        let maskers: Vec<String> =
            (links.iter().map(|link| &link.policy).filter(|policy| policy.masks()))
                .map(|policy| {
                    format!("{} {} {}", policy.module(), policy.description().name, policy.params)
                })
                .collect();
        Self {
            generation: session.engine.generation(),
            calls_out: links.iter().any(|link| link.policy.calls_out()),
            maskers: (!maskers.is_empty()).then(|| Digest::of(maskers.join("\n"))),
            links,
            labels,
            agent: agent(session),
            teams: membership.teams.as_slice().into(),
            team,
        }
    }

    /// The chain with one more policy at its end, if there is one.
    pub fn with_gate(mut self: Arc<Self>, gate: Option<&Arc<Policy>>) -> Arc<Self> {
        if let Some(gate) = gate {
            Arc::make_mut(&mut self).links.push(Link::new(gate, GATE_TIER, "gate"));
        }
        self
    }

    /// Whether the session spends from this account, as a policy of `team` means it.
    pub fn spends_from(&self, account: Account, team: Option<&Arc<str>>) -> bool {
        !matches!(account, Account::TeamSince(_)) || team.is_none() || team == self.team.as_ref()
    }

    /// Whether both hold the very same policies, gates aside.
    pub fn has_same_policies(&self, other: &Self) -> bool {
        self.serials().eq(other.serials())
    }

    fn serials(&self) -> impl Iterator<Item = u64> {
        self.links.iter().filter(|link| link.tier != GATE_TIER).map(|link| link.policy.serial)
    }
}

impl Link {
    fn new(policy: &Arc<Policy>, tier: usize, attached_by: &str) -> Self {
        let name = policy.id.as_ref().unwrap_or(&policy.name);
        let owner = json!([policy.level, attached_by, name, policy.description().name]).to_string();
        let team = (policy.level == Level::Team).then(|| attached_by.into());
        Self { policy: Arc::clone(policy), tier, owner: owner.into(), team, is_foreign: false }
    }

    /// Who may accept its questions. What a team's policy keeps from the user goes to that team's own admins.
    pub fn answer_rule(&self) -> AnswerRule {
        let mut rule = self.policy.answer_rule.clone();
        // Approvers read the action, so a team's admin cannot name any for another team's work.
        if self.is_foreign {
            return AnswerRule { approvers: None, ..rule };
        }
        if let Some(team) = self.team.as_deref().filter(|_| rule.forbids_own) {
            rule.approvers.get_or_insert_with(|| Approvers {
                team_admins: vec![team.into()],
                ..Approvers::default()
            });
        }
        rule
    }
}
