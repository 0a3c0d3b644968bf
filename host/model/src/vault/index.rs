//! Finding originals and placeholders in text.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{Masked, TAG_BYTES, json_escaped};

/// All of a vault's values, in batches. A batch is merged into the one before once it is half that
/// size, so a new value costs little however many there are, and the batches stay few.
#[derive(Clone, Default)]
pub struct Index {
    batches: Vec<Arc<Batch>>,
    pub kinds: BTreeSet<String>,
    pub values: usize,
    pub bytes: usize,
}

struct Batch {
    by_tag: HashMap<String, Masked>,
    finder: AhoCorasick,
    /// For each of the finder's patterns.
    forms: Vec<Form>,
}

/// One way in which an original can be written.
struct Form {
    placeholder: String,
    is_escaped: bool,
    /// Whether it has no letters. Such an original does not match inside a longer run of digits.
    is_number: bool,
}

impl Index {
    pub fn get(&self, tag: &str) -> Option<&Masked> {
        self.batches.iter().find_map(|batch| batch.by_tag.get(tag))
    }

    /// Adds values that are not here yet.
    pub fn add(&mut self, mut by_tag: HashMap<String, Masked>) {
        self.kinds.extend(by_tag.values().map(|value| value.kind.clone()));
        self.values += by_tag.len();
        self.bytes += by_tag.values().map(|value| value.original.expose().len()).sum::<usize>();
        while let Some(last) = self.batches.pop_if(|last| last.by_tag.len() <= 2 * by_tag.len()) {
            by_tag.extend(last.by_tag.clone());
        }
        self.batches.push(Batch::new(by_tag).into());
    }

    /// Each original in a text, with its placeholder. Where they overlap the first wins, and then
    /// the longest. None is found inside a placeholder, so concealing twice changes nothing.
    pub fn originals<'a>(&'a self, text: &str) -> Vec<(Range<usize>, &'a str)> {
        let is_digit = |at: Option<usize>| {
            at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_digit)
        };
        let splits_digits = |at: usize| is_digit(at.checked_sub(1)) && is_digit(Some(at));
        let mut found: Vec<(Range<usize>, Option<&Form>)> = Vec::new();
        for batch in &self.batches {
            let hits = batch
                .finder
                .find_overlapping_iter(text)
                .map(|hit| (hit.range(), &batch.forms[hit.pattern()]));
            let whole = hits.filter(|(at, form)| {
                !form.is_number || !(splits_digits(at.start) || splits_digits(at.end))
            });
            found.extend(whole.map(|(at, form)| (at, Some(form))));
        }
        if found.is_empty() {
            return Vec::new();
        }
        found.extend(self.placeholders(text).map(|(at, ..)| (at, None)));
        found.sort_by_key(|(at, form)| {
            (at.start, usize::MAX - at.end, form.map(|form| form.is_escaped))
        });
        let mut taken = 0;
        let apart = found.into_iter().filter(|(at, _)| {
            at.start >= taken && {
                taken = at.end;
                true
            }
        });
        apart.filter_map(|(at, form)| Some((at, form?.placeholder.as_str()))).collect()
    }

    /// Each placeholder in a text, with its tag. Models sometimes drop the brackets.
    pub fn placeholders<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (Range<usize>, &'a str, &'a Masked)> {
        let mut taken = 0;
        text.match_indices('_').filter_map(move |(at, _)| {
            let end = at + 1 + TAG_BYTES;
            let tag = text
                .get(at + 1..end)
                .filter(|tag| tag.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            let value = self.get(tag)?;
            let before = text.get(taken..at)?.strip_suffix(&value.kind)?;
            let brackets = usize::from(before.ends_with('[') && text[end..].starts_with(']'));
            taken = end + brackets;
            Some((at - value.kind.len() - brackets..taken, tag, value))
        })
    }
}

impl Batch {
    fn new(by_tag: HashMap<String, Masked>) -> Self {
        let (mut patterns, mut forms) = (Vec::new(), Vec::new());
        for (tag, value) in &by_tag {
            let original = value.original.expose();
            let is_number = !original.contains(|c: char| c.is_ascii_alphabetic());
            let escaped = Some(json_escaped(original)).filter(|escaped| escaped != original);
            for (pattern, is_escaped) in
                [(original.to_owned(), false)].into_iter().chain(escaped.map(|text| (text, true)))
            {
                patterns.push(pattern);
                forms.push(Form { placeholder: value.placeholder(tag), is_escaped, is_number });
            }
        }
        // Building a DFA takes time quadratic in a long, repetitive original.
        let finder =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns);
        Self {
            by_tag,
            finder: finder.expect("the vault's limits are far below the automaton's"),
            forms,
        }
    }
}
