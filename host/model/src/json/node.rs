//! Values that are borrowed from the text of their document.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde_json::Value;

use super::inside::Inside;

/// The most items or members that are taken into a list. Iterators have no such limit.
pub const MOST_ENTRIES: usize = 50_000;
/// What is wrong with a piece of JSON, as a clause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl Malformed {
    /// A flaw, in these words.
    pub fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }
}

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("it is not valid JSON ({error})"))
    }
}

/// Text as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// JSON values as a JSON array.
pub fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

/// The text of one valid JSON value, borrowed from its document.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a>(pub(super) &'a str);

impl<'a> Node<'a> {
    /// A document that the host has written, or spliced from one that it checked.
    pub fn own(json: &'a str) -> Self {
        Self(json.trim_ascii())
    }

    /// Its JSON text.
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// Whether both are the same spot in the same document.
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    /// Whether it is an array.
    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether it is `null`.
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Whether it is a string.
    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// The text, if this is a string. Half a surrogate pair, which an agent leaves behind when it
    /// cuts long output, is read as replacement characters.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
            return Some(inner.into());
        }
        serde_json::Deserializer::from_str(self.0).deserialize_bytes(Lossy).ok().map(Cow::Owned)
    }

    /// The same, as a copy.
    pub fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// The value of an object's member that has exactly this key.
    pub fn field(self, key: &str) -> Option<Self> {
        self.entries().find(|member| member.name == key).map(|member| member.value)
    }

    /// The same for several keys, in one pass.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Option<Self>; N] {
        let mut values = [None; N];
        for member in self.entries() {
            if let Some(at) = keys.iter().position(|key| member.name == *key) {
                values[at].get_or_insert(member.value);
            }
        }
        values
    }

    /// The value of a member of a member, and so on.
    pub fn at(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |holder, key| holder.field(key))
    }

    /// The members of an object, one by one. Any other value has none.
    pub fn entries(self) -> impl Iterator<Item = Member<'a>> {
        members_in(Inside::of(if self.is_object() { self.0 } else { "{}" }))
    }

    /// The items of an array one by one, or else the value itself.
    pub fn each(self) -> impl Iterator<Item = Self> {
        let items = self.is_array().then(|| self.inside());
        items.into_iter().flatten().chain((!self.is_array()).then_some(self))
    }

    /// The value as a tree, unless it is too large for one.
    pub fn to_value(self) -> serde_json::Result<Value> {
        crate::strict::json(self.0)
    }

    /// The text of a string, or the JSON of any other value. Some servers send a call's arguments
    /// as an object, not as its text.
    pub fn string_or_raw(self) -> String {
        self.string().unwrap_or_else(|| self.0.into())
    }

    /// The items of an array.
    pub fn items(self) -> Result<Vec<Self>, Malformed> {
        if !self.is_array() {
            return Err(Malformed::new("a value that must be an array is not one"));
        }
        collect_limited(self.inside())
    }

    /// The items of an array, or the keys and values of an object in turn.
    pub fn inside(self) -> impl Iterator<Item = Self> {
        Inside::of(self.0).map(Self)
    }

    /// The members as they stand, duplicates included.
    pub fn members(self) -> Result<Vec<Member<'a>>, Malformed> {
        if !self.is_object() {
            return Err(Malformed::new("a value that must be an object is not one"));
        }
        collect_limited(self.entries())
    }

    /// A copy of the object that has these `members`, in which each change sets or leaves out the member of its key.
    pub(super) fn with(
        self,
        members: &[Member<'_>],
        changes: &[(&str, Option<&str>)],
        is_same_key: impl Fn(&str, &str) -> bool,
    ) -> String {
        let size = changes.iter().map(|(key, value)| key.len() + value.map_or(0, str::len) + 4);
        let mut text = String::with_capacity(self.0.len() + size.sum::<usize>());
        let write = |text: &mut String, (key, value): &(&str, Option<&str>)| {
            value.iter().for_each(|value| text.extend([&quote(key), ":", value, ","]));
        };
        text.push('{');
        for member in members {
            match changes.iter().find(|(key, _)| is_same_key(&member.name, key)) {
                Some(change) => write(&mut text, change),
                None => text.extend([member.key.0, ":", member.value.0, ","]),
            }
        }
        let is_new = |key| !members.iter().any(|member| is_same_key(&member.name, key));
        changes.iter().filter(|(key, _)| is_new(key)).for_each(|change| write(&mut text, change));
        text.truncate(text.trim_end_matches(',').len());
        text + "}"
    }
}

/// One key and its value.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// Its key, as text.
    pub name: Cow<'a, str>,
    /// Its value.
    pub value: Node<'a>,
    pub(super) key: Node<'a>,
}

pub(super) fn members_in<'a>(
    mut inside: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = Member<'a>> {
    std::iter::from_fn(move || {
        let (key, value) = (Node(inside.next()?), Node(inside.next()?));
        Some(Member { name: key.text().unwrap_or_default(), key, value })
    })
}

pub(super) fn too_many_entries() -> Malformed {
    Malformed(format!("a list or an object has more than {MOST_ENTRIES} entries"))
}

pub(super) fn collect_limited<T>(entries: impl Iterator<Item = T>) -> Result<Vec<T>, Malformed> {
    let entries: Vec<T> = entries.take(MOST_ENTRIES + 1).collect();
    if entries.len() > MOST_ENTRIES {
        return Err(too_many_entries());
    }
    Ok(entries)
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // The strict check is several times faster.
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), Into::into))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_hide_the_rest_of_a_string() {
        let text = Node::own(r#""x\ud83d y""#).text().unwrap();
        assert!(text.starts_with('x') && text.ends_with(" y"), "{text}");
    }
}
