//! Masked originals, and the placeholders that stand for them.

mod index;
mod stream;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub use stream::Unmasker;

use self::index::Index;
use crate::{Digest, Event, EventData, Json, Secret, ToolCall};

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

    fn placeholder(&self, tag: &str) -> String {
        format!("[{}_{tag}]", self.kind)
    }
}

/// Whether a text holds what looks like a placeholder, of any vault.
pub fn has_placeholder(text: &str) -> bool {
    count_placeholders(text) > 0
}

/// How many such placeholders a text holds.
pub fn count_placeholders(text: &str) -> usize {
    let is_tag =
        |tag: &str| tag.len() == TAG_BYTES && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let bracketed = text.split('[').skip(1).filter_map(|rest| rest.split_once(']'));
    bracketed
        .filter(|(inner, _)| inner.rsplit_once('_').is_some_and(|(_, tag)| is_tag(tag)))
        .count()
}

/// The kind of text that an original is put back into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Setting {
    /// Any text.
    #[default]
    Prose,
    /// A JSON document, in whose strings it must be escaped.
    Json,
}

/// The masked values of one session tree. It only grows.
///
/// A placeholder is `[KIND_tag]`. The tag is a keyed digest of the original, so it does not depend
/// on the order in which values are found, and no text can hold one by accident.
pub struct Vault {
    key: Secret,
    contents: RwLock<Arc<Index>>,
    /// Held while the next contents are built, so that readers never wait for that.
    growing: Mutex<()>,
}

impl Vault {
    /// An empty vault whose tags are made with `key`.
    pub fn new(key: Secret) -> Self {
        Self { key, contents: RwLock::default(), growing: Mutex::default() }
    }

    /// Whether nothing has been masked.
    pub fn is_empty(&self) -> bool {
        self.contents.read().values == 0
    }

    /// Those of `values` that are not here yet, by tag.
    pub fn unknown(&self, values: Vec<Masked>) -> Result<HashMap<String, Masked>, String> {
        let (contents, mut new) = (self.contents(), HashMap::new());
        for value in values {
            let mut tag = Digest::of_parts(&[self.key.expose(), value.original.expose()]).hex();
            tag.truncate(TAG_BYTES);
            match contents.get(&tag).or(new.get(&tag)) {
                None => _ = new.insert(tag, value),
                Some(known) if known.original.expose() == value.original.expose() => {}
                Some(_) => return Err("two values would share one placeholder".into()),
            }
        }
        let bytes: usize = new.values().map(|value| value.original.expose().len()).sum();
        if contents.values + new.len() > MAX_VALUES || contents.bytes + bytes > MAX_TOTAL_BYTES {
            return Err(format!(
                "a session can mask at most {MAX_VALUES} values of {} MiB together",
                MAX_TOTAL_BYTES >> 20
            ));
        }
        Ok(new)
    }

    /// Adds values by tag. One that is already here keeps its kind. Thousands take a while.
    pub fn add(&self, mut values: HashMap<String, Masked>) {
        let _growing = self.growing.lock();
        let mut contents = Index::clone(&self.contents());
        values.retain(|tag, _| contents.get(tag).is_none());
        if !values.is_empty() {
            contents.add(values);
            *self.contents.write() = contents.into();
        }
    }

