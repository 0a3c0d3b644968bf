//! Each agent's program, looked for where a run would look: in the image, or else on `PATH`.

use std::env;
use std::path::{Path, PathBuf};

use checkrein_agent::{Agent, BackendChoice};
use checkrein_config::CommandError;
use checkrein_sandbox::Error;
use checkrein_setup::Setup;

use super::Check;

/// Checks each agent's program, and also gives the agent that would run.
pub async fn examine(
    setup: &mut Setup,
    backend: Option<BackendChoice>,
) -> Result<(Vec<Check>, Option<Agent>), CommandError> {
    let is_usual = |name: &str| name == setup.agent.agent();
    let check = |name: &str, found| Check::new("agent", name, found).needed(is_usual(name));
    let mut agents = Agent::all_bundled(&setup.runtime).await?;
    agents.append(&mut setup.adapters);
    let mut checks = Vec::new();
    let command = |agent: &Agent| setup.agent.command.as_deref().filter(|_| is_usual(agent.name()));
    let (mut clis, mut programs) = (Vec::new(), Vec::new());
    for agent in &agents {
        match agent.program(command(agent)) {
            None => checks.push(check(agent.name(), Ok("part of Checkrein".into()))),
            Some(program) => {
                clis.push(agent);
                programs.push(program);
            }
        }
    }

    let image = backend.and_then(|backend| Some((backend.image?, backend.limits)));
    let found: Vec<Result<String, String>> = match image {
        None => (clis.iter().map(|agent| agent.find_program(command(agent))))
            .map(|found| {
                Ok(found.map_err(|error| error.to_string())?.map(text).unwrap_or_default())
            })
            .collect(),
        Some((image, limits)) => {
            let name = image.name.clone();
            let absent = |program: &Path| {
                Error::NotInImage { program: program.into(), image: name.clone() }.to_string()
            };
            let found = image.find_programs(&programs, env::current_exe()?, limits).await?;
            (found.into_iter().zip(&programs))
                .map(|(path, program)| path.ok_or_else(|| absent(program)))
                .map(|path| Ok(format!("{} in {name}", text(path?))))
                .collect()
        }
    };
    checks.extend(clis.iter().zip(found).map(|(agent, found)| check(agent.name(), found)));
    Ok((checks, agents.into_iter().find(|agent| is_usual(agent.name()))))
}

fn text(path: PathBuf) -> String {
    path.display().to_string()
}
