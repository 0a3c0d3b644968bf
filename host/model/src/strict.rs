//! Reads JSON or YAML into a value, refusing duplicate keys.
//!
//! Parsers disagree on which duplicate wins, so a guard that accepted one could judge a different
//! value from the one that is acted on.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

/// The most values that are parsed into a tree, which takes at least 72 bytes for each value, however
/// short its text.
pub(crate) const MAX_VALUES: usize = 100_000;

pub(crate) fn has_too_many_values(json: &str) -> bool {
    json.len() > MAX_VALUES && crate::json::count_values(json) > MAX_VALUES
}

/// Parses one JSON value that holds at most 100,000 others, nested at most 128 deep.
pub fn json(text: &str) -> serde_json::Result<Value> {
    if has_too_many_values(text) {
        return Err(Error::custom(format!("it holds more than {MAX_VALUES} values")));
    }
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let value = Strict.deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

/// Reads one value in any format, and refuses a duplicate key.
pub struct Strict;

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value, list or map")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        Number::from_f64(value).map(Value::Number).ok_or_else(|| E::custom("use a finite number"))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| seq.next_element_seed(Strict).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = map.next_key_seed(KeyUnless(|key: &str| members.contains_key(key)))? {
            members.insert(key, map.next_value_seed(Strict)?);
        }
        Ok(members.into())
    }
}

/// Reads a key, and fails on one that the test picks out. Failing while the key is being read is
/// what gives the error that key's position.
struct KeyUnless<F>(F);

impl<'de, F: Fn(&str) -> bool> DeserializeSeed<'de> for KeyUnless<F> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<F: Fn(&str) -> bool> Visitor<'_> for KeyUnless<F> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        if (self.0)(key) {
            return Err(E::custom(format!("duplicate key `{key}`; remove or rename one of them")));
        }
        Ok(key.to_owned())
    }
}
