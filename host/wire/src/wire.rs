//! The model APIs that agents and providers speak.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::ProviderFormat;
use crate::{Format, chat, converse, gemini, messages, responses};

/// A request and response format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Wire {
    /// OpenAI's Chat Completions.
    Chat,
    /// Anthropic's Messages.
    Messages,
    /// OpenAI's Responses.
    Responses,
    /// Google's Gemini API.
    Gemini,
}

/// A format that a provider takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderWire {
    /// Amazon Bedrock's Converse.
    Converse,
    /// One that the gateway also serves.
    #[serde(untagged)]
    Served(Wire),
}

/// How the events of a streamed reply are set apart.
pub enum Framing {
    /// As server-sent events.
    ServerSent,
    /// As AWS's binary frames. The function takes a frame's type, name and payload, and gives the event's data.
    AwsFrames(fn(&str, &str, &str) -> String),
}

impl ProviderWire {
    /// How its streams are framed.
    pub fn framing(self) -> Framing {
        match self {
            Self::Served(_) => Framing::ServerSent,
            Self::Converse => Framing::AwsFrames(converse::frame_data),
        }
    }

    pub(crate) fn format(self) -> &'static dyn ProviderFormat {
        match self {
            Self::Served(wire) => wire.format(),
            Self::Converse => &converse::Converse,
        }
    }
}

impl fmt::Display for ProviderWire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Served(wire) => wire.fmt(f),
            Self::Converse => f.write_str("Bedrock Converse"),
        }
    }
}

impl Wire {
    /// Every wire that the gateway serves.
    pub const ALL: [Self; 4] = [Self::Chat, Self::Messages, Self::Responses, Self::Gemini];

    /// The name that adapters use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Messages => "messages",
            Self::Responses => "responses",
            Self::Gemini => "gemini",
        }
    }

    /// The wire with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|wire| wire.name() == name)
    }

    /// What reads and writes it.
    pub fn format(self) -> &'static dyn Format {
        match self {
            Self::Chat => &chat::Chat,
            Self::Messages => &messages::Messages,
            Self::Responses => &responses::Responses,
            Self::Gemini => &gemini::Gemini,
        }
    }

    /// Whether a thinking block's signature also covers all that comes before it. See
    /// [`crate::binding`].
    pub fn signs_history(self) -> bool {
        self == Self::Messages
    }

    /// The route at the gateway, or how it begins if it goes on with the model.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Messages => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Gemini => gemini::MODELS,
        }
    }

    /// The path and query at which the gateway streams a reply of this model.
    pub fn streaming_path(self, model: &str) -> String {
        match self {
            Self::Gemini => format!(
                "{}{}:{}?alt=sse",
                self.path(),
                crate::address::segment(model),
                gemini::STREAMED
            ),
            _ => self.path().into(),
        }
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chat => "Chat Completions",
            Self::Messages => "Anthropic Messages",
            Self::Responses => "OpenAI Responses",
            Self::Gemini => "Gemini",
        })
    }
}
