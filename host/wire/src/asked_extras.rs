//! What a request asks for that costs more than its tokens.

use checkrein_model::ServiceTier;
use checkrein_model::json::{Edits, Malformed, Node, Object};

use crate::gemini::fields::Fields;
use crate::{Conversation, Wire, usage};

/// The provider's tools that are paid for by the call, or that bring in text which is.
const METERED_TOOLS: [&str; 5] =
    ["web_search", "web_fetch", "file_search", "advisor", "googleMaps"];

#[derive(Clone, Debug, Default)]
pub struct AskedExtras {
    pub tier: ServiceTier,
    /// Whether it must be served in one region.
    pub is_regional: bool,
    /// How many limits of their own its tools for searching and fetching have.
    pub search_tools: u64,
    /// The model that its own may ask for advice, with the longest answer if that is limited.
    pub advisor: Option<(String, Option<u64>)>,
    pub has_container: bool,
    pub makes_images: bool,
    pub makes_audio: bool,
}

impl AskedExtras {
    pub fn of(conversation: &Conversation<'_>, wire: Wire) -> Self {
        let root = Fields(conversation.root.clone());
        let text = |key| root.get(key).and_then(Node::string).unwrap_or_default();
        let tool = |name| conversation.provider_tools.iter().find(|tool| tool.call.name == name);
        let searching = conversation
            .provider_tools
            .iter()
            .filter(|it| is_metered(&it.call.name) && it.call.name != "advisor");
        let modalities = root
            .get("modalities")
            .or_else(|| root.child("generationConfig").ok()??.get("responseModalities"));
        Self {
            tier: if text("speed") == "fast" {
                ServiceTier::Fast
            } else {
                usage::service_tier(&text("service_tier"))
            },
            is_regional: !matches!(text("inference_geo").as_str(), "" | "global"),
            search_tools: searching.count().min(if wire == Wire::Messages { usize::MAX } else { 1 })
                as u64,
            advisor: tool("advisor").and_then(|it| {
                Some((it.entry.get("model")?.string()?, it.entry.count("max_tokens")))
            }),
            has_container: tool("code_interpreter").is_some(),
            makes_images: tool("image_generation").is_some(),
            makes_audio: modalities
                .is_some_and(|it| it.raw().to_ascii_lowercase().contains("audio")),
        }
    }

    /// Whether the provider may call a tool of its own that costs something, as often as it likes.
    pub fn has_metered_tools(&self) -> bool {
        self.search_tools > 0 || self.advisor.is_some() || self.makes_images
    }

    /// The request with at most so many calls of those tools, on the wires that have a limit for that.
    pub fn limit_calls(body: &str, wire: Wire, most: u64) -> Result<String, Malformed> {
        let (root, mut edits) = (Object::own(body)?, Edits::new(body));
        let limit = |holder: &Object<'_>, key| {
            (holder.count(key).is_none_or(|own| own > most)).then(|| most.to_string())
        };
        match wire {
            Wire::Messages => {
                for tool in root.list("tools")? {
                    let tool = tool.object()?;
                    if let Some(most) = limit(&tool, "max_uses")
                        .filter(|_| tool.text("type").is_ok_and(|it| is_metered(&it)))
                    {
                        edits.set(&tool, "max_uses", most);
                    }
                }
            }
            Wire::Responses => limit(&root, "max_tool_calls")
                .into_iter()
                .for_each(|most| edits.set(&root, "max_tool_calls", most)),
            Wire::Chat | Wire::Gemini => {}
        }
        Ok(edits.apply())
    }
}

fn is_metered(tool: &str) -> bool {
    METERED_TOOLS.iter().any(|name| tool.starts_with(name))
}

/// Whether a request on any wire may carry sound. Text that only quotes such a part counts too.
pub fn may_hold_audio(body: &str) -> bool {
    ["\"input_audio\"", "\"audio/", "\"video/", ":audio/"]
        .iter()
        .any(|it| memchr::memmem::find(body.as_bytes(), it.as_bytes()).is_some())
}
