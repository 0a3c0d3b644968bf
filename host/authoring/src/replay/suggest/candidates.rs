//! The entries that are worth a trial: those for what approved questions were about, again and again.

use std::collections::{BTreeMap, BTreeSet};

use checkrein_config::{DEFAULTS, Exempted};
use checkrein_engine::AuditRecord;
use checkrein_model::{Action, Event, EventData, Level};
use checkrein_shell::Command;
use checkrein_store::StepVerdict;
use serde::Serialize;

use super::super::{History, LoadedCandidate};
use super::questions::Questions;

/// Each is replayed twice, so only the most frequent are tried.
const MAX_CANDIDATES: usize = 100;
/// Commands make a pattern only if they agree in this many first words, so that no glob stands for a subcommand.
const SHARED_WORDS: usize = 2;
const SHARED_LETTERS: usize = 3;

/// One more item for one list of a policy.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Addition {
    /// The policy's name.
    pub policy: String,
    /// Its parameter.
    pub list: String,
    /// The item.
    pub entry: String,
}

/// The narrowest come first.
pub fn candidates(
    questions: &Questions,
    history: &History,
    loaded: &LoadedCandidate,
    least: usize,
) -> Vec<Addition> {
    let mut asked = BTreeMap::<(&str, &str, Exempted), Vec<String>>::new();
    for record in &questions.approved {
        let things = things_in(record, history, loaded);
        for step in record
            .steps
            .iter()
            .filter(|it| it.verdict == StepVerdict::Ask && !it.shadow && it.level == Level::Server)
        {
            let reason = step.reason.as_deref().unwrap_or_default();
            let is_meant = |(kind, text): &&(Exempted, String)| {
                *kind != Exempted::Path
                    || text.rsplit('/').next().is_some_and(|name| reason.contains(name))
            };
            things.iter().filter(is_meant).for_each(|(kind, text)| {
                asked.entry((&step.policy, &step.handler, *kind)).or_default().push(text.clone())
            });
        }
    }
    let mut all = Vec::new();
    for ((policy, handler, kind), things) in asked {
        let is_configured = loaded.entries.placed().any(|(name, entry, _)| {
            name == policy && entry.handler.as_ref().is_ok_and(|it| it.name == handler)
        });
        let ways = DEFAULTS
            .exemptions
            .get(handler)
            .into_iter()
            .flatten()
            .enumerate()
            .filter(|(_, it)| it.of == kind && is_configured);
        for (way, exemption) in ways {
            all.extend(repeated(&things, kind, least).into_iter().map(|(pattern, count)| {
                let is_exact = things.contains(&pattern);
                let entry = exemption.entry.replace("{}", &pattern);
                (
                    count,
                    (way, !is_exact, std::cmp::Reverse(pattern.len())),
                    Addition { policy: policy.into(), list: exemption.list.clone(), entry },
                )
            }));
        }
    }
    all.sort_by_key(|(count, ..)| std::cmp::Reverse(*count));
    all.truncate(MAX_CANDIDATES);
    all.sort_by_key(|(_, breadth, _)| *breadth);
    all.into_iter().map(|(.., addition)| addition).collect()
}

/// The things that come at least `least` times, and the patterns that so many commands fit, each with its count.
fn repeated(things: &[String], kind: Exempted, least: usize) -> BTreeMap<String, usize> {
    let mut sorted = things.to_vec();
    sorted.sort_by_cached_key(|it| (it.split(' ').count(), it.clone()));
    let shared = sorted.windows(least).filter_map(|run| match (&run[0], &run[least - 1]) {
        (first, last) if first == last => Some(first.clone()),
        (first, last) => shared_pattern(first, last).filter(|_| kind == Exempted::Command),
    });
    let count = |pattern: &str| {
        let fits = |thing: &&String| match pattern.split_once('*') {
            Some((start, end)) => thing.starts_with(start) && thing.ends_with(end),
            None => *thing == pattern,
        };
        things.iter().filter(fits).count()
    };
    shared.map(|pattern| (pattern.clone(), count(&pattern))).collect()
}

/// `git push origin fix-* -u`, for two commands that differ only in the end of one word.
fn shared_pattern(one: &str, other: &str) -> Option<String> {
    let start = String::from_iter(
        one.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(it, _)| it),
    );
    let (words, letters) = start.rsplit_once(' ')?;
    let [end, other_end] =
        [one, other].map(|it| it[start.len()..].trim_start_matches(|c| c != ' '));
    (words.split(' ').count() >= SHARED_WORDS
        && letters.len() >= SHARED_LETTERS
        && !letters.starts_with('-')
        && end == other_end)
        .then(|| format!("{start}*{end}"))
}

fn things_in(
    record: &AuditRecord,
    history: &History,
    loaded: &LoadedCandidate,
) -> BTreeSet<(Exempted, String)> {
    let workspace = history
        .sessions
        .iter()
        .find(|it| it.id == record.session)
        .and_then(|it| it.workspace.as_deref());
    let Ok(event) = Event::from_json(&record.event) else { return BTreeSet::new() };
    let action = loaded.candidate.rules.agent(record.agent.as_deref()).action(&event, workspace);
    let commands = action.as_ref().map_or(&[][..], |it| &it.shell().commands);
    let arguments = || {
        commands.iter().flat_map(|it| {
            it.args
                .iter()
                .chain(&it.reads)
                .chain(&it.writes)
                .filter(|word| word.known)
                .map(move |word| (it, &word.text))
        })
    };

    let mut paths = Vec::from_iter(
        arguments()
            .filter(|(_, text)| !text.starts_with('-'))
            .filter_map(|(command, text)| command.path(text)),
    );
    let urls =
        action.iter().flat_map(|it: &Action| &it.urls).chain(arguments().map(|(_, text)| text));
    let mut hosts = Vec::from_iter(
        urls.filter_map(|it| Some(reqwest::Url::parse(it).ok()?.host_str()?.to_owned())),
    );
    match &event.data {
        EventData::FileChange(change) => {
            paths.extend(change.changes.iter().map(|it| it.path.clone()))
        }
        EventData::Network(destination) => hosts.push(destination.host.clone()),
        _ => paths.extend(action.iter().flat_map(|it| it.paths.clone())),
    }
    // A name with no folder before it would match at any depth.
    let in_project =
        |path: String| match workspace.and_then(|it| path.strip_prefix(it)?.strip_prefix('/')) {
            Some(inner) => format!("./{inner}"),
            None if path.starts_with(['/', '~']) => path,
            None => format!("./{path}"),
        };
    let paths = paths
        .into_iter()
        .filter(|it| Some(&**it) != workspace && it != "." && is_literal(it))
        .map(|it| (Exempted::Path, in_project(it)));
    let lines = commands.iter().filter_map(line).map(|it| (Exempted::Command, it));
    paths.chain(lines).chain(hosts.into_iter().map(|it| (Exempted::Host, it))).collect()
}

/// The command as a pattern, if every word of it can stand in one.
fn line(command: &Command) -> Option<String> {
    let words = [&command.program].into_iter().chain(&command.args);
    let words: Option<Vec<_>> = words
        .map(|it| {
            (it.known && !it.text.is_empty() && is_literal(&it.text) && !it.text.contains(' '))
                .then_some(&*it.text)
        })
        .collect();
    Some(words?.join(" "))
}

/// Whether a pattern would take the text for itself.
fn is_literal(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "-_./~:=@+%, ".contains(c))
}
