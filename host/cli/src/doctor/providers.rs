//! Providers, their keys and the model that a run would use. Nothing is sent, and no key is shown.

use checkrein_agent::{Agent, sample_run};
use checkrein_setup::Setup;
use checkrein_setup::providers::complete;
use checkrein_wire::Wire;

use super::Check;

pub async fn examine(setup: Setup, agent: Option<&Agent>) -> Vec<Check> {
    let mut llm = setup.config.llm;
    let asked = llm.default_model.take();
    let providers = match complete(&mut llm, setup.providers, asked.as_deref(), agent) {
        Ok(providers) => providers,
        Err(fault) => {
            let cause = fault.cause();
            return vec![Check::new("provider", "any", Err(cause)).needed(true)];
        }
    };
    let keys = llm.providers.iter().map(|provider| {
        let route = providers.route(&format!("{}/any", provider.id), &Wire::ALL);
        let key = route.map_err(|error| error.to_string()).and_then(|it| providers.check_key(&it));
        let found = key.map(|()| match &provider.api_key_env {
            Some(variable) => format!("its key is in {variable}"),
            None if provider.subscription => "it takes your own login".into(),
            None if provider.kind.is_in_a_cloud() => "it signs with its cloud's credentials".into(),
            None => "it takes no key".into(),
        });
        Check::new("provider", &provider.id, found)
    });
    let mut checks: Vec<_> = keys.collect();
    if let Some(agent) = agent {
        let chosen = async {
            let route = providers.choose(asked.as_deref(), agent.name(), agent.wires())?;
            agent.check_login(&route).map_err(|error| error.to_string())?;
            // Some adapters refuse a model, as when its limits are not known.
            let launch = agent.render(&setup.agent, sample_run(&route)).await;
            launch.map(|_| route.to_string()).map_err(|error| error.to_string())
        };
        checks.push(Check::new("model", "chosen", chosen.await).needed(true));
    }
    checks
}
