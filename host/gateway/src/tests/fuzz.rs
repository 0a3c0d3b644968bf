//! Seeded damage to providers' streams, taken through the event reader and each wire's relay.

use bytes::Bytes;
use checkrein_wire::{Call, Conversation, Meter, Release};
use futures_util::{StreamExt, TryStreamExt, stream};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::harness::*;
use crate::error::ExchangeError;

/// In every call's arguments, and nowhere else.
const MARK: char = '§';
const TEXT: &str = "é漢😀";

/// What the client got before any decision, and what it got once every call had been denied.
#[derive(Debug, PartialEq)]
struct Relayed {
    early: String,
    judged: Vec<String>,
    late: Option<String>,
}

fn events(case: Case, rng: &mut StdRng) -> Vec<String> {
    let calls = [shell("a", "§1"), shell("b", "§2")];
    case.events(TEXT, &calls, case.usage(), rng.random_range(0..12))
}

async fn relay(case: Case, hold_text: bool, chunks: Vec<Bytes>) -> Relayed {
    let (request, format) = (case.greeting().to_string(), case.wire.format());
    let mut relay =
        format.relay(&Conversation::read(case.wire.path(), &request, format).unwrap().0, hold_text);
    let mut events = crate::provider::events(
        stream::iter(chunks).map(Ok).boxed(),
        checkrein_wire::ProviderWire::Served(case.wire),
    );
    let (mut early, mut judged, mut meter) = (String::new(), Vec::new(), Meter::default());
    let finishing = async {
        while !relay.ended() {
            let Some(data) = events.try_next().await? else { break };
            early += &relay.take(&data, &mut meter)?;
        }
        let mut releases = Vec::new();
        for choice in relay.choices()? {
            judged.extend(choice.calls.iter().map(|call| call.arguments.clone()));
            let decoy = |call: Call| Call {
                id: call.id,
                name: "policy_denied_0".into(),
                arguments: "{}".into(),
                ..Default::default()
            };
            releases
                .push(Release { text: None, calls: choice.calls.into_iter().map(decoy).collect() });
        }
        Ok::<_, ExchangeError>(relay.release(&releases)?)
    };
    let late = finishing.await.ok();
    Relayed { early, judged, late }
}

fn split(stream: impl Into<Bytes>, rng: &mut StdRng) -> Vec<Bytes> {
    let (mut rest, longest) = (stream.into(), *[1, 3, 40, 400].choose(rng).unwrap());
    let mut chunks = Vec::new();
    while !rest.is_empty() {
        chunks.push(rest.split_to(rng.random_range(0..=longest).min(rest.len())));
    }
    chunks
}

