//! How many tokens a request holds, without the model's tokenizer. It reads any wire.

mod media;
#[cfg(test)]
mod tests;
mod text;

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// A number for each kind of estimate.
#[derive(Clone, Copy)]
struct Pair {
    high: u64,
    likely: u64,
}

/// What a provider puts around any conversation, and what it adds to explain tools.
const FRAMING: Pair = Pair { high: 200, likely: 0 };
const TOOL_FRAMING: Pair = Pair { high: 600, likely: 100 };
/// The quotes and commas around one JSON value.
const PUNCTUATION: Pair = Pair { high: 2, likely: 1 };

/// An estimate of a request's input that errs high. Budgets rest on it.
pub fn input_tokens(body: &str) -> u64 {
    tally(body).high.div_ceil(100)
}

/// The best guess at a request's input.
pub fn likely_input_tokens(body: &str) -> u64 {
    tally(body).likely.div_ceil(100)
}

/// In hundredths of a token.
fn tally(body: &str) -> Pair {
    let walk = |json: &str| {
        let mut total = Pair { high: 0, likely: 0 };
        let root = Walk { total: &mut total, parent: "", key: "", depth: 0, verbatim: false };
        root.deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?;
        Some(total)
    };
    // An agent that cuts long output may leave half a surrogate pair, which the parser refuses.
    let walked = walk(body).or_else(|| walk(&body.replace("\\ud", "\\u3")));
    let mut total = walked.unwrap_or_else(|| {
        let mut total = Pair { high: 0, likely: 0 };
        text::weigh(body, &mut total);
        total
    });
    total.add(FRAMING, 100);
    total
}

impl Pair {
    fn add(&mut self, each: Self, times: u64) {
        self.high += each.high * times;
        self.likely += each.likely * times;
    }
}

/// Adds one JSON value to the total. The items of a list have the list's key.
struct Walk<'a> {
    total: &'a mut Pair,
    parent: &'a str,
    key: &'a str,
    /// How many objects are around it.
    depth: usize,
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
            let verbatim = match (self.depth, key.as_str()) {
                (0, "tools") => {
                    self.total.add(TOOL_FRAMING, 100);
                    true
                }
                (0, key) => !matches!(key, "messages" | "input" | "system"),
                (_, key) => self.verbatim || matches!(key, "input" | "tools"),
            };
            let (parent, depth) = (self.key, self.depth + 1);
            members.next_value_seed(Walk {
                total: self.total,
                parent,
                key: &key,
                depth,
                verbatim,
            })?;
        }
        Ok(())
    }
}
