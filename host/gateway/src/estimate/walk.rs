//! The tokens in one value of a request.

use std::fmt;

use checkrein_wire::{holds_conversation, holds_own_json};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Estimate, PUNCTUATION, media, text};

/// The weight of a value under one of the request's own keys. What cannot be parsed counts as text.
pub fn weigh(key: &str, json: &str) -> Estimate {
    let walk = |json: &str| {
        let (mut total, verbatim) = (Estimate::default(), !holds_conversation(key));
        let value = Walk { total: &mut total, parent: "", key, verbatim };
        value.deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?;
        Some(total)
    };
    // An agent that cuts long output may leave half a surrogate pair, which the parser refuses.
    walk(json).or_else(|| walk(&json.replace("\\ud", "\\u3"))).unwrap_or_else(|| {
        let mut total = Estimate::default();
        text::weigh(json, &mut total);
        total
    })
}

/// Adds one JSON value to the total. The items of a list have the list's key.
struct Walk<'a> {
    total: &'a mut Estimate,
    parent: &'a str,
    key: &'a str,
    /// Whether the model reads this as text, whatever it looks like: a schema, or a call's input.
    verbatim: bool,
}

impl Walk<'_> {
    fn scalar<E>(self, value: impl ToString) -> Result<(), E> {
        text::weigh(&value.to_string(), self.total);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.total.add(PUNCTUATION, 100);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let attached = (!self.verbatim).then(|| media::tokens(self.parent, self.key, value));
        match attached.flatten() {
            Some(tokens) => self.total.add(tokens, 100),
            None => text::weigh(value, self.total),
        }
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar("null")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Walk { total: self.total, ..self })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            text::weigh(&key, self.total);
            let verbatim = self.verbatim || holds_own_json(&key);
            members.next_value_seed(Walk {
                total: self.total,
                parent: self.key,
                key: &key,
                verbatim,
            })?;
        }
        Ok(())
    }
}