/// Changes one value, or takes out one member.
fn mutate(value: &mut Value, rng: &mut StdRng) {
    let children: Vec<&mut Value> = match value {
        Value::Object(members) if !members.is_empty() && rng.random_bool(0.15) => {
            let key = members.keys().nth(rng.random_range(0..members.len())).unwrap().clone();
            members.remove(&key);
            return;
        }
        Value::Object(members) => members.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    let chosen = rng.random_range(0..children.len().max(1));
    match children.into_iter().nth(chosen).filter(|_| rng.random_bool(0.9)) {
        Some(child) => mutate(child, rng),
        None => {
            let others =
                json!([null, 0, 1, 2, -1, u64::MAX, true, "", "novel", "\n", [], [[]], {}]);
            *value = others.as_array().unwrap().choose(rng).unwrap().clone();
        }
    }
}

/// Drops, repeats and moves events, and changes their values if `mutates`.
fn damage(events: &mut Vec<String>, mutates: bool, rng: &mut StdRng) {
    for _ in 0..rng.random_range(1..4) {
        let [from, to] = [(); 2].map(|()| rng.random_range(0..events.len()));
        match rng.random_range(0..if mutates { 9 } else { 3 }) {
            0 => drop(events.remove(from)),
            1 => events.insert(to, events[from].clone()),
            2 => events.swap(from, to),
            _ => {
                let data = events[from].split_once("data: ").unwrap().1;
                let mut data = data.parse().unwrap_or_default();
                mutate(&mut data, rng);
                events[from] = format!("data: {data}\n\n");
            }
        }
    }
}

#[tokio::test]
async fn the_result_is_the_same_for_any_chunks_and_line_endings() {
    for (case, seed) in STREAMS.into_iter().flat_map(|case| (0..120).map(move |seed| (case, seed)))
    {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (mut events, hold_text, is_damaged) = (events(case, rng), rng.random(), seed % 2 == 1);
        if is_damaged {
            damage(&mut events, true, rng);
        }
        let expected = relay(case, hold_text, vec![events.concat().into()]).await;
        assert!(is_damaged || (expected.judged.len() == 2 && expected.late.is_some()));
        let between = *["", ": comment\n", "\n"].choose(rng).unwrap();
        let stream = events.join(between).replace('\n', ["\n", "\r\n", "\r"].choose(rng).unwrap());
        assert_eq!(relay(case, hold_text, split(stream, rng)).await, expected, "{case:?} {seed}");
    }
}

#[tokio::test]
async fn no_order_of_events_lets_out_a_denied_call_or_held_text() {
    for case in STREAMS {
        let mut finished = 0;
        for seed in 0..500 {
            let rng = &mut StdRng::seed_from_u64(seed);
            let (mut events, hold_text) = (events(case, rng), rng.random());
            damage(&mut events, false, rng);
            let outcome = relay(case, hold_text, vec![events.concat().into()]).await;
            assert!(!(hold_text && outcome.early.contains(TEXT)), "{case:?} {seed}: {outcome:?}");
            finished += usize::from(outcome.late.is_some());
            let all = outcome.early + &outcome.late.unwrap_or_default();
            assert!(!all.contains(MARK) && !all.contains("bash"), "{case:?} {seed}: {all}");
        }
        assert!((25..500).contains(&finished), "{case:?}: {finished}");
    }
}

/// A changed `type` can turn a call into something that no client runs, and that may pass.
#[tokio::test]
async fn no_change_to_values_or_bytes_gives_the_client_an_unjudged_call() {
    for (case, seed) in STREAMS.into_iter().flat_map(|case| (0..1000).map(move |seed| (case, seed)))
    {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut events = events(case, rng);
        damage(&mut events, true, rng);
        let mut bytes = events.concat().into_bytes();
        if seed % 4 == 0 {
            let at = rng.random_range(0..bytes.len());
            bytes[at] = rng.random();
        }
        let Relayed { early, judged, late } = relay(case, rng.random(), vec![bytes.into()]).await;
        assert_eq!(names(&early), [""; 0], "{case:?} {seed}: {early}");
        let late = names(&late.unwrap_or_default());
        assert!(late.iter().all(|name| name == "policy_denied_0"), "{case:?} {seed}: {late:?}");
        assert!(late.is_empty() || !judged.is_empty(), "{case:?} {seed}");
    }
}

/// The name of everything in a stream that a client would take for a call.
fn names(stream: &str) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut calls = Vec::new();
    for data in stream.lines().filter_map(|line| line.strip_prefix("data: ")) {
        let event: Value = data.parse().unwrap_or_default();
        let mut blocks =
            [&event["response"]["output"], &event["message"]["content"]].map(list).concat();
        blocks.extend([&event["item"], &event["content_block"]].map(Value::clone));
        calls.extend(
            blocks.into_iter().filter(|b| b["type"] == "tool_use" || b["type"] == "function_call"),
        );
        let entries =
            list(&event["choices"]).into_iter().flat_map(|c| list(&c["delta"]["tool_calls"]));
        calls.extend(entries.map(|entry| entry["function"].clone()));
    }
    calls.iter().map(|call| call["name"].as_str().unwrap_or_default().into()).collect()
}
