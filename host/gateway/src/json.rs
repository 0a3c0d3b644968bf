//! JSON that is read in place and changed by splices, so that untouched bytes stay as they are.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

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

    pub fn items(self) -> Result<Vec<Self>, Malformed> {
        if !self.is_array() {
            return Err(Malformed::new("a value that must be an array is not one"));
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.0)?;
        Ok(items.into_iter().map(|item| Self(item.get())).collect())
    }

    /// The members as they stand, duplicates included.
    pub fn members(self) -> Result<Vec<Member<'a>>, Malformed> {
        if !self.is_object() {
            return Err(Malformed::new("a value that must be an object is not one"));
        }
        Ok(serde_json::Deserializer::from_str(self.0).deserialize_map(Members)?)
    }

    pub fn object(self) -> Result<Object<'a>, Malformed> {
        self.holding(self.members()?)
    }

    fn holding(self, members: Vec<Member<'a>>) -> Result<Object<'a>, Malformed> {
        let mut seen = HashSet::new();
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
        let node = Node(text.trim_matches([' ', '\t', '\r', '\n']));
        if !node.is_object() {
            return Node(serde_json::from_str::<&RawValue>(text)?.get()).object();
        }
        // Finding the members also checks them, so a long history is read once here.
        let mut reader = serde_json::Deserializer::from_str(text);
        let members = reader.deserialize_map(Members)?;
        reader.end()?;
        node.holding(members)
    }

    fn member(&self, key: &str) -> Option<Node<'a>> {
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

/// Changes to one document. Every node given must come from it, and no two changes may overlap.
#[derive(Clone)]
pub struct Edits<'a> {
    source: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, splices: Vec::new() }
    }

    fn span(&self, node: Node<'a>) -> Range<usize> {
        let start = node.0.as_ptr().addr() - self.source.as_ptr().addr();
        start..start + node.0.len()
    }

    pub fn replace(&mut self, node: Node<'a>, json: String) {
        self.splices.push((self.span(node), json));
    }

    /// Sets a member of an object that has, and keeps, some other member.
    pub fn set(&mut self, object: &Object<'a>, key: &str, json: String) {
        match object.member(key) {
            Some(value) => self.replace(value, json),
            None => self.append(object.node, format!(",\"{key}\":{json}")),
        }
    }

    /// Inserts JSON text just before the closing quote or bracket of a node.
    pub fn append(&mut self, node: Node<'a>, json: String) {
        let end = self.span(node).end - 1;
        self.splices.push((end..end, json));
    }

    /// Removes members. Call it at most once for an object.
    pub fn remove_members(&mut self, object: &Object<'a>, keys: &[&str]) {
        let entries = object.members.iter().map(|member| {
            let goes = keys.iter().any(|key| member.name.eq_ignore_ascii_case(key));
            (self.span(member.key).start..self.span(member.value).end, goes)
        });
        self.remove(entries.collect());
    }

    /// Removes some of an array's items. Call it at most once for an array.
    pub fn remove_items(&mut self, all: &[Node<'a>], gone: &[Node<'a>]) {
        let gone: HashSet<_> = gone.iter().map(|item| self.span(*item)).collect();
        let spans = all.iter().map(|item| self.span(*item));
        self.remove(spans.map(|span| (span.clone(), gone.contains(&span))).collect());
    }

    /// An entry takes the comma before it, or the one after it if nothing before it stays.
    fn remove(&mut self, entries: Vec<(Range<usize>, bool)>) {
        let first_kept = entries.iter().position(|(_, goes)| !goes).unwrap_or(entries.len());
        for (index, (span, _)) in entries.iter().enumerate().filter(|(_, (_, goes))| *goes) {
            let range = if index > first_kept {
                entries[index - 1].0.end..span.end
            } else {
                span.start..entries.get(index + 1).map_or(span.end, |(next, _)| next.start)
            };
            self.splices.push((range, String::new()));
        }
    }

    pub fn apply(mut self) -> String {
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = String::with_capacity(self.source.len());
        let mut copied = 0;
        for (range, json) in &self.splices {
            result.push_str(&self.source[copied..range.start]);
            result.push_str(json);
            copied = range.end;
        }
        result + &self.source[copied..]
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

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<Member<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let (key, value) = (Node(key.get()), Node(value.get()));
            members.push(Member { name: key.string().unwrap_or_default(), key, value });
        }
        Ok(members)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_choice_of_items_can_be_removed() {
        let source = r#"{"a": [ 0 , 1,2 ,3 ] }"#;
        let all = Object::parse(source).unwrap().list("a").unwrap();
        for mask in 0..16 {
            let (gone, kept): (Vec<usize>, Vec<usize>) = (0..4).partition(|i| mask >> i & 1 == 1);
            let mut edits = Edits::new(source);
            edits.remove_items(&all, &gone.iter().map(|i| all[*i]).collect::<Vec<_>>());
            let result: Value = serde_json::from_str(&edits.apply()).unwrap();
            assert_eq!(result["a"], Value::from(kept));
        }
    }

    #[test]
    fn edits_leave_other_bytes_alone() {
        let source = r#" { "a" : 1.50, "b":"\u00e9", "c": null, "d": [] } "#;
        let object = Object::parse(source).unwrap();
        let mut edits = Edits::new(source);
        edits.set(&object, "c", "2".into());
        edits.set(&object, "e", "3".into());
        edits.remove_members(&object, &["d"]);
        assert_eq!(edits.apply(), r#" { "a" : 1.50, "b":"\u00e9", "c": 2 ,"e":3} "#);
    }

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
