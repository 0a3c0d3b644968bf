//! From the name of a program, as in `checkrein claude`, to its agent.

use checkrein_agent::Agent;
use checkrein_config::CommandError;
use checkrein_model::hint;

use crate::{ConfigOptions, UnloadedConfig, runtime};

/// The agent, or the entry of `agents`, that a word stands for. `commands` are what else it may have been meant as.
pub async fn agent_of_program(
    word: &str,
    options: &ConfigOptions,
    commands: &[&str],
) -> Result<String, CommandError> {
    let mut unloaded = UnloadedConfig::checked(options)?;
    unloaded.fetch().await?;
    let config = &unloaded.config;
    if config.agents.contains_key(word) || Agent::check_name(word, &config.adapters).is_ok() {
        return Ok(word.into());
    }
    if let Some((name, _)) = Agent::programs().find(|(_, program)| *program == word) {
        return Ok(name.into());
    }
    if !config.adapters.is_empty() {
        let runtime = runtime()?.trusting(&config.trust);
        for (index, path) in config.adapters.iter().enumerate() {
            let agent = Agent::third_party(&runtime, path, &config.adapters[..index])
                .await
                .map_err(CommandError::usage)?;
            if agent.program(None).is_some_and(|program| program.ends_with(word)) {
                return Ok(agent.name().into());
            }
        }
    }
    let known = commands.iter().copied().chain(Agent::programs().map(|(_, program)| program));
    Err(CommandError::usage(format!(
        "there is no command or agent `{word}`. {}",
        hint(word, known)
    )))
}
