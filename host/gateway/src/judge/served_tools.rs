//! The tools of the MCP servers that the host serves, as a model's calls name them.
//!
//! Each agent joins the names of a server and its tool in its own way. Policies get one spelling, and a call that was
//! allowed in a reply is not judged again when it reaches the server.

use checkrein_model::{Action, Digest, Event, EventData, ToolCall, ToolKind, mcp};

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
        self.transaction
            .recall(key(name))
            .filter(|known| !known.is_empty())
            .map(|known| known.to_string())
    }

    /// The call under that name, and whether it has one. No server can take the name of one of the agent's own tools.
    pub(super) fn with_served_name(&self, call: ToolCall) -> (ToolCall, bool) {
        let is_agents = || {
            let event = Event::from_agent(EventData::ToolCall(call.clone()));
            !call.name.starts_with("mcp__")
                && self.session.action(&event).is_some_and(|it| it.is_described)
        };
        match self.served_name(&call.name).filter(|_| !is_agents()) {
            Some(name) => (ToolCall { name, ..call }, true),
            None => (call, false),
        }
    }

    /// Names the request that an allowed call will make of a server, if it makes one.
    pub(super) fn expected_request(&self, action: &Action, is_served: bool) -> Option<Digest> {
        let (call, vault) = (&action.call, self.session.vault());
        if action.kind == ToolKind::Fetch && !is_served && call.argument("server").is_some() {
            return Some(ToolCall::new(mcp::READ_RESOURCE, call.arguments.clone()).digest(vault));
        }
        is_served.then(|| call.digest(vault))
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
