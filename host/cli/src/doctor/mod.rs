//! `checkrein doctor`: what this machine has for a run, and how to mend what it lacks.

mod agents;
mod providers;
mod sandboxes;

use std::io::Write;
use std::path::PathBuf;

use checkrein_agent::{Assignment, NATIVE_LLM, SandboxAccess};
use checkrein_config::CommandError;
use checkrein_setup::{ConfigOptions, Setup};
use serde::Serialize;
use serde_json::json;

use crate::config_args::ConfigArgs;
use crate::exit::Exit;
use crate::terminal::escape_line;

#[derive(clap::Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    config: ConfigArgs,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// One thing that was looked for.
#[derive(Serialize)]
struct Check {
    area: &'static str,
    name: String,
    ok: bool,
    /// Whether a run with these settings fails without it.
    needed: bool,
    /// What was found, or else what is wrong and the remedy.
    detail: String,
}

impl Check {
    fn new(area: &'static str, name: &str, found: Result<String, String>) -> Self {
        let (ok, Ok(detail) | Err(detail)) = (found.is_ok(), found);
        Self { area, name: name.into(), ok, needed: false, detail }
    }

    fn needed(self, needed: bool) -> Self {
        Self { needed, ..self }
    }

    fn line(&self) -> String {
        let state = match (self.ok, self.needed) {
            (true, _) => "ok",
            (false, false) => "-",
            (false, true) => "MEND",
        };
        escape_line(&format!("{state:<5}{:<10}{:<14} {}", self.area, self.name, self.detail))
    }
}

pub async fn doctor(args: DoctorArgs) -> Result<Exit, CommandError> {
    let options =
        ConfigOptions { repository: Some(PathBuf::new()), finds_agent: true, ..args.config.into() };
    let mut setup = Setup::load(&options).await?;
    // That agent makes no sandbox.
    let needs_sandbox = setup.agent.agent() != NATIVE_LLM;
    let (mut checks, backend) = sandboxes::examine(&setup.agent.sandbox, needs_sandbox).await?;
    let workspace = Assignment::interactive(setup.agent.working_dir.as_deref())?.workspace;
    if let Err(error) = SandboxAccess::writable_parts(&setup.agent.sandbox, &workspace) {
        checks.push(
            Check::new("sandbox", "write_paths", Err(format!("{error}."))).needed(needs_sandbox),
        );
    }
    let (agents, usual) = agents::examine(&mut setup, backend).await?;
    checks.extend(agents);
    checks.extend(providers::examine(setup, usual.as_ref()).await);

    let ready = checks.iter().all(|check| check.ok || !check.needed);
    let mut out = std::io::stdout().lock();
    if args.json {
        writeln!(out, "{}", json!({"ready": ready, "findings": checks}))?;
    } else {
        checks.iter().try_for_each(|check| writeln!(out, "{}", check.line()))?;
        let conclusion =
            if ready { "A run can start." } else { "A run needs what is marked MEND." };
        writeln!(out, "\n{conclusion} No provider was contacted.")?;
    }
    Ok(if ready { Exit::Completed } else { Exit::Failed })
}
