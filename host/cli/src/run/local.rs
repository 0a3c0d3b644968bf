//! A run that this process governs.

use std::sync::Arc;

use checkrein_agent::{LocalGovernors, RunTimer, SessionLocks};
use checkrein_config::{CommandError, LoopGate, Mistakes, folders};
use checkrein_engine::{Engine, PolicyRecord, SessionSpec};
use checkrein_gateway::{Gateway, GrantedCalls};
use checkrein_model::Level;
use checkrein_setup::{ConfigOptions, Setup, providers};
use checkrein_store::data_folder;

use super::{PreparedRun, RunArgs, agent, assignment};
use crate::exit::Exit;

pub async fn run(mut args: RunArgs) -> Result<Exit, CommandError> {
    let is_unconfigured = args.config.config.is_none() && args.config.agent_config.is_none();
    let repository = Some(args.dir.clone().unwrap_or_default());
    let options = ConfigOptions {
        repository,
        governs: true,
        finds_agent: true,
        interactive: args.interactive.is_some(),
        ..args.config.clone().into()
    };
    let mut setup = Setup::load(&options).await?;
    setup.agent.policy_tools.get_or_insert(is_unconfigured && args.interactive.is_none());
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
    let users_model =
        || args.interactive.as_ref().and_then(|_| providers::users_model(&config.llm, &agent));
    let model = args.model.clone().or(config.llm.default_model.clone()).or_else(users_model);
    let is_chosen = model.is_some();
    let stores = (&config.store, config.llm.credential_files());
    let (providers, route) = providers::choose(config.llm, providers, model, &agent).await?;
    let prepared =
        PreparedRun::new(&args, agent, settings, assignment, sources, stores, is_chosen).await?;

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
    let spec = SessionSpec {
        user: folders::local_user(),
        agent: Some(prepared.agent.clone()),
        workspace: Some(prepared.workspace.to_string_lossy().into_owned()),
        policies: gates,
        ..SessionSpec::default()
    };

    engine.set_observer(prepared.printer.clone());
    let timer = RunTimer::new(prepared.printer.clone());
    let governors = LocalGovernors {
        engine: Arc::clone(&engine),
        gateway,
        spec,
        route,
        approver: timer.clone(),
        locks,
        policies,
    };
    let exit = prepared.execute(governors, config.preset, |_| Vec::new(), &timer).await;
    // The next start does whatever this leaves undone.
    _ = engine.store().flush().await;
    exit
}
