//! The kinds of audit record, and of a policy's step in one.

use checkrein_model::Phase;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What an audit record is of. It is stored and shown as `phase`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    /// The decision on an event.
    Event(Phase),
    /// A change that a person or the host made.
    Change,
}

impl RecordKind {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        Phase::ALL.into_iter().map(Self::Event).chain([Self::Change])
    }

    /// The event's type, or `change`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Event(phase) => phase.name(),
            Self::Change => "change",
        }
    }

    /// The kind with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.name() == name)
    }
}

impl Serialize for RecordKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for RecordKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("its `phase` is not known"))
    }
}

/// A policy's verdict without its reason, or its failure to give one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "they are the verdicts' own names")]
pub enum StepVerdict {
    Abstain,
    Allow,
    Ask,
    Deny,
    Error,
}

impl StepVerdict {
    /// Its name in a record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Abstain => "abstain",
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
            Self::Error => "error",
        }
    }
}
