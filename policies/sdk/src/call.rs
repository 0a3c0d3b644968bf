//! Reading a call's arguments, and naming the call in a question.

use serde::de::DeserializeOwned;

use crate::text::preview;
use crate::{Call, Result};

impl Call {
    /// The arguments, read into a type of your own.
    pub fn arguments_as<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.arguments())?)
    }

    /// `text`, followed by part of this call's digest, by which a person can tell two calls apart
    /// when a question shows only what they have in common.
    pub fn pin(&self, text: &str) -> String {
        format!("{text} (call {})", &self.digest()[..16])
    }

    /// What a question is about, as its [`preview`].
    pub fn quote(&self, subject: &str) -> String {
        preview(subject)
    }

    /// The same for the first of several subjects, with the number of the others.
    pub fn quote_first(&self, subjects: &[String]) -> Option<String> {
        let first = self.quote(subjects.first()?);
        Some(if subjects.len() == 1 {
            first
        } else {
            format!("{first}, and {} more", subjects.len() - 1)
        })
    }
}
