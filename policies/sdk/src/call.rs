//! Reading a call's arguments, and naming the call in a question.

use serde::de::DeserializeOwned;

use crate::text::preview;
use crate::{Call, Result};

impl Call {
    /// The arguments, read into a type of your own.
    pub fn arguments_as<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.arguments())?)
    }

    /// `text`, followed by part of this call's digest.
    ///
    /// An approval for the session covers every later question in the same words. So a question
    /// that leaves out some of what it asks about needs this, to tell the call from any other.
    pub fn pin(&self, text: &str) -> String {
        format!("{text} (call {})", &self.digest()[..16])
    }

    /// The [`preview`] of what a question is about, [pinned](Self::pin) if that is not all of it.
    pub fn quote(&self, subject: &str) -> String {
        let shown = preview(subject);
        if shown == subject { shown } else { self.pin(&shown) }
    }

    /// The same for the first of several subjects, which is pinned if there are more.
    pub fn quote_first(&self, subjects: &[String]) -> Option<String> {
        match subjects {
            [] => None,
            [only] => Some(self.quote(only)),
            [first, ..] => Some(self.pin(&preview(first))),
        }
    }
}
