//! JSON that is checked once, and then read in place.

mod edits;
mod inside;

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::edits::Edits;
use self::inside::Inside;

/// What is wrong with a piece of JSON, as a clause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl Malformed {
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
    Value::from(text).to_string()
}

/// JSON values as a JSON array.
pub fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

/// The text of one valid JSON value, borrowed from its document.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a>(&'a str);

impl<'a> Node<'a> {
    /// A document that the gateway has written, or spliced from one that it checked.
    pub fn own(json: &'a str) -> Self {
        Self(json.trim_ascii())
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    /// Whether both are the same spot in the same document.
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// The text, if this is a string. Half a surrogate pair, which an agent leaves behind when it
    /// cuts long output, is read as replacement characters.
    pub fn string(self) -> Option<String> {
        let mut reader = serde_json::Deserializer::from_str(self.0);
        self.0.starts_with('"').then(|| reader.deserialize_bytes(Lossy).ok())?
    }

    /// The text of a string, or the JSON of any other value. Some servers send a call's arguments
    /// as an object, not as its text.
    pub fn string_or_raw(self) -> String {
        self.string().unwrap_or_else(|| self.0.into())
    }

    pub fn items(self) -> Result<Vec<Self>, Malformed> {
        if !self.is_array() {
            return Err(Malformed::new("a value that must be an array is not one"));
        }
        Ok(self.inside().collect())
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
        let (mut inside, mut members) = (self.inside(), Vec::new());
        while let Some((key, value)) = inside.next().zip(inside.next()) {
            members.push(Member { name: key.string().unwrap_or_default(), key, value });
        }
        Ok(members)
    }

    pub fn object(self) -> Result<Object<'a>, Malformed> {
        let (members, mut seen) = (self.members()?, HashSet::new());
        match members.iter().find(|member| !seen.insert(member.name.to_ascii_lowercase())) {
            Some(twice) => Err(Malformed(format!("the key `{}` appears twice", twice.name))),
            None => Ok(Object { node: self, members }),
        }
    }
}

/// One key and its value.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub name: String,
    pub value: Node<'a>,
    key: Node<'a>,
}

/// A JSON object in which no key appears twice.
///
/// Keys match in any case, because servers written in Go read `Content` as `content`.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    pub node: Node<'a>,
    pub members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        Node(serde_json::from_str::<&RawValue>(text)?.get()).object()
    }

    /// A member that is present, even as null.
    pub fn member(&self, key: &str) -> Option<Node<'a>> {
        self.members.iter().find(|member| member.name.eq_ignore_ascii_case(key)).map(|m| m.value)
    }

    /// A member that is present and not null.
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.member(key).filter(|value| value.0 != "null")
    }

    pub fn require(&self, key: &str) -> Result<Node<'a>, Malformed> {
        self.get(key).ok_or_else(|| Malformed(format!("`{key}` is missing")))
    }

    /// A string member, which is empty if absent.
    pub fn text(&self, key: &str) -> Result<String, Malformed> {
        let Some(value) = self.get(key) else { return Ok(String::new()) };
        value.string().ok_or_else(|| Malformed(format!("`{key}` is not a string")))
    }

    /// An array member, which is empty if absent.
    pub fn list(&self, key: &str) -> Result<Vec<Node<'a>>, Malformed> {
        let items = self.get(key).map_or(Ok(Vec::new()), Node::items);
        items.map_err(|_| Malformed(format!("`{key}` is not an array")))
    }

    pub fn child(&self, key: &str) -> Result<Option<Self>, Malformed> {
        self.get(key).map(Node::object).transpose()
    }

    /// An object member, which is empty if absent. The empty one is in no document, so it cannot
    /// be edited in place.
    pub fn child_or_empty(&self, key: &str) -> Result<Self, Malformed> {
        self.get(key).unwrap_or(Node("{}")).object()
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.get(key)?.0.parse().ok()
    }

    /// A boolean member, which is false if absent.
    pub fn flag(&self, key: &str) -> Result<bool, Malformed> {
        let flag = self.get(key).map_or(Ok(false), |value| value.0.parse());
        flag.map_err(|_| Malformed(format!("`{key}` is not true or false")))
    }

    /// A copy with each of these members set to some JSON, or left out.
    pub fn with(&self, changes: &[(&str, Option<&str>)]) -> String {
        let write = |(key, value): &(&str, Option<&str>)| Some(format!("\"{key}\":{}", (*value)?));
        let kept = self.members.iter().filter_map(|member| {
            match changes.iter().find(|(key, _)| member.name.eq_ignore_ascii_case(key)) {
                Some(change) => write(change),
                None => Some(format!("{}:{}", member.key.0, member.value.0)),
            }
        });
        let added = changes.iter().filter(|(key, _)| self.member(key).is_none()).filter_map(write);
        format!("{{{}}}", kept.chain(added).collect::<Vec<_>>().join(","))
    }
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
    fn a_key_is_a_duplicate_however_it_is_spelt() {
        for source in [r#"{"a":1,"a":2}"#, r#"{"a":1,"\u0061":2}"#, r#"{"a":1,"A":2}"#] {
            assert!(Object::parse(source).is_err(), "{source}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_does_not_hide_the_rest_of_a_string() {
        let text = Object::parse(r#"{"a":"x\ud83d y"}"#).unwrap().text("a").unwrap();
        assert!(text.starts_with('x') && text.ends_with(" y"), "{text}");
    }
}
