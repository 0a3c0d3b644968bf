//! The configuration that `checkrein init` writes.

use std::env;

use checkrein_agent::Agent;
use checkrein_wire::ProviderKind;

/// A short, commented configuration for the agents, keys and logins that this machine has. It holds no secret.
pub fn starter_config(installed: &[Agent]) -> String {
    let has_key = |key: &str| env::var(key).is_ok_and(|it| !it.trim().is_empty());
    let keys = ProviderKind::from_environment(None).into_iter().filter(|it| has_key(it.key));
    let model = keys.clone().find_map(|it| Some(format!("{}/{}", it.id, it.kind.usual_model()?)));
    let logins = installed.iter().filter(|agent| agent.login().is_some_and(|it| it.exists()));
    let sources: Vec<_> = keys
        .map(|it| it.key.to_owned())
        .chain(logins.map(|it| format!("your login to {}", it.name())))
        .collect();
    let names: Vec<_> = installed.iter().map(Agent::name).collect();
    let listed = |items: String| if items.is_empty() { "none yet".into() } else { items };
    format!(
        "\
# Checkrein reads this file when a command has no -c. `checkrein check` shows what is in force.

# balanced asks about what is risky, and denies what is ruinous. The others are observe and locked-down.
preset: balanced

agent:
  # The agent of `checkrein run`. Installed: {agents}.
  default: {agent}
  # At a terminal, a new host raises a question. Otherwise the sandbox reaches only the hosts that you name.
  # sandbox:
  #   network: {{mode: governed, downloads: [packages.example.com]}}
  # The proxy puts a secret into requests to its origin, and the agent never holds it.
  # credentials:
  #   git: {{origin: \"https://git.example.com\", secret_env: GIT_TOKEN}}

# Models are reached with the keys and logins that you have. Found: {sources}.
# llm:
#   default_model: {model}

# Your own policies run beside the preset's. `checkrein policy list` has them all.
# policies:
#   cap: {{handler: cost.cost_budget, factory_params: {{max_cost_usd: 20}}}}
",
        agents = listed(names.join(", ")),
        agent = names.first().unwrap_or(&"builtin"),
        sources = listed(sources.join(", ")),
        model = model.unwrap_or("PROVIDER/MODEL".into()),
    )
}
