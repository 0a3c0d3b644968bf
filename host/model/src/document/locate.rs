//! Finds the line of a value.
//!
//! The YAML library gives positions only with errors. So this reads the document again and fails
//! on purpose at the value that is wanted.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::strict::KeyUnless;

/// The line of the value at `path`, or else of its nearest parent that is written out.
pub fn line(text: &str, path: &[String]) -> Option<usize> {
    (0..=path.len()).rev().find_map(|depth| {
        let arrived = Cell::new(false);
        let seek = Seek { path: &path[..depth], arrived: &arrived };
        let error = seek.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
        Some(error.location().filter(|_| arrived.get())?.line())
    })
}

#[derive(Clone, Copy)]
struct Seek<'a> {
    path: &'a [String],
    arrived: &'a Cell<bool>,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.arrived.set(self.path.is_empty());
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        if let Some((index, path)) = self.path.split_first() {
            for _ in 0..index.parse().unwrap_or(0_usize) {
                seq.next_element::<IgnoredAny>()?;
            }
            seq.next_element_seed(Seek { path, ..self })?;
        }
        Err(serde::de::Error::custom("here"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if let Some((wanted, path)) = self.path.split_first() {
            let is_last = |key: &str| {
                self.arrived.set(path.is_empty() && key == wanted);
                self.arrived.get()
            };
            while let Some(key) = map.next_key_seed(KeyUnless(is_last))? {
                if key == *wanted {
                    return map.next_value_seed(Seek { path, ..self });
                }
                map.next_value::<IgnoredAny>()?;
            }
        }
        Err(serde::de::Error::custom("here"))
    }
}
