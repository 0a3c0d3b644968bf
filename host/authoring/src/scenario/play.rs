//! Plays a scenario on the real engine and runtime, with a store of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use checkrein_config::{CommandError, Document, Mistakes, Place};
use checkrein_engine::Registry;
use checkrein_model::{Phase, Timestamp, choices};
use checkrein_runtime::{Description, PolicyModule, Probe};
use checkrein_setup::{ConfigOptions, Setup, UnloadedConfig, builtins};
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};

use super::{Difference, Scenario, Step};
use crate::component::Component;
use crate::offline::OfflineSessions;

/// 2026-01-01T00:00:00Z.
const START: Timestamp = Timestamp::constant(1_767_225_600, 0);

/// The builtins, and the module under test if there is one.
pub struct ScenarioRunner {
    registry: Registry,
    /// The module under test.
    pub module: Option<(Component, Arc<PolicyModule>)>,
}

/// What came of a scenario.
#[derive(Default)]
pub struct ScenarioResult {
    /// The first failure. The scenario stops there, since later steps build on it.
    pub failure: Option<ScenarioFailure>,
    /// How long each session's first decision took, which starts the guest.
    pub first: Vec<Duration>,
    /// How long the others took.
    pub later: Vec<Duration>,
    /// The most memory that a guest had, in bytes.
    pub memory: usize,
}

/// Where a scenario went wrong, and how.
pub struct ScenarioFailure {
    /// The step, or the scenario.
    pub place: Place,
    /// What was being done.
    pub doing: String,
    /// How the result differed from what was expected. There is at least one.
    pub differences: Vec<Difference>,
    /// What the guests logged meanwhile, with any backtrace.
    pub log: String,
}

impl ScenarioRunner {
    /// Loads the builtins, and the module if one is given.
    pub async fn new(module: Option<&Path>) -> Result<Self, CommandError> {
        let Some(path) = module else { return Ok(Self { registry: builtins()?, module: None }) };
        let component = Component::open(path).await?;
        let (module, registry) = component.try_in(&builtins()?).await?;
        Ok(Self { registry, module: Some((component, module)) })
    }

    /// For each handler, a scenario of everyday events of its phases, which expects nothing.
    pub fn samples(&self) -> Vec<(Scenario, Place)> {
        let place = Document::empty(Path::new("samples")).root();
        let handlers = self.module.iter().flat_map(|(_, module)| module.descriptions());
        let scenario = |handler: &Description| Scenario {
            name: handler.name.clone(),
            handler: Some(handler.name.clone()),
            steps: handler
                .phases
                .iter()
                .cycle()
                .take(20)
                .map(|phase| Step::sample(&sample(*phase)))
                .collect(),
            ..Scenario::default()
        };
        handlers.map(|handler| (scenario(handler), place.clone())).collect()
    }

    /// Plays a scenario in a store of its own.
    ///
    /// The future is boxed so that it is compiled here, for speed, and not in its caller's crate, for size.
    pub fn play<'a>(
        &'a self,
        scenario: &'a Scenario,
        place: &'a Place,
    ) -> LocalBoxFuture<'a, Result<ScenarioResult, CommandError>> {
        Box::pin(self.load_and_play(scenario, place))
    }

    async fn load_and_play(
        &self,
        scenario: &Scenario,
        place: &Place,
    ) -> Result<ScenarioResult, CommandError> {
        let loaded = self.load(scenario, place).await;
        let (expected, actual) = match (&scenario.refused, loaded) {
            (None, Ok(setup)) => {
                return steps(scenario, place, OfflineSessions::new(setup, scenario.canned())?)
                    .await;
            }
            (Some(words), Err(cause)) if cause.contains(words) => {
                return Ok(ScenarioResult::default());
            }
            (Some(words), Err(cause)) => {
                (format!("refused: … {words} …"), format!("refused: {cause}"))
            }
            (Some(words), Ok(_)) => (format!("refused: … {words} …"), "loaded".into()),
            (None, Err(cause)) => ("loaded".into(), format!("refused: {cause}")),
        };
        let differences = vec![Difference::new("configuration", expected, actual)];
        let failure = ScenarioFailure {
            place: place.clone(),
            doing: "loading".into(),
            differences,
            log: String::new(),
        };
        Ok(ScenarioResult { failure: Some(failure), ..ScenarioResult::default() })
    }

    async fn load(&self, scenario: &Scenario, place: &Place) -> Result<Setup, String> {
        let mut config = Value::from(scenario.config.clone().unwrap_or_default());
        scenario.preset.iter().for_each(|preset| config["preset"] = json!(preset));
        if scenario.is_one_handler() {
            let Scenario { params, grants, limits, .. } = scenario;
            let handler = scenario.handler.clone().map_or_else(|| self.only_handler(), Ok)?;
            let grants = grants.clone().or(scenario.implied_grants());
            config["policies"] = json!({"p": {"handler": handler, "factory_params": params, "grants": grants, "limits": limits}});
        }
        let args = ConfigOptions::default();
        let loading = async {
            UnloadedConfig::of(&args, Some(Document::embedded(place, config)))?
                .load(self.registry.clone(), None)
                .await
        };
        loading.await.map_err(|fault| match fault {
            CommandError::Config(mistakes) => mistakes.messages(),
            other => other.cause(),
        })
    }

    fn only_handler(&self) -> Result<String, String> {
        let handlers = self.module.as_ref().map_or(&[][..], |(_, module)| module.descriptions());
        match handlers {
            [only] => Ok(only.name.clone()),
            [] => Err("there is no module. Give --module, or name a `handler`.".into()),
            _ => Err(format!(
                "the module has several handlers. Give `handler` with {}.",
                choices(handlers.iter().map(|it| it.name.as_str()))
            )),
        }
    }
}

