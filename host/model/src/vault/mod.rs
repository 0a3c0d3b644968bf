//! Masked originals, and the placeholders that stand for them.

mod stream;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use parking_lot::{Mutex, RwLock};
use serde_json::Value;

pub use stream::Unmasker;

use crate::{Digest, Event, EventData, Secret};

const TAG_BYTES: usize = 12;
const MAX_KIND_BYTES: usize = 32;
const MAX_ORIGINAL_BYTES: usize = 16 << 10;
const MAX_VALUES: usize = 50_000;
const MAX_TOTAL_BYTES: usize = 8 << 20;

/// A value that must not leave the host.
#[derive(Clone, Debug)]
pub struct Masked {
    /// What it is, such as `EMAIL`.
    pub kind: String,
    /// The value.
    pub original: Secret,
}

impl Masked {
    /// Checks what a policy gave. The error quotes neither part.
    pub fn new(original: String, kind: String) -> Result<Self, String> {
        if !(1..=MAX_ORIGINAL_BYTES).contains(&original.len()) {
            return Err(format!("an original must have 1 to {MAX_ORIGINAL_BYTES} bytes"));
        }
        let fits = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        if !kind.starts_with(|c: char| c.is_ascii_uppercase())
            || !kind.chars().all(fits)
            || kind.len() > MAX_KIND_BYTES
        {
            return Err(format!(
                "a kind must be 1 to {MAX_KIND_BYTES} capital letters, digits and `_`, with a letter first"
            ));
        }
        Ok(Self { kind, original: Secret::new(original) })
    }
}

/// The masked values of one session tree. It only grows.
///
/// A placeholder is `[KIND_tag]`. The tag is a keyed digest of the original, so it does not depend
/// on the order in which values are found, and no text can hold one by accident.
pub struct Vault {
    key: Secret,
    contents: RwLock<Arc<Contents>>,
    /// Held while the next contents are built, so that readers never wait for that.
    growing: Mutex<()>,
}

#[derive(Default)]
struct Contents {
    by_tag: HashMap<String, Arc<Masked>>,
    kinds: BTreeSet<String>,
    /// Finds each original, and also each placeholder, so that concealing twice changes nothing.
    finder: Option<AhoCorasick>,
    /// What stands for each of the finder's patterns.
    placeholders: Vec<String>,
}

impl Vault {
    /// An empty vault whose tags are made with `key`.
    pub fn new(key: Secret) -> Self {
        Self { key, contents: RwLock::default(), growing: Mutex::default() }
    }

    /// Whether nothing has been masked.
    pub fn is_empty(&self) -> bool {
        self.contents.read().by_tag.is_empty()
    }

    /// Those of `values` that are not here yet, by tag.
    pub fn unknown(&self, values: Vec<Masked>) -> Result<HashMap<String, Masked>, String> {
        let (contents, mut new) = (self.contents(), HashMap::new());
        for value in values {
            let mut tag = Digest::of_parts(&[self.key.expose(), value.original.expose()]).hex();
            tag.truncate(TAG_BYTES);
            match contents.by_tag.get(&tag).map(Arc::as_ref).or(new.get(&tag)) {
                None => _ = new.insert(tag, value),
                Some(known) if known.original.expose() == value.original.expose() => {}
                Some(_) => return Err("two values would share one placeholder".into()),
            }
        }
        let all = || contents.by_tag.values().map(Arc::as_ref).chain(new.values());
        let bytes = || all().map(|value| value.original.expose().len()).sum::<usize>();
        if !new.is_empty() && (all().count() > MAX_VALUES || bytes() > MAX_TOTAL_BYTES) {
            return Err(format!(
                "a session can mask at most {MAX_VALUES} values of {} MiB together",
                MAX_TOTAL_BYTES >> 20
            ));
        }
        Ok(new)
    }

    /// Adds values by tag. One that is already here keeps its kind.
    pub fn add(&self, values: HashMap<String, Masked>) {
        if values.is_empty() {
            return;
        }
        let _growing = self.growing.lock();
        let mut by_tag = self.contents().by_tag.clone();
        for (tag, value) in values {
            by_tag.entry(tag).or_insert_with(|| value.into());
        }
        let (mut patterns, mut placeholders) = (Vec::new(), Vec::new());
        for (tag, value) in &by_tag {
            let placeholder = format!("[{}_{tag}]", value.kind);
            patterns.extend([value.original.expose().to_owned(), placeholder.clone()]);
            placeholders.extend([placeholder.clone(), placeholder]);
        }
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        let finder = Some(finder.expect("the vault's limits are far below the automaton's"));
        let kinds = by_tag.values().map(|value| value.kind.clone()).collect();
        *self.contents.write() = Arc::new(Contents { by_tag, kinds, finder, placeholders });
    }

