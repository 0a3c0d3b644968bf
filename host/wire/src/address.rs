//! Where a provider takes a request.

use checkrein_model::json::{Malformed, Object};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Operation, ProviderKind, ProviderWire, Target, Wire, gemini};

/// All that is encoded in a model's name, so that it stays one segment of a path.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');

/// The settings of a provider that decide its addresses.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub kind: ProviderKind,
    pub region: Option<String>,
    pub project: Option<String>,
    pub api_version: Option<String>,
}

pub(crate) fn segment(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

impl Site {
    fn location(&self) -> &str {
        self.region.as_deref().unwrap_or("global")
    }

    /// Whether a model costs more here than it does worldwide.
    pub fn is_regional(&self, model: &str) -> bool {
        let is_kept_in_region = match self.kind {
            ProviderKind::Vertex => self.location() != "global",
            ProviderKind::Bedrock => model.contains(".anthropic.") && !model.contains("global."),
            _ => false,
        };
        is_kept_in_region && crate::abilities::claude::is_claude(model)
    }

    /// Whether the query of a request on its own wire reaches it. The others have queries of their own, and
    /// Gemini's clients may put their key in one.
    pub fn takes_clients_query(&self) -> bool {
        !matches!(
            self.kind,
            ProviderKind::Gemini | ProviderKind::Vertex | ProviderKind::AzureOpenai
        )
    }

    /// Where it is, unless its `base_url` says otherwise. Azure has no usual address.
    pub fn usual_address(&self) -> Option<String> {
        Some(match (self.kind, self.location()) {
            (ProviderKind::Anthropic, _) => "https://api.anthropic.com".into(),
            (ProviderKind::Ollama, _) => "http://127.0.0.1:11434/v1".into(),
            (ProviderKind::GoogleAiStudio, _) => {
                "https://generativelanguage.googleapis.com/v1beta/openai".into()
            }
            (ProviderKind::Gemini, _) => "https://generativelanguage.googleapis.com".into(),
            (ProviderKind::Vertex, "global") => "https://aiplatform.googleapis.com".into(),
            (ProviderKind::Vertex, area @ ("us" | "eu")) => {
                format!("https://aiplatform.{area}.rep.googleapis.com")
            }
            (ProviderKind::Vertex, region) => format!("https://{region}-aiplatform.googleapis.com"),
            (ProviderKind::Bedrock, _) => {
                format!("https://bedrock-runtime.{}.amazonaws.com", self.region.as_ref()?)
            }
            (ProviderKind::OpenaiCompatible | ProviderKind::Script, _) => {
                "https://api.openai.com/v1".into()
            }
            (ProviderKind::AzureOpenai, _) => return None,
        })
    }

    /// The path and the query of a request, given the path of the provider's address.
    pub fn path(
        &self,
        base: &str,
        target: &Target<'_>,
        operation: Operation,
    ) -> (String, Option<String>) {
        let (base, model) = (base.trim_end_matches('/'), segment(target.model));
        let pick = |whole, streamed| if target.streamed { streamed } else { whole };
        let wire = match target.wire {
            ProviderWire::Converse => {
                return (
                    format!("{base}/model/{model}/{}", pick("converse", "converse-stream")),
                    None,
                );
            }
            ProviderWire::Served(wire) => wire,
        };
        let (end, query) = match (wire, operation) {
            (Wire::Gemini, _) => (
                format!("/models/{model}:{}", pick(gemini::WHOLE, gemini::STREAMED)),
                target.streamed.then(|| "alt=sse".into()),
            ),
            (Wire::Messages, _) if self.kind == ProviderKind::Vertex => {
                (format!("/models/{model}:{}", pick("rawPredict", "streamRawPredict")), None)
            }
            (Wire::Messages, _) => ("/v1/messages".into(), None),
            (Wire::Chat, _) => ("/chat/completions".into(), None),
            (Wire::Responses, Operation::Reply) => ("/responses".into(), None),
            (Wire::Responses, Operation::Compaction) => ("/responses/compact".into(), None),
        };
        let version = |usual| self.api_version.as_deref().unwrap_or(usual);
        match self.kind {
            ProviderKind::Gemini => (format!("{base}/{}{end}", version("v1beta")), query),
            ProviderKind::Vertex => {
                let publisher = if wire == Wire::Messages { "anthropic" } else { "google" };
                let home = self
                    .project
                    .as_ref()
                    .map(|it| format!("/projects/{}/locations/{}", segment(it), self.location()));
                (
                    format!(
                        "{base}/{}{}/publishers/{publisher}{end}",
                        version("v1"),
                        home.unwrap_or_default()
                    ),
                    query,
                )
            }
            ProviderKind::AzureOpenai => {
                let base = base.trim_end_matches("/v1").trim_end_matches("/openai");
                let query =
                    self.api_version.as_ref().map(|it| format!("api-version={}", segment(it)));
                match (&query, wire) {
                    (None, _) => (format!("{base}/openai/v1{end}"), None),
                    (Some(_), Wire::Chat) => {
                        (format!("{base}/openai/deployments/{model}{end}"), query)
                    }
                    (Some(_), _) => (format!("{base}/openai{end}"), query),
                }
            }
            _ => (format!("{base}{end}"), query),
        }
    }

    /// The body as this provider takes it, if that differs from its wire's. Vertex has Claude's name in the path.
    pub fn body(&self, body: &str, wire: ProviderWire) -> Result<Option<String>, Malformed> {
        if (self.kind, wire) != (ProviderKind::Vertex, ProviderWire::Served(Wire::Messages)) {
            return Ok(None);
        }
        Ok(Some(
            Object::own(body)?
                .with(&[("model", None), ("anthropic_version", Some(r#""vertex-2023-10-16""#))]),
        ))
    }
}
