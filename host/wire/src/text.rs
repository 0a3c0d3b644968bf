//! A text of a request. Most of a history has been judged before, so it is decoded only if it is read.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use checkrein_model::json::Node;

pub struct Text<'a> {
    /// The JSON string that it stands in, unless it was put together from several.
    string: Option<Node<'a>>,
    decoded: OnceLock<Cow<'a, str>>,
}

impl<'a> Text<'a> {
    pub fn of(string: Node<'a>) -> Self {
        Self { string: Some(string), decoded: OnceLock::new() }
    }

    /// The text's form and its undecoded bytes, which together identify it without decoding it.
    pub fn as_written(&self) -> [&str; 2] {
        self.string.map_or_else(|| ["text", self], |string| ["json", string.raw()])
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.as_written(), ["text", ""] | ["json", "\"\""])
    }

    pub fn is_longer_than(&self, bytes: usize) -> bool {
        self.as_written()[1].len() > bytes && self.len() > bytes
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        Self { string: None, decoded: Cow::from(text).into() }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.decoded.get_or_init(|| self.string.and_then(Node::text).unwrap_or_default())
    }
}
