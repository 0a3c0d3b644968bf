//! The fields, blocks and items that the gateway understands.
//!
//! Anything else could switch on a provider's tool, name another model or continue a history that
//! no policy has seen, so it is refused by name.

use std::sync::OnceLock;

use checkrein_model::json::Object;

/// The fields of a request that every wire has, or that servers accept on several.
static FIELDS: Names = Names::new(
    "model stream stream_options tools tool_choice parallel_tool_calls metadata \
    user store service_tier cache_control context_management moderation reasoning thinking \
    prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier cache_salt \
    provider transforms usage session_id chat_template_kwargs enable_thinking cache_prompt",
);

pub static MESSAGES_FIELDS: Names = Names::new(
    "messages system stop_sequences output_config output_format \
    mcp_servers container compaction thread resumption diagnostics inference_geo speed \
    billing_policy fallback_credit_token anthropic_beta anthropic_version",
);

pub static CHAT_FIELDS: Names = Names::new(
    "messages audio modalities prediction logit_bias logprobs stop \
    response_format verbosity web_search_options search_settings reasoning_effort reasoning_format \
    reasoning_summary reasoning_split include_reasoning clear_thinking disable_reasoning \
    tool_stream do_sample safe_prompt prompt_mode request_id keep_alive think options grammar \
    json_schema ignore_eos timings_per_token",
);

pub static RESPONSES_FIELDS: Names = Names::new(
    "input instructions include text truncation prompt conversation \
    previous_response_id client_metadata access_programs storage_routing",
);

/// The members of a message on Messages and Chat Completions.
static MESSAGE_MEMBERS: Names = Names::new(
    "role content name id type status cache_control clear_at output_config \
    tool_calls tool_call_id refusal audio annotations parsed prefix partial reasoning \
    reasoning_content reasoning_details reasoning_text reasoning_opaque thinking_blocks \
    extra_content provider_specific_fields copilot_cache_control",
);

/// The types of block that hold content, or a record of what the provider did.
static BLOCKS: Names = Names::new(
    "text input_text output_text refusal image image_url input_image document \
    document_url file input_file input_audio output_audio audio_url input_video video_url \
    search_result container_upload browser_state encrypted_content thinking redacted_thinking \
    reasoning reasoning_text summary_text compaction fallback server_tool_use mcp_tool_use \
    mcp_tool_listing tool_reference tool_removal",
);

/// The types of Responses item that are neither messages, calls nor their outputs.
static ITEMS: Names = Names::new(
    "additional_tools tool_search_output configuration_update mcp_approval_response \
    program_output compaction_trigger reasoning_deadline current_time_reminder agent_message",
);

/// Names with spaces between them, which match in any case.
pub struct Names {
    text: &'static str,
    split: OnceLock<Vec<&'static str>>,
}

impl Names {
    const fn new(text: &'static str) -> Self {
        Self { text, split: OnceLock::new() }
    }

    fn has(&self, name: &str) -> bool {
        let names = self.split.get_or_init(|| self.text.split_ascii_whitespace().collect());
        names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

/// The members that are not known and that hold something. A number is taken for a sampling
/// setting, and is let through.
fn unknown_members(object: &Object<'_>, is_known: impl Fn(&str) -> bool) -> Vec<String> {
    let carries_nothing = |json: &str| {
        matches!(json, "null" | "false" | "\"\"" | "[]" | "{}") || json.parse::<f64>().is_ok()
    };
    let unknown = (object.members.iter())
        .filter(|member| !is_known(&member.name) && !carries_nothing(member.value.raw()));
    unknown.map(|member| member.name.to_string()).collect()
}

/// The fields of a request that are neither its wire's `own` nor shared by the wires.
pub fn unknown_fields(request: &Object<'_>, own: &Names) -> Vec<String> {
    unknown_members(request, |name| own.has(name) || FIELDS.has(name))
}

pub fn unknown_in_message(message: &Object<'_>) -> Vec<String> {
    unknown_members(message, |name| MESSAGE_MEMBERS.has(name))
}

pub fn is_block(kind: &str) -> bool {
    BLOCKS.has(kind) || kind.ends_with("_tool_result")
}

pub fn is_item(kind: &str) -> bool {
    ITEMS.has(kind) || kind.ends_with("_call_output")
}

/// Whether a request's field of this name holds its conversation, on any wire.
pub fn holds_conversation(field: &str) -> bool {
    matches!(field, "messages" | "input" | "system" | "contents")
}

/// Whether a member of this name, inside a conversation, holds a tool's own JSON, in which no key marks an attachment.
pub fn holds_own_json(member: &str) -> bool {
    matches!(member, "input" | "tools" | "args" | "response")
}
