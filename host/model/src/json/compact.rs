//! Writing any JSON in one form, without a tree of its values.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::Node;
use super::inside::string_length;

/// Appends one value as `serde_json` prints it, and refuses a key that appears twice.
pub(super) struct Compact<'a> {
    pub out: &'a mut Vec<u8>,
    /// Whether members are put in the order of their keys.
    pub sorts: bool,
}

impl Compact<'_> {
    fn inner(&mut self) -> Compact<'_> {
        Compact { out: self.out, sorts: self.sorts }
    }

    fn write<E: Error>(self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(self.out, &value).map_err(E::custom)
    }

    /// Closes a list or an object, each of whose entries has been followed by a comma.
    fn close(self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Compact<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Compact<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.write(())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.write(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.write(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.write(value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.write(value)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.write(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.out.push(b'[');
        while items.next_element_seed(self.inner())?.is_some() {
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        self.out.push(b'{');
        let first = self.out.len();
        let (mut spans, mut start) = (Vec::<Range<usize>>::new(), first);
        while members.next_key_seed(self.inner())?.is_some() {
            self.out.push(b':');
            members.next_value_seed(self.inner())?;
            self.out.push(b',');
            spans.push(start..self.out.len());
            start = self.out.len();
        }
        let key = |span: &Range<usize>| {
            let member = &self.out[span.clone()];
            let quoted = str::from_utf8(&member[..string_length(member)]).unwrap_or_default();
            Node(quoted).text().unwrap_or_default()
        };
        spans.sort_unstable_by_key(key);
        if let Some(pair) = spans.windows(2).find(|pair| key(&pair[0]) == key(&pair[1])) {
            let key = key(&pair[0]);
            return Err(Error::custom(format!(
                "duplicate key `{key}`; remove or rename one of them"
            )));
        }
        if self.sorts && !spans.is_sorted_by_key(|span| span.start) {
            let written = self.out.split_off(first);
            for span in spans {
                self.out.extend_from_slice(&written[span.start - first..span.end - first]);
            }
        }
        self.close(b'}');
        Ok(())
    }
}
