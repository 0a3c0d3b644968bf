use checkrein_sdk::prelude::*;

use crate::created;
use crate::service::{Tool, UNKNOWN_TOOL, all_among, unless, usual_prefixes};

/// Limits what the agent does in Gmail: by default it reads mail and writes drafts, and sends
/// nothing.
///
/// It judges the tools whose names start with `gmail_`, and denies those that it does not know,
/// such as the ones that set filters or forwarding.
///
/// The agent may update or delete only the drafts that its session created, named by the argument
/// `draft_id` or `id`. A draft counts as created once its id has come back in the JSON result of
/// `gmail_draft_create`. The latest 2,000 ids are kept.
///
/// ```yaml
/// allow_modify: true
/// deny_reason: A person sends all mail here.
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gmail {
    /// Whether messages, threads and the profile may be searched and read.
    allow_read: bool,
    /// Whether messages may be sent.
    allow_send: bool,
    /// Whether drafts may be created, and the session's own drafts updated and deleted.
    allow_drafts: bool,
    /// Whether messages and threads may be modified, as by labelling or archiving them.
    allow_modify: bool,
    /// What the agent puts before the server's tool names. A name with no prefix matches too.
    tool_prefixes: Option<Vec<String>>,
    /// Your own words, put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for Gmail {
    fn default() -> Self {
        Self {
            allow_read: true,
            allow_send: false,
            allow_drafts: true,
            allow_modify: false,
            tool_prefixes: usual_prefixes(),
            deny_reason: None,
        }
    }
}

impl Policy for Gmail {
    const NAME: &str = "google.gmail_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::ToolResult];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["tool_prefixes"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(tool) = Tool::of(event, &self.tool_prefixes, &["gmail_"]) else {
            return Ok(Verdict::Abstain);
        };
        if event.phase() == Phase::ToolResult {
            if tool.name == "gmail_draft_create" {
                created::remember(event, &["id", "draftId", "draft_id"])?;
            }
            return Ok(Verdict::Abstain);
        }

        let objection = match tool.name.as_str() {
            "gmail_search" | "gmail_message_list" | "gmail_message_get" | "gmail_thread_list"
            | "gmail_thread_get" | "gmail_profile_get" => unless(
                self.allow_read,
                "Reading mail is not allowed. Ask the user for what you need from it.",
            ),
            "gmail_message_send" if self.allow_drafts => unless(
                self.allow_send,
                "Sending mail is not allowed. Create a draft for the user to send.",
            ),
            "gmail_message_send" => {
                unless(self.allow_send, "Sending mail is not allowed. Give the text to the user.")
            }
            "gmail_message_modify" | "gmail_thread_modify" => unless(
                self.allow_modify,
                "Modifying mail is not allowed. Describe the change to the user.",
            ),
            "gmail_draft_update" | "gmail_draft_delete" if self.allow_drafts => unless(
                all_among(&tool.targets(&["draft_id", "id"])?, &created::ids()?),
                "Only drafts that this session created may be changed. \
                 Name one by its draft_id, or create a new draft.",
            ),
            "gmail_draft_create" | "gmail_draft_update" | "gmail_draft_delete" => {
                unless(self.allow_drafts, "Drafts are not allowed. Give the text to the user.")
            }
            _ => Some(UNKNOWN_TOOL),
        };
        Ok(tool.verdict(objection, &self.deny_reason))
    }
}
