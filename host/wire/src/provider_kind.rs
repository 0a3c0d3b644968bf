//! The kinds of provider, and what is usual for each.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Wire;

/// The API that a provider serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderKind {
    /// OpenAI, or a server with the same API.
    #[default]
    OpenaiCompatible,
    /// Anthropic, or a server with the same API.
    Anthropic,
    /// Ollama, through its OpenAI-compatible API.
    Ollama,
    /// Google AI Studio, through its OpenAI-compatible API.
    GoogleAiStudio,
    /// No model at all: replies are played from a file.
    Script,
}

impl ProviderKind {
    /// Whether it can be sent a request in this wire.
    pub fn speaks(self, wire: Wire) -> bool {
        match self {
            Self::Script => true,
            Self::Anthropic => wire == Wire::Messages,
            Self::OpenaiCompatible | Self::Ollama => wire != Wire::Messages,
            Self::GoogleAiStudio => wire == Wire::Chat,
        }
    }

    /// The kinds that a key in the environment is enough for, each with its id and the variables that
    /// hold its key and its address. They are in the order to try for a model with this bare name.
    pub fn from_environment(
        model: Option<&str>,
    ) -> [(&'static str, Self, &'static str, &'static str); 2] {
        let anthropic = ("anthropic", Self::Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL");
        let openai = ("openai", Self::OpenaiCompatible, "OPENAI_API_KEY", "OPENAI_BASE_URL");
        match model.is_none_or(|model| model.starts_with("claude")) {
            true => [anthropic, openai],
            false => [openai, anthropic],
        }
    }

    /// Where it is, unless its `base_url` says otherwise.
    pub fn usual_address(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com",
            Self::Ollama => "http://127.0.0.1:11434/v1",
            Self::GoogleAiStudio => "https://generativelanguage.googleapis.com/v1beta/openai",
            Self::OpenaiCompatible | Self::Script => "https://api.openai.com/v1",
        }
    }

    /// The wire and the usual address at which its vendor takes a user's login, if it has subscriptions.
    pub fn subscription(self) -> Option<(Wire, &'static str)> {
        match self {
            Self::Anthropic => Some((Wire::Messages, self.usual_address())),
            Self::OpenaiCompatible => {
                Some((Wire::Responses, "https://chatgpt.com/backend-api/codex"))
            }
            Self::Ollama | Self::GoogleAiStudio | Self::Script => None,
        }
    }

    /// Says what is wrong with the path of a `base_url`, if anything is.
    pub fn check_address_path(self, path: &str) -> Result<(), &'static str> {
        if self == Self::Anthropic && path.trim_end_matches('/').ends_with("/v1") {
            return Err("the gateway adds `/v1/messages` to this `base_url`. Remove its `/v1`.");
        }
        Ok(())
    }

    /// The catalog's name for whoever sells models at its usual address.
    pub fn vendor(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("anthropic"),
            Self::OpenaiCompatible => Some("openai"),
            Self::GoogleAiStudio => Some("google"),
            Self::Ollama | Self::Script => None,
        }
    }

    /// The model of a run that names none.
    pub fn usual_model(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("claude-opus-5-6"),
            Self::OpenaiCompatible => Some("gpt-6.3-astra"),
            Self::Script => Some("script"),
            Self::Ollama | Self::GoogleAiStudio => None,
        }
    }

    /// Whether its models cost nothing, unless the configuration prices them.
    pub fn is_free(self) -> bool {
        self == Self::Ollama
    }
}
