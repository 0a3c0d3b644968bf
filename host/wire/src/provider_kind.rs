//! The kinds of provider, and what is usual for each.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::abilities::{claude, openai};
use crate::{ProviderWire, Wire};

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
    /// Google's Gemini API.
    Gemini,
    /// Google Cloud's Vertex AI, for Gemini and Claude.
    Vertex,
    /// Amazon Bedrock, through its Converse API.
    Bedrock,
    /// Azure OpenAI.
    AzureOpenai,
    /// No model at all: replies are played from a file.
    Script,
}

impl ProviderKind {
    /// Its name in OpenTelemetry's conventions for generative AI, if they have one.
    pub fn telemetry_name(self) -> Option<&'static str> {
        Some(match self {
            Self::OpenaiCompatible => "openai",
            Self::Anthropic => "anthropic",
            Self::GoogleAiStudio | Self::Gemini => "gcp.gemini",
            Self::Vertex => "gcp.vertex_ai",
            Self::Bedrock => "aws.bedrock",
            Self::AzureOpenai => "azure.ai.openai",
            Self::Ollama | Self::Script => return None,
        })
    }
}

/// A provider that a key in the environment is enough for.
#[derive(Clone, Copy)]
pub struct FromEnvironment {
    pub id: &'static str,
    pub kind: ProviderKind,
    /// The variable that holds its key.
    pub key: &'static str,
    /// The variable that may hold its address.
    pub address: &'static str,
}

impl ProviderKind {
    /// Whether it can be sent a request in this wire.
    pub fn speaks(self, wire: Wire) -> bool {
        match self {
            Self::Script => true,
            Self::Anthropic => wire == Wire::Messages,
            Self::OpenaiCompatible | Self::Ollama | Self::AzureOpenai => {
                matches!(wire, Wire::Chat | Wire::Responses)
            }
            Self::GoogleAiStudio => wire == Wire::Chat,
            Self::Gemini => wire == Wire::Gemini,
            Self::Vertex => matches!(wire, Wire::Gemini | Wire::Messages),
            Self::Bedrock => false,
        }
    }

    /// Whether it serves this model in a wire that it speaks.
    pub fn serves(self, wire: Wire, model: &str) -> bool {
        self != Self::Vertex || (wire == Wire::Messages) == claude::is_claude(model)
    }

    /// The wire into which a request is translated, among those in which a provider serves the model.
    /// Most servers have only Chat Completions, but OpenAI carries reasoning only on Responses.
    pub fn best_wire(
        self,
        served: &[Wire],
        model: &str,
        is_vendors_own: bool,
    ) -> Option<ProviderWire> {
        let wants_responses = openai::needs_responses(model) && !model.contains('/')
            || is_vendors_own && openai::reasons(model);
        let best =
            served.iter().find(|it| wants_responses && **it == Wire::Responses).or(served.first());
        best.copied()
            .map(ProviderWire::Served)
            .or((self == Self::Bedrock).then_some(ProviderWire::Converse))
    }

    /// Whether it can do without a `base_url`.
    pub fn has_usual_address(self) -> bool {
        self != Self::AzureOpenai
    }

    /// The header that usually carries its key.
    pub fn key_header(self) -> &'static str {
        match self {
            Self::Anthropic => "x-api-key",
            Self::Gemini | Self::Vertex => "x-goog-api-key",
            Self::AzureOpenai => "api-key",
            _ => "authorization",
        }
    }

    /// The providers that the environment can give, in the order to try for a model with this bare name.
    pub fn from_environment(model: Option<&str>) -> [FromEnvironment; 5] {
        let mut all = [
            ("anthropic", Self::Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
            ("openai", Self::OpenaiCompatible, "OPENAI_API_KEY", "OPENAI_BASE_URL"),
            ("google", Self::Gemini, "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
            ("azure", Self::AzureOpenai, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
            (
                "bedrock",
                Self::Bedrock,
                "AWS_BEARER_TOKEN_BEDROCK",
                "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
            ),
        ];
        let maker = model.map(|model| crate::maker(model).unwrap_or("openai"));
        all.sort_by_key(|(id, ..)| maker.is_some_and(|maker| maker != *id));
        all.map(|(id, kind, key, address)| FromEnvironment { id, kind, key, address })
    }

    /// Whether its cloud's credentials can stand in for a key.
    pub fn is_in_a_cloud(self) -> bool {
        matches!(self, Self::Bedrock | Self::Vertex)
    }

    /// The variables that name its region and its project, where its entry does not.
    pub fn site_variables(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Bedrock => (&["AWS_REGION", "AWS_DEFAULT_REGION"], &[]),
            Self::Vertex => (&["GOOGLE_CLOUD_LOCATION"], &["GOOGLE_CLOUD_PROJECT"]),
            _ => (&[], &[]),
        }
    }

    /// The wire and the usual address at which its vendor takes a user's login, if it has subscriptions.
    pub fn subscription(self) -> Option<(Wire, &'static str)> {
        match self {
            Self::Anthropic => Some((Wire::Messages, "https://api.anthropic.com")),
            Self::OpenaiCompatible => {
                Some((Wire::Responses, "https://chatgpt.com/backend-api/codex"))
            }
            _ => None,
        }
    }

    /// Says what is wrong with the path of a `base_url`, if anything is.
    pub fn check_address_path(self, path: &str) -> Result<(), &'static str> {
        if self == Self::Anthropic && path.trim_end_matches('/').ends_with("/v1") {
            return Err("the gateway adds `/v1/messages` to this `base_url`. Remove its `/v1`.");
        }
        if matches!(self, Self::Gemini | Self::Vertex) && path.contains("/v1") {
            return Err(
                "the gateway adds the API's version to this `base_url`. Remove that, and all after it.",
            );
        }
        Ok(())
    }

    /// The catalog's name for whoever sells models at its usual address.
    pub fn vendor(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("anthropic"),
            Self::OpenaiCompatible => Some("openai"),
            Self::GoogleAiStudio | Self::Gemini | Self::Vertex => Some("google"),
            Self::Bedrock => Some("amazon-bedrock"),
            Self::Ollama | Self::AzureOpenai | Self::Script => None,
        }
    }

    /// Whether its usual address serves this [maker](crate::maker)'s models under their own names.
    pub fn sells(self, maker: &str) -> bool {
        self.vendor() == Some(maker)
            || matches!((self, maker), (Self::Vertex, "anthropic") | (Self::AzureOpenai, "openai"))
    }

    /// The model of a run that names none.
    pub fn usual_model(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("claude-opus-5-6"),
            Self::OpenaiCompatible => Some("gpt-6.3-astra"),
            Self::Script => Some("script"),
            Self::Gemini | Self::Vertex => Some("gemini-3.8-flash"),
            Self::Bedrock => Some("global.anthropic.claude-opus-5-5"),
            Self::Ollama | Self::GoogleAiStudio | Self::AzureOpenai => None,
        }
    }

    /// Whether its models cost nothing, unless the configuration prices them.
    pub fn is_free(self) -> bool {
        self == Self::Ollama
    }
}
