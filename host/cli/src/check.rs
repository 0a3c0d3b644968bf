//! `checkrein check`.

use std::io::Write;

use checkrein_engine::{Policies, Policy};
use checkrein_model::config::{Mode, OnError};
use checkrein_model::{Level, choices, prefix};

use crate::args::ConfigArgs;
use crate::exit::{Exit, Fault};
use crate::setup::Setup;
use crate::terminal::escape_line;

pub async fn check(args: ConfigArgs) -> Result<Exit, Fault> {
    let setup = Setup::load(&args).await?;
    let mut lines = vec![format!(
        "No mistakes found. The agent is {}. These policies run, in order:",
        setup.agent.agent()
    )];
    lines.extend(level(Level::Agent, &setup.agent_policies));
    lines.extend(level(Level::Server, &setup.server_policies));
    let mut out = std::io::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{}", escape_line(line)))?;
    Ok(Exit::Completed)
}

fn level(level: Level, policies: &Policies) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, (policy, skippers)) in (1..).zip(policies.with_skippers()) {
        lines.push(format!(
            "  {number}. {}: {} {}",
            policy.name,
            policy.description().name,
            policy.params
        ));
        lines.extend(details(policy, &skippers).into_iter().map(|detail| format!("     {detail}")));
    }
    let heading = format!("{} level{}", level.name(), if lines.is_empty() { ": none" } else { "" });
    [String::new(), heading].into_iter().chain(lines).collect()
}

fn details(policy: &Policy, skippers: &[&Policy]) -> Vec<String> {
    let description = policy.description();
    let phases: Vec<&str> = description.phases.iter().map(|phase| phase.name()).collect();
    let module = policy.module().hex();
    let mut details = vec![format!(
        "judges {}; version {}, module {}",
        phases.join(", "),
        description.version,
        prefix(&module, 12)
    )];
    for (label, values) in &policy.condition {
        details.push(format!(
            "only while the label `{label}` is {}",
            choices(values.iter().map(String::as_str))
        ));
    }
    if policy.mode == Mode::Shadow {
        details.push("shadow: its verdicts are recorded and not enforced".into());
    }
    if policy.on_error == OnError::Abstain {
        details.push("if it fails, the action goes on".into());
    }
    if !skippers.is_empty() {
        details.push(format!(
            "skipped after an ALLOW from {}",
            choices(skippers.iter().map(|skipper| skipper.name.as_str()))
        ));
    }
    details
}
