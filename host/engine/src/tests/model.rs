//! The chain against a plain model of the eight rules, on seeded random chains.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum ScriptedVerdict {
    Abstain,
    Allow,
    Ask,
    Deny,
    Fail,
}

/// A policy that counts each event it sees. The events are the commands `AAA` and `BBB`.
#[derive(Clone, Debug)]
struct Spec {
    verdicts: [ScriptedVerdict; 2],
    /// For each command, whether it is changed into the other.
    swaps: [bool; 2],
    always: bool,
    is_final: bool,
    shadow: bool,
    lenient: bool,
}

const COMMANDS: [&str; 2] = ["AAA", "BBB"];

/// Parent session, own session, agent, server.
type Levels = [Vec<Spec>; 4];

/// Who denied, who was named in the question, and the command that went ahead.
#[derive(Debug, Default, PartialEq)]
struct Result {
    denier: Option<String>,
    askers: Vec<String>,
    command: Option<&'static str>,
}

/// The rules, written with no regard for the engine's structure. `counts` is all of the state.
fn model(levels: &Levels, mut command: usize, approve: bool, counts: &mut [[u64; 3]; 4]) -> Result {
    let name = |(level, index)| format!("p{level}{index}");
    let (mut ran, mut asked, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    let (mut seen, mut changes, mut denier) = (Vec::new(), 0, None);
    'traversals: for is_final_traversal in [false, true] {
        for (level, specs) in levels.iter().enumerate() {
            let mut settled = false;
            for (index, spec) in specs.iter().enumerate() {
                let id = (level, index);
                if settled && !spec.always {
                    continue;
                }
                let earlier = seen.iter().find(|(who, when, _)| *who == id && *when == changes);
                let mut scripted =
                    earlier.map_or(spec.verdicts[command], |(_, _, scripted)| *scripted);
                if earlier.is_none() {
                    let swaps = scripted != ScriptedVerdict::Fail && spec.swaps[command];
                    if swaps && is_final_traversal {
                        scripted = ScriptedVerdict::Deny;
                    } else if swaps && !spec.shadow {
                        (command, changes) = (1 - command, changes + 1);
                    }
                    seen.push((id, changes, scripted));
                    if scripted != ScriptedVerdict::Fail && !ran.contains(&id) {
                        ran.push(id);
                    }
                    if scripted == ScriptedVerdict::Ask {
                        asked.push(id);
                    }
                }
                match scripted {
                    _ if spec.shadow => {}
                    ScriptedVerdict::Allow if spec.is_final => settled = true,
                    ScriptedVerdict::Ask if !shown.contains(&id) => shown.push(id),
                    ScriptedVerdict::Deny => denier = Some(id),
                    ScriptedVerdict::Fail if !(spec.lenient && level >= 2) => denier = Some(id),
                    _ => {}
                }
                if denier.is_some() {
                    break 'traversals;
                }
            }
        }
    }

    let askers: Vec<String> =
        if denier.is_some() { Vec::new() } else { shown.into_iter().map(name).collect() };
    if !askers.is_empty() && !approve {
        return Result { denier: askers.first().cloned(), askers, command: None };
    }
    for (level, index) in ran.into_iter().filter(|id| denier.is_none() || !asked.contains(id)) {
        counts[level][index] += 1;
    }
    Result {
        denier: denier.map(name),
        askers,
        command: denier.is_none().then_some(COMMANDS[command]),
    }
}

fn policies(level: usize, specs: &[Spec]) -> Value {
    let entry = |(index, spec): (usize, &Spec)| {
        let rule = |command: usize| {
            let verdict = format!("{:?}", spec.verdicts[command]).to_lowercase();
            let replace = spec.swaps[command].then_some([COMMANDS[command], COMMANDS[1 - command]]);
            json!({"when": COMMANDS[command], "verdict": verdict, "count": "session", "replace": replace})
        };
        let entry = json!({
            "handler": if spec.always { "test.puppet_always" } else { "test.puppet" },
            "factory_params": {"rules": [rule(0), rule(1)]},
            "final": spec.is_final,
            "mode": if spec.shadow { "shadow" } else { "enforce" },
            "on_error": (spec.lenient && level >= 2).then_some("abstain"),
        });
        (format!("p{level}{index}"), entry)
    };
    json!({"policies": specs.iter().enumerate().map(entry).collect::<serde_json::Map<_, _>>()})
}