    /// The text with a placeholder for each original. It is borrowed if it holds none.
    pub fn conceal<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let contents = self.contents();
        let found = contents.finder.iter().flat_map(|finder| finder.find_iter(text));
        let changes = found.map(|hit| (hit.range(), contents.placeholders[hit.pattern()].as_str()));
        splice(text, changes.filter(|(range, placeholder)| text[range.clone()] != **placeholder))
    }

    /// The text with its original for each placeholder. It is borrowed if it holds none.
    pub fn restore<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let contents = self.contents();
        splice(text, contents.find(text).map(|(range, _, value)| (range, value.original.expose())))
    }

    /// Conceals a text in place.
    pub fn conceal_text(&self, text: &mut String) {
        if let Cow::Owned(concealed) = self.conceal(text) {
            *text = concealed;
        }
    }

    /// Conceals every string and key.
    pub fn conceal_json(&self, value: &mut Value) {
        if !self.is_empty() {
            change_strings(value, &mut |text| self.conceal_text(text));
        }
    }

    /// The event without originals, in its texts or in the call that it answers.
    pub fn concealed(&self, event: &Event) -> Event {
        let mut event = event.clone();
        event.texts_mut().into_iter().for_each(|text| self.conceal_text(text));
        match &mut event.data {
            EventData::ToolCall(call) | EventData::ToolResult { call: Some(call), .. } => {
                change_members(&mut call.arguments, &mut |text| self.conceal_text(text));
            }
            EventData::Network(destination) => self.conceal_text(&mut destination.host),
            _ => {}
        }
        event
    }

    /// Restores a call's arguments. Returns each distinct placeholder that it met, with its kind.
    pub fn restore_arguments(
        &self,
        arguments: &mut serde_json::Map<String, Value>,
    ) -> Vec<(String, String)> {
        let (contents, mut met) = (self.contents(), BTreeSet::new());
        change_members(arguments, &mut |text| {
            let named = |(_, tag, value): (_, &str, &Masked)| {
                (format!("[{}_{tag}]", value.kind), value.kind.clone())
            };
            met.extend(contents.find(text).map(named));
            if let Cow::Owned(restored) = self.restore(text) {
                *text = restored;
            }
        });
        met.into_iter().collect()
    }

    /// Whether an original stands in these bytes, as it is or inside a JSON string.
    pub fn is_exposed_by(&self, bytes: &[u8]) -> bool {
        let exposes = |text: &str| matches!(self.conceal(text), Cow::Owned(_));
        let within_json = || {
            let (mut json, mut found) = (serde_json::from_slice(bytes).unwrap_or_default(), false);
            change_strings(&mut json, &mut |text| found |= exposes(text));
            found
        };
        !self.is_empty() && (exposes(&String::from_utf8_lossy(bytes)) || within_json())
    }

    fn contents(&self) -> Arc<Contents> {
        Arc::clone(&self.contents.read())
    }
}

impl Contents {
    /// Each placeholder in a text, with its tag. Models sometimes drop the brackets.
    fn find<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (Range<usize>, &'a str, &'a Masked)> {
        let mut taken = 0;
        text.match_indices('_').filter_map(move |(at, _)| {
            let end = at + 1 + TAG_BYTES;
            let tag = text.get(at + 1..end)?;
            let value = self.by_tag.get(tag)?;
            let before = text.get(taken..at)?.strip_suffix(&value.kind)?;
            let brackets = usize::from(before.ends_with('[') && text[end..].starts_with(']'));
            taken = end + brackets;
            Some((at - value.kind.len() - brackets..taken, tag, &**value))
        })
    }
}

fn splice<'a, 'b>(
    text: &'a str,
    changes: impl Iterator<Item = (Range<usize>, &'b str)>,
) -> Cow<'a, str> {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in changes {
        result.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    if copied == 0 { text.into() } else { (result + &text[copied..]).into() }
}

fn change_strings(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(members) => change_members(members, change),
        _ => {}
    }
}

fn change_members(
    members: &mut serde_json::Map<String, Value>,
    change: &mut impl FnMut(&mut String),
) {
    for (mut key, mut value) in std::mem::take(members) {
        change(&mut key);
        change_strings(&mut value, change);
        members.insert(key, value);
    }
}