    /// The text with a placeholder for each original, also for one that is escaped as in JSON. It is
    /// borrowed if it holds none.
    pub fn conceal<'a>(&self, text: &'a str) -> Cow<'a, str> {
        conceal(&self.contents(), text)
    }

    /// The text with its original for each placeholder. It is borrowed if it holds none.
    pub fn restore<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.restore_in(text, Setting::Prose)
    }

    /// The same, in text of any kind.
    pub fn restore_in<'a>(&self, text: &'a str, setting: Setting) -> Cow<'a, str> {
        let contents = self.contents();
        let changes = contents.placeholders(text).map(|(at, _, value)| match setting {
            Setting::Prose => (at, value.original.expose().into()),
            Setting::Json => (at, json_escaped(value.original.expose()).into()),
        });
        splice(text, changes)
    }

    /// Conceals a text in place.
    pub fn conceal_text(&self, text: &mut String) {
        if let Cow::Owned(concealed) = self.conceal(text) {
            *text = concealed;
        }
    }

    /// Conceals every string, key and number.
    pub fn conceal_json(&self, json: &mut Json) {
        if !self.is_empty() {
            let contents = self.contents();
            json.change_all(|text| owned(conceal(&contents, text)));
        }
    }

    /// The event without originals, in its texts or in the call that it answers.
    pub fn concealed(&self, event: &Event) -> Event {
        let mut event = event.clone();
        // A call's texts leave out its keys and numbers, so its arguments are swept whole below.
        if !matches!(event.data, EventData::ToolCall(_)) {
            event.change_texts(|text| owned(self.conceal(text)));
        }
        match &mut event.data {
            EventData::ToolCall(call) | EventData::ToolResult { call: Some(call), .. } => {
                self.conceal_json(&mut call.arguments);
            }
            EventData::Network(destination) => self.conceal_text(&mut destination.host),
            EventData::HttpRequest(request) => {
                self.conceal_text(&mut request.host);
                request.refs.iter_mut().for_each(|update| self.conceal_text(&mut update.name));
            }
            EventData::FileChange(change) => {
                change.call.iter_mut().for_each(|call| self.conceal_json(&mut call.arguments));
                for file in &mut change.changes {
                    (file.before, file.after) = (None, None);
                    file.from
                        .iter_mut()
                        .chain(&mut file.target)
                        .chain([&mut file.path])
                        .for_each(|it| self.conceal_text(it));
                }
            }
            _ => {}
        }
        event
    }

    /// Restores every string and key. Returns each distinct placeholder that it met, with its kind.
    pub fn restore_json(&self, json: &mut Json) -> Vec<(String, String)> {
        let (contents, mut met) = (self.contents(), BTreeSet::new());
        json.change_all(|text| {
            let named =
                |(_, tag, value): (_, &str, &Masked)| (value.placeholder(tag), value.kind.clone());
            met.extend(contents.placeholders(text).map(named));
            owned(self.restore(text))
        });
        met.into_iter().collect()
    }

    /// The same for a call's arguments. If two keys then become one, the call is malformed.
    pub fn restore_call(&self, call: &mut ToolCall) -> Vec<(String, String)> {
        let met = self.restore_json(&mut call.arguments);
        if !met.is_empty() && Json::parse(call.arguments.as_str()).is_err() {
            call.flaw.get_or_insert("one key of its arguments is a placeholder for another".into());
        }
        met
    }

    /// Whether an original stands in these bytes, as it is or inside a JSON string.
    pub fn is_exposed_by(&self, bytes: &[u8]) -> bool {
        if self.is_empty() {
            return false;
        }
        let text = String::from_utf8_lossy(bytes);
        let within_json = |json: Json| {
            let mut concealed = json.clone();
            self.conceal_json(&mut concealed);
            concealed != json
        };
        owned(self.conceal(&text)).is_some()
            || text.contains('\\') && Json::stored(text.into_owned()).is_ok_and(within_json)
    }

    /// How many values have been masked. While it stays the same, so does what [`Self::conceal`] gives.
    pub fn size(&self) -> usize {
        self.contents.read().values
    }

    fn contents(&self) -> Arc<Index> {
        Arc::clone(&self.contents.read())
    }
}

/// Text as it stands between the quotes of a JSON string.
fn json_escaped(text: &str) -> String {
    let quoted = crate::json::quote(text);
    quoted[1..quoted.len() - 1].into()
}

fn splice<'a, 'b>(
    text: &'a str,
    changes: impl Iterator<Item = (Range<usize>, Cow<'b, str>)>,
) -> Cow<'a, str> {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in changes {
        result.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    if copied == 0 { text.into() } else { (result + &text[copied..]).into() }
}

fn conceal<'a>(contents: &Index, text: &'a str) -> Cow<'a, str> {
    splice(text, contents.originals(text).into_iter().map(|(at, with)| (at, with.into())))
}

/// The text, if it was changed.
fn owned(text: Cow<'_, str>) -> Option<String> {
    if let Cow::Owned(changed) = text { Some(changed) } else { None }
}
