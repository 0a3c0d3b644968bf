//! Chooses the provider and the model for a run.

use std::env;
use std::sync::Arc;

use checkrein_agent::Agent;
use checkrein_config::{CommandError, Llm, Mistakes, Provider, folders};
use checkrein_gateway::{Providers, Route};
use checkrein_wire::ProviderKind;

/// Chooses the model, and refuses now whatever would fail at the agent's first request.
pub async fn choose(
    mut llm: Llm,
    providers: Arc<Providers>,
    asked: Option<String>,
    agent: &Agent,
) -> Result<(Arc<Providers>, Route), CommandError> {
    let asked = asked.or(llm.default_model.take());
    let providers = complete(&mut llm, providers, asked.as_deref())?;
    providers.refresh_catalog(folders::cache().as_deref()).await;
    let route = providers.choose(asked.as_deref(), agent.name(), agent.wires());
    Ok((providers, route.map_err(CommandError::Usage)?))
}

/// Where no provider is configured, takes those that the environment has a key for.
pub fn complete(
    llm: &mut Llm,
    mut providers: Arc<Providers>,
    asked: Option<&str>,
) -> Result<Arc<Providers>, CommandError> {
    if llm.providers.is_empty() {
        llm.providers = discover(asked);
        let mut mistakes = Mistakes::default();
        providers = Arc::new(Providers::new(llm, &mut mistakes));
        mistakes.check()?;
    }
    if llm.providers.is_empty() {
        return Err(CommandError::usage(
            "there is no model provider. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or list one under `llm.providers`. \
             `checkrein demo` needs neither.",
        ));
    }
    Ok(providers)
}

fn discover(model: Option<&str>) -> Vec<Provider> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
    // A bare model name goes to the first provider.
    (ProviderKind::from_environment(model).into_iter())
        .filter(|(_, _, key, _)| variable(key).is_some())
        .map(|(id, kind, key, address)| Provider {
            base_url: variable(address),
            api_key_env: Some(key.into()),
            ..Provider::new(id, kind)
        })
        .collect()
}