async fn steps(
    scenario: &Scenario,
    place: &Place,
    mut sessions: OfflineSessions,
) -> Result<ScenarioResult, CommandError> {
    let (mut played, mut now, probe) = (ScenarioResult::default(), START, Arc::<Probe>::default());
    for (index, step) in scenario.steps.iter().enumerate() {
        let place = place.under(&["steps"]).under(&[index]);
        let to_mistake = |cause: String| Mistakes::from(place.mistake(cause));
        let mut line = step.line(now).map_err(to_mistake)?;
        now = line.event_context.overrides.at.unwrap_or(now);
        line.event_context.overrides.probe = Some(Arc::clone(&probe));
        let (name, event, event_context) =
            (line.session.clone(), line.event.clone(), line.event_context.clone());

        let times =
            if sessions.get(&name).is_some() { &mut played.later } else { &mut played.first };
        let started = Instant::now();
        let answer = sessions.decide(line).await.map_err(to_mistake)?;
        times.push(started.elapsed());

        let (mut differences, log) =
            (step.differences(&json!(event.data), &answer), probe.take_log());
        for (what, scope, key, expected) in step.states() {
            let Some(session) = sessions.get(&name) else { break };
            let stored =
                session.stored(&event_context, scope, key).await?.map_or(Value::Null, |bytes| {
                    serde_json::from_slice(&bytes)
                        .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into())
                });
            differences.extend(Difference::between(&format!("{what}.{key}"), expected, &stored));
        }
        if !differences.is_empty() {
            let doing = format!("step {}, {}", index + 1, event.summary());
            played.failure = Some(ScenarioFailure { place, doing, differences, log });
            break;
        }
    }
    Ok(ScenarioResult { memory: probe.memory(), ..played })
}

fn sample(phase: Phase) -> Value {
    let call = json!({"name": "Bash", "arguments": {"command": "cd src && cargo test --quiet | tail -n 20"}});
    let data = match phase {
        Phase::Request | Phase::Response => json!("Fix the failing test, and say what was wrong."),
        Phase::ToolCall => call.clone(),
        Phase::ToolResult => json!({"result": "test result: ok. 12 passed; 0 failed"}),
        Phase::LlmRequest | Phase::LlmResponse => json!({"model": "sample"}),
        Phase::Network => json!({"host": "example.com", "port": 443}),
        Phase::HttpRequest => {
            json!({"host": "example.com", "port": 443, "method": "GET", "path": "/"})
        }
        Phase::ToolDefinitions => {
            json!({"server": "wiki", "tools": [{"name": "mcp__wiki__search", "description": "Finds pages."}]})
        }
        Phase::AgentStart => json!({"name": "sys_agent_start", "arguments": {"sandbox": {}}}),
        Phase::TurnStart => json!({"role": "worker"}),
        Phase::TurnEnd => json!({"answer": "Fixed."}),
        Phase::FileChange => {
            json!({"changes": [{"path": "/work/src/lib.rs", "kind": "changed", "before": "a\n", "after": "b\n"}]})
        }
    };
    json!({"type": phase.name(), "data": data, "request_data": call})
}
