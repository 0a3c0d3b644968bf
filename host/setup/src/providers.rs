//! Chooses the provider and the model for a run.

use std::env;
use std::sync::Arc;

use checkrein_agent::{Agent, SavedLogin};
use checkrein_config::{CommandError, Llm, Mistakes, Provider, folders};
use checkrein_gateway::{Providers, Route};
use checkrein_wire::{FromEnvironment, ProviderKind};

/// Chooses the model, and refuses now whatever would fail at the agent's first request.
pub async fn choose(
    mut llm: Llm,
    providers: Arc<Providers>,
    asked: Option<String>,
    agent: &Agent,
) -> Result<(Arc<Providers>, Route), CommandError> {
    let asked = asked.or(llm.default_model.take());
    let providers = complete(&mut llm, providers, asked.as_deref(), Some(agent))?;
    providers.refresh_catalog(folders::cache().as_deref()).await;
    let route = providers.choose(asked.as_deref(), agent.name(), agent.wires());
    Ok((providers, route.map_err(CommandError::Usage)?))
}

/// Where no provider is configured, takes those that the environment has a key for, or that `agent` has a login to.
pub fn complete(
    llm: &mut Llm,
    mut providers: Arc<Providers>,
    asked: Option<&str>,
    agent: Option<&Agent>,
) -> Result<Arc<Providers>, CommandError> {
    if llm.providers.is_empty() {
        llm.providers = discover(asked, agent.and_then(Agent::login));
        let mut mistakes = Mistakes::default();
        providers = Arc::new(Providers::new(llm, &mut mistakes));
        mistakes.check()?;
    }
    if llm.providers.is_empty() {
        return Err(CommandError::usage(
            "there is no model provider. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, log in to Claude Code or Codex and use that, or list one under `llm.providers`. \
             `checkrein demo` needs neither.",
        ));
    }
    Ok(providers)
}

/// The providers that the environment has a key for, or that `login` is for.
pub(crate) fn discover(model: Option<&str>, login: Option<&SavedLogin>) -> Vec<Provider> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
    let found = |FromEnvironment { id, kind, key, address }| {
        let api_key_env = variable(key).map(|_| key.into());
        let subscription =
            api_key_env.is_none() && login.is_some_and(|it| it.provider == kind && it.exists());
        let base_url = variable(address);
        let has_address = base_url.is_some() || kind.has_usual_address();
        (has_address && (subscription || api_key_env.is_some())).then(|| Provider {
            base_url,
            api_key_env,
            subscription,
            ..Provider::new(id, kind)
        })
    };
    // A bare model name goes to the first provider.
    ProviderKind::from_environment(model).into_iter().filter_map(found).collect()
}

/// The model in the user's own settings for an agent, if its provider is one that a run would have.
pub fn users_model(llm: &Llm, agent: &Agent) -> Option<String> {
    let model = agent.users_model()?;
    let (id, _) = model.split_once('/')?;
    let has_it = |providers: &[Provider]| providers.iter().any(|it| it.id == id);
    (has_it(&llm.providers) || llm.providers.is_empty() && has_it(&discover(None, None)))
        .then_some(model)
}
