//! A JSON value that is kept as its text.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeSeed, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::compact::Compact;
use super::inside::string_length;
use super::{Node, quote};

/// One JSON value with no white space. Clones share the text, and equal values have equal texts.
#[derive(Clone)]
pub struct Json(Arc<RawValue>);

impl Json {
    /// Reads one value, nested at most 128 deep, in which no key appears twice. Parsers disagree on
    /// which duplicate wins, so a guard could judge another value than the one that is acted on.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let out = rewritten(text, false)?;
        Self::stored(String::from_utf8(out).map_err(Error::custom)?)
    }

    /// Takes back the text of an earlier value, which is checked and not rewritten.
    pub fn stored(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).map(|raw| Self(raw.into()))
    }

    /// The JSON of anything whose maps have text for keys.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("its keys are text").into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// The value, to be read in place.
    pub fn node(&self) -> Node<'_> {
        Node(self.as_str())
    }

    /// The text with the members of every object in the order of their keys.
    pub fn sorted(&self) -> Cow<'_, str> {
        let sorted = rewritten(self.as_str(), true).ok().and_then(|it| String::from_utf8(it).ok());
        sorted.map_or(self.as_str().into(), Cow::Owned)
    }

    /// A copy of an object in which these members are set, or left out.
    pub fn with(&self, changes: &[(&str, Option<Json>)]) -> Self {
        let changes = changes.iter().map(|(key, value)| (*key, value.as_ref().map(Self::as_str)));
        let members = Vec::from_iter(self.node().entries());
        Self::spliced(self.node().with(&members, &Vec::from_iter(changes), str::eq))
    }

    /// Each string that is not a key.
    pub fn strings(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.scalars().filter(|it| !it.is_key).filter_map(|it| it.node.text())
    }

    /// Replaces each string that is not a key, and for which `change` gives another.
    pub fn change_strings(&mut self, mut change: impl FnMut(&str) -> Option<String>) {
        self.change(|it| if it.is_key { None } else { change(&it.node.text()?) });
    }

    /// The same for every string, key and number. A number that is changed becomes a string.
    pub fn change_all(&mut self, mut change: impl FnMut(&str) -> Option<String>) {
        self.change(|it| change(&it.node.text().unwrap_or(it.node.0.into())));
    }

    fn change(&mut self, mut change: impl FnMut(&Scalar<'_>) -> Option<String>) {
        let (text, mut changed, mut copied) = (self.as_str(), String::new(), 0);
        for scalar in self.scalars() {
            if let Some(new) = change(&scalar) {
                changed.extend([&text[copied..scalar.start], &quote(&new)]);
                copied = scalar.start + scalar.node.0.len();
            }
        }
        if copied > 0 {
            *self = Self::spliced(changed + &text[copied..]);
        }
    }

    /// Each string and number, at any depth.
    fn scalars(&self) -> impl Iterator<Item = Scalar<'_>> {
        let (text, mut end) = (self.as_str(), 0);
        std::iter::from_fn(move || {
            let begins = |byte: u8| matches!(byte, b'"' | b'-' | b'0'..=b'9');
            let start = end + text[end..].bytes().position(begins)?;
            let rest = &text.as_bytes()[start..];
            let length = match rest[0] {
                b'"' => string_length(rest),
                _ => rest.iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count(),
            };
            end = start + length;
            let is_key = rest.get(length) == Some(&b':');
            Some(Scalar { start, node: Node(&text[start..end]), is_key })
        })
    }

    fn spliced(text: String) -> Self {
        Self::stored(text).expect("valid JSON was put in the place of valid JSON")
    }
}

struct Scalar<'a> {
    start: usize,
    node: Node<'a>,
    is_key: bool,
}

fn rewritten(text: &str, sorts: bool) -> serde_json::Result<Vec<u8>> {
    let (mut out, mut reader) =
        (Vec::with_capacity(text.len() + 1), serde_json::Deserializer::from_str(text));
    Compact { out: &mut out, sorts }.deserialize(&mut reader)?;
    reader.end().map(|()| out)
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut out = Vec::new();
        Compact { out: &mut out, sorts: false }.deserialize(deserializer)?;
        Self::stored(String::from_utf8(out).map_err(Error::custom)?).map_err(Error::custom)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Value::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Value::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::json::inside::tests::value;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

        /// Stored digests were made from the text of a `serde_json::Value`, so the two texts must be the same.
        #[test]
        fn it_has_the_text_that_a_tree_would_have(mut value in value()) {
            let json = Json::parse(&format!("{value:#}")).unwrap();
            prop_assert_eq!(json.as_str(), value.to_string());
            value.sort_all_objects();
            prop_assert_eq!(json.sorted(), value.to_string());
        }
    }

    #[test]
    fn strings_are_changed_with_or_without_keys_and_numbers() {
        let original = Json::from(json!({"1": ["1", 1, true, {"a": "\"1"}], "b": -1.5}));
        let change = |text: &str| text.contains('1').then(|| text.replace('1', "\n"));
        let (mut strings, mut all) = (original.clone(), original);
        strings.change_strings(change);
        all.change_all(change);
        assert_eq!(strings, json!({"1": ["\n", 1, true, {"a": "\"\n"}], "b": -1.5}).into());
        assert_eq!(all, json!({"\n": ["\n", "\n", true, {"a": "\"\n"}], "b": "-\n.5"}).into());
    }

    #[test]
    fn members_are_set_in_their_place_added_and_left_out() {
        let changes = [("a", None), ("b", Some(Json::of(","))), ("d", Some(Json::of(&4)))];
        let changed = Json::from(json!({"a": 1, "b": 2, "c": 3})).with(&changes);
        assert_eq!(changed.as_str(), r#"{"b":",","c":3,"d":4}"#);
    }
}
