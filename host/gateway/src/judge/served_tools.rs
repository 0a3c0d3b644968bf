//! The tools of the MCP servers that the host serves, as a model's calls name them.
//!
//! Each agent joins the names of a server and its tool in its own way. Policies get one spelling, and a call that was
//! allowed in a reply is not judged again when it reaches the server.

use checkrein_model::{Digest, Event, EventData, ToolCall, ToolKind, mcp};

use super::Judge;

/// What the spellings of one tool have in common: its letters and digits, without a leading `mcp`.
fn key(name: &str) -> Digest {
    let letters: String = name
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|it| it.to_ascii_lowercase())
        .collect();
    let prefix = if name.starts_with("mcp__") { "mcp".len() } else { 0 };
    Digest::of_parts(&["served tool", &letters[prefix..]])
}

impl Judge<'_> {
    /// Notes a tool that a server has listed. Two whose spellings could be mistaken for each other are both forgotten,
    /// so their calls are judged in both places.
    pub(super) fn note_served(&self, name: &str) {
        match self.transaction.recall(key(name)) {
            None => self.transaction.remember(key(name), name),
            Some(known) if *known != *name => self.transaction.remember(key(name), ""),
            Some(_) => {}
        }
    }

    /// The name that policies know a tool by, if the host serves it.
    pub(super) fn served_name(&self, name: &str) -> Option<String> {
        let spellings = [Some(name), name.strip_prefix("mcp_"), name.strip_prefix("mcp--")];
        let known = spellings.into_iter().flatten().find_map(|it| self.transaction.recall(key(it)));
        known.filter(|known| !known.is_empty()).map(|known| known.to_string())
    }

    /// The call under that name, and whether it has one. No server can take the name of one of the agent's own tools.
    pub(super) fn with_served_name(&self, call: ToolCall) -> (ToolCall, bool) {
        let action = || self.session.action(&Event::from_agent(EventData::ToolCall(call.clone())));
        let is_agents =
            || !call.name.starts_with("mcp__") && action().is_some_and(|it| it.is_described);
        let reads_a_resource = || {
            ["server", "uri"].iter().all(|key| call.argument(key).is_some())
                && action().is_some_and(|it| it.kind == ToolKind::Fetch)
        };
        match self.served_name(&call.name).filter(|_| !is_agents()) {
            Some(name) => (ToolCall { name, ..call }, true),
            None if reads_a_resource() => {
                (ToolCall { name: mcp::READ_RESOURCE.into(), ..call }, true)
            }
            None => (call, false),
        }
    }

    /// Notes the text of a result that was judged on its way from a server.
    pub(super) fn note_judged_result(&self, tool: &str, text: &str) {
        self.save(self.result_key(tool, text), &true);
    }

    pub(super) fn is_judged_result(&self, tool: &str, text: &str) -> bool {
        self.transaction.recall(self.result_key(tool, text)).is_some()
    }

    fn result_key(&self, tool: &str, text: &str) -> Digest {
        Digest::of_parts(&["served result", tool, self.session.vault().restore(text).trim()])
    }
}
