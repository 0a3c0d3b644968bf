//! `/v1/agents`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_api::{Agent, Policy};

use crate::rest::{App, List, MemberOrAuditor, Paged, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/agents",
        get_with(list, |op| op.summary("List the names that a session's `agent` can be")),
    )
}

async fn list(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Paged(_, paging): Paged,
) -> Reply<List<Agent>> {
    let (rule_spec, file) = (server.rules.rule_spec(), server.rules.configured());
    let agents = rule_spec.agents.iter().map(|(name, plan)| Agent {
        name: name.clone(),
        agent: plan.settings.agent().into(),
        configured: file.agents.get(name).is_some_and(|plan| plan.configured),
        policies: Policy::configured(&plan.settings.policies)
            .map(|policy| caller.view_of_policy(policy))
            .collect(),
    });
    Ok(Json(paging.page_of(agents.collect(), |agent| agent.name.clone())?))
}