async fn stored_counts(session: &Arc<Session>) -> [[u64; 3]; 4] {
    let transaction = crate::Transaction::new(session);
    transaction.enter().await.unwrap();
    let snapshot =
        crate::snapshot::Snapshot::new(&transaction, &EventContext::default(), &Arc::default());
    let mut counts = [[0; 3]; 4];
    for link in &session.chain().links {
        let stored = snapshot
            .read(snapshot.key(&link.owner, checkrein_model::Scope::Session, "count"))
            .await
            .unwrap();
        let digit = |at: usize| usize::from(link.policy.name.as_bytes()[at] - b'0');
        counts[digit(1)][digit(2)] =
            stored.map_or(0, |bytes| serde_json::from_slice(&bytes).unwrap());
    }
    counts
}

/// Each step is a command, the person's answer, and whether every instance is dropped first.
async fn compare(levels: Levels, steps: Vec<(usize, bool, bool)>) {
    let mut config = policies(3, &levels[3]);
    config["agent"] = policies(2, &levels[2]);
    let (test_engine, person) = (TestEngine::new(&config.to_string()).await, Person::new());
    let parent =
        open(&test_engine, None, &policies(0, &levels[0]).to_string(), person.clone()).await;
    let session =
        open(&test_engine, Some(&parent), &policies(1, &levels[1]).to_string(), person.clone())
            .await;

    let mut counts = [[0; 3]; 4];
    for (step, (command, approve, drop_instances)) in steps.into_iter().enumerate() {
        // No two calls are the same, since one that was declined is not asked about again.
        let event = call("shell", json!({"command": COMMANDS[command], "step": step}));
        if drop_instances {
            test_engine.engine.instances.clear();
        }
        let mut actual = Result::default();
        let answering = async {
            loop {
                let pending = person.next_question().await;
                actual
                    .askers
                    .extend(pending.question.asks.iter().map(|ask| ask.policy.clone().unwrap().0));
                pending.answer(approve);
            }
        };
        let decided = tokio::select! {
            decided = judge(&session, event) => decided,
            () = answering => unreachable!(),
        };
        actual.command = COMMANDS
            .into_iter()
            .find(|known| decided.denial.is_none() && decided.event.texts() == [*known]);
        actual.denier = decided.denial.map(|denial| denial.policy.unwrap().0);

        assert_eq!(actual, model(&levels, command, approve, &mut counts));
        assert_eq!(stored_counts(&session).await, counts);
    }
}

#[test]
fn the_chain_decides_and_commits_as_the_rules_say() {
    let scripted = || {
        prop_oneof![
            8 => Just(ScriptedVerdict::Abstain),
            5 => Just(ScriptedVerdict::Allow),
            3 => Just(ScriptedVerdict::Ask),
            1 => Just(ScriptedVerdict::Deny),
            1 => Just(ScriptedVerdict::Fail)
        ]
    };
    let odds = prop::bool::weighted;
    let spec = (
        [scripted(), scripted()],
        [odds(0.15), odds(0.05)],
        odds(0.3),
        odds(0.8),
        odds(0.15),
        odds(0.4),
    )
        .prop_map(|(verdicts, swaps, always, is_final, shadow, lenient)| Spec {
            verdicts,
            swaps,
            always,
            is_final,
            shadow,
            lenient,
        });
    let levels = prop::array::uniform4(prop::collection::vec(spec, 0..=3));
    let steps = prop::collection::vec((0..2_usize, odds(0.6), odds(0.3)), 1..5);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(config)
        .run(&(levels, steps), |(levels, steps)| {
            runtime.block_on(compare(levels, steps));
            Ok(())
        })
        .unwrap();
}
