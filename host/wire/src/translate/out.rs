//! Writing JSON into one buffer, so that a long history is copied once.

use std::fmt::{Display, Write};

use checkrein_model::json::quote;

/// A document that is being written. Keys are the gateway's own, and need no escapes.
pub struct JsonWriter(String);

impl JsonWriter {
    /// One object, with room for about this many bytes.
    pub fn document<E>(
        bytes: usize,
        members: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<String, E> {
        let mut out = Self(String::with_capacity(bytes));
        out.item(members).map(|()| out.0)
    }

    /// A member whose value is JSON already.
    pub fn raw(&mut self, key: &str, json: &str) -> &mut Self {
        self.key(key).0.push_str(json);
        self
    }

    /// The same, unless there is no value.
    pub fn some(&mut self, key: &str, json: Option<impl AsRef<str>>) -> &mut Self {
        match json {
            Some(json) => self.raw(key, json.as_ref()),
            None => self,
        }
    }

    pub fn text(&mut self, key: &str, text: &str) -> &mut Self {
        self.raw(key, &quote(text))
    }

    /// A member whose value displays as JSON, such as a number.
    pub fn value(&mut self, key: &str, value: impl Display) -> &mut Self {
        _ = write!(self.key(key).0, "{value}");
        self
    }

    /// A member that is one string, made of these JSON strings with a blank line between them.
    pub fn joined<'t>(
        &mut self,
        key: &str,
        strings: impl IntoIterator<Item = &'t str>,
    ) -> &mut Self {
        self.key(key).0.push('"');
        for (index, string) in strings.into_iter().enumerate() {
            self.0.extend([if index == 0 { "" } else { r"\n\n" }, &string[1..string.len() - 1]]);
        }
        self.0.push('"');
        self
    }

    pub fn object<R>(&mut self, key: &str, members: impl FnOnce(&mut Self) -> R) -> R {
        self.key(key).between('{', members, '}')
    }

    pub fn list<R>(&mut self, key: &str, items: impl FnOnce(&mut Self) -> R) -> R {
        self.key(key).between('[', items, ']')
    }

    /// A list of items that are JSON already. An empty one is left out.
    pub fn list_if_any(&mut self, key: &str, items: &[&str]) {
        if !items.is_empty() {
            self.list(key, |out| items.iter().for_each(|it| out.raw_item(it)));
        }
    }

    /// An object in a list.
    pub fn item<R>(&mut self, members: impl FnOnce(&mut Self) -> R) -> R {
        self.separate();
        self.between('{', members, '}')
    }

    /// An item of a list that is JSON already.
    pub fn raw_item(&mut self, json: &str) {
        self.separate();
        self.0.push_str(json);
    }

    fn between<R>(&mut self, open: char, inside: impl FnOnce(&mut Self) -> R, close: char) -> R {
        self.0.push(open);
        let result = inside(self);
        self.0.push(close);
        result
    }

    fn key(&mut self, key: &str) -> &mut Self {
        self.separate();
        self.0.extend(["\"", key, "\":"]);
        self
    }

    fn separate(&mut self) {
        if !matches!(self.0.as_bytes().last(), None | Some(b'{' | b'[')) {
            self.0.push(',');
        }
    }
}
