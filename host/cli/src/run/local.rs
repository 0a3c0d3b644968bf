//! A run that this process governs.

use std::env;
use std::sync::Arc;

use checkrein_agent::{Governor, LocalGovernor, RunTimer, SessionLocks};
use checkrein_config::{CommandError, LoopGate, Mistakes};
use checkrein_engine::{Engine, PolicyRecord, SessionSpec};
use checkrein_gateway::{Gateway, GrantedCalls};
use checkrein_model::Level;
use checkrein_setup::{ConfigOptions, Setup, providers};
use checkrein_store::{SessionRecord, data_folder};

use super::header::opening;
use super::printer::RunPrinter;
use super::{PreparedRun, RunArgs, agent, assignment};
use crate::exit::Exit;
use crate::signals::interrupt;

pub async fn run(mut args: RunArgs) -> Result<Exit, CommandError> {
    let is_unconfigured = args.config.config.is_none() && args.config.agent_config.is_none();
    let repository = Some(args.dir.clone().unwrap_or_default());
    let options = ConfigOptions { repository, governs: true, ..args.config.clone().into() };
    let mut setup = Setup::load(&options).await?;
    setup.agent.policy_tools.get_or_insert(is_unconfigured);
    let assignment = assignment(&mut args, &mut setup.agent, &setup.config.store)?;
    if setup.agent.approval_mode.is_some() {
        // The loop may have changed the approval mode, which stands for a policy, so the level is
        // attached again.
        let mut mistakes = Mistakes::default();
        let attaching =
            setup.registry.attach_all(Level::Agent, &setup.agent.policies, &mut mistakes);
        setup.agent_policies = attaching.await;
        mistakes.check()?;
    }
    let gate = |gate: &LoopGate| PolicyRecord::new(&gate.handler, gate.entry.clone(), "local");
    let gates: Vec<_> = assignment.run_loop.gates.iter().map(gate).collect();
    let (agent, settings) =
        agent(&args, setup.agent.clone(), &setup.runtime, &setup.config.adapters).await?;
    let rules = setup.rules(agent.tools());
    let Setup { config, providers, server_policies, agent_policies, sources, .. } = setup;
    let (providers, route) =
        providers::choose(config.llm, providers, args.model.take(), &agent).await?;
    let prepared = PreparedRun::new(&args, agent, settings, assignment, sources).await?;

    let (folder, store) = data_folder::open(args.server.data_dir, &config.store)?;
    let locks = SessionLocks::local(&folder);
    locks.end_killed_runs(&store).await?;
    let services =
        GrantedCalls::new(Arc::clone(&providers), config.gateway, Some(route.to_string()));
    let engine = Engine::new(Arc::new(store), services, rules);
    let gateway = Gateway::new(providers, config.gateway);

    let levels = [&agent_policies, &server_policies].into_iter();
    let policies = levels.flat_map(|level| level.with_skippers());
    let names = gates.iter().map(|gate| &gate.name).chain(policies.map(|(policy, _)| &policy.name));
    let policies: Vec<String> = names.cloned().collect();
    let opening = opening(&prepared.agent, &route, config.preset, &policies);
    let user = ["USER", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok());
    let spec = SessionSpec {
        user: user.unwrap_or("local".into()),
        agent: Some(prepared.agent.clone()),
        workspace: Some(prepared.workspace.to_string_lossy().into_owned()),
        policies: gates,
        ..SessionSpec::default()
    };

    let interrupt = interrupt()?;
    let printer = Arc::new(RunPrinter::new(args.json));
    engine.set_observer(printer.clone());
    let timer = RunTimer::new(printer.clone());
    let governor = LocalGovernor::open(&engine, gateway, spec, route, timer.clone()).await?;
    let session_lock = locks.write(governor.session().as_str());
    let exit = prepared.execute(&opening, &governor, &timer, &printer, interrupt).await;
    let session = engine.store().session(governor.session().clone()).await;
    if let (Some(session_lock), Ok(Some(SessionRecord { ended: Some(_), .. }))) =
        (session_lock, session)
    {
        session_lock.remove();
    }
    // The next start does whatever this leaves undone.
    _ = engine.store().flush().await;
    exit
}
