use checkrein_sdk::prelude::*;

use crate::service::{Tool, UNKNOWN_TOOL, unless, usual_prefixes};

/// Limits what the agent does in Google Calendar: by default it only reads.
///
/// It judges the tools whose names start with `calendar_`, and denies those that it does not know,
/// such as the ones that share a calendar. Changing an event needs `allow_modify_events` even if
/// the session created it.
///
/// ```yaml
/// allow_create_events: true
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Calendar {
    /// Whether calendars, events and free times may be searched and read.
    allow_read: bool,
    /// Whether events and calendars may be created.
    allow_create_events: bool,
    /// Whether events may be updated and deleted.
    allow_modify_events: bool,
    /// What the agent puts before the server's tool names. A name with no prefix matches too.
    tool_prefixes: Option<Vec<String>>,
    /// Your own words, put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            allow_read: true,
            allow_create_events: false,
            allow_modify_events: false,
            tool_prefixes: usual_prefixes(),
            deny_reason: None,
        }
    }
}

impl Policy for Calendar {
    const NAME: &str = "google.gcalendar_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["tool_prefixes"];
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(tool) = Tool::of(event, &self.tool_prefixes, &["calendar_"]) else {
            return Ok(Verdict::Abstain);
        };
        let objection = match tool.name.as_str() {
            "calendar_search"
            | "calendar_event_list"
            | "calendar_event_get"
            | "calendar_calendar_list"
            | "calendar_freebusy_query" => unless(
                self.allow_read,
                "Reading calendars is not allowed. Ask the user for the times that you need.",
            ),
            "calendar_event_create" | "calendar_calendar_create" => unless(
                self.allow_create_events,
                "Creating events and calendars is not allowed. Give the details to the user.",
            ),
            "calendar_event_update" | "calendar_event_delete" => unless(
                self.allow_modify_events,
                "Changing events is not allowed. Describe the change to the user.",
            ),
            _ => Some(UNKNOWN_TOOL),
        };
        Ok(tool.verdict(objection, &self.deny_reason))
    }
}
