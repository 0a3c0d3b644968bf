//! Writing what the policies decided into a request.

use checkrein_model::Json;
use checkrein_model::json::{Edits, Malformed, Node, quote};

use crate::{Call, Content, Conversation, Format, Part, ProviderTool, result};

/// What is to become of a part.
pub struct Revision {
    /// Text to stand in its place.
    pub text: Option<String>,
    /// Whether that text is the reason for a denial.
    pub denied: bool,
    /// Text to follow it.
    pub suffix: String,
    /// The original call, if the part is the result of its decoy.
    pub answers: Option<Call>,
}

impl<'a> Part<'a> {
    pub fn revise(
        &self,
        Revision { text, denied, suffix, answers }: Revision,
        format: &dyn Format,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        match (&self.content, text) {
            (Content::Call { .. }, _) => {}
            (_, None) if suffix.is_empty() => {}
            (Content::Text { string, .. }, Some(text)) => {
                edits.replace(*string, quote(&(text + &suffix)));
            }
            (Content::Text { string, .. }, None) => {
                result::extend(*string, &suffix, format, edits)?
            }
            (Content::Attachment { block, .. }, text) => {
                let first = text.map_or(block.node.raw().into(), |text| format.text_block(&text));
                let second = (!suffix.is_empty()).then(|| format.text_block(&suffix));
                let blocks: Vec<String> = [first].into_iter().chain(second).collect();
                edits.replace(block.node, blocks.join(","));
            }
            (Content::Result { holder, .. }, text) => {
                format.revise_result(holder, Revision { text, denied, suffix, answers }, edits)?;
            }
        }
        Ok(())
    }
}

impl<'a> ProviderTool<'a> {
    pub fn rewrite(&self, arguments: &Json, edits: &mut Edits<'a>) {
        let kept = Self::CREDENTIALS
            .into_iter()
            .filter_map(|key| Some((key, Some(Json::parse(self.entry.get(key)?.raw()).ok()?))));
        edits.replace(self.entry.node, arguments.with(&Vec::from_iter(kept)).to_string());
    }
}

impl<'a> Conversation<'a> {
    /// Takes provider-side tools, and `others` of the entries of `tools`, out of the request, and returns how many entries are left.
    pub fn remove_tools(
        &self,
        denied: &[&ProviderTool<'a>],
        others: &[Node<'a>],
        edits: &mut Edits<'a>,
    ) -> Result<usize, Malformed> {
        let mut gone: Vec<Node<'a>> = denied.iter().map(|tool| tool.entry.node).collect();
        gone.extend(denied.iter().flat_map(|tool| &tool.dependants).chain(others));
        let stays = |item: &&Node<'a>| !gone.iter().any(|node| node.is(**item));
        let mut members: Vec<&str> = denied.iter().map(|tool| tool.member).collect();
        members.extend((gone.len() > denied.len()).then_some("tools"));
        members.sort_unstable();
        members.dedup();

        let mut emptied = Vec::new();
        for member in members {
            let value = self.root.require(member)?;
            let items = if value.is_array() { value.items()? } else { vec![value] };
            if items.iter().any(|item| stays(&item)) {
                edits.remove_items(&items, &gone);
            } else {
                emptied.push(member);
            }
        }
        if emptied.contains(&"tools") {
            emptied.extend(["tool_choice", "parallel_tool_calls", "toolConfig", "tool_config"]);
        } else {
            self.tool_groups.iter().for_each(|group| edits.remove_items(group, others));
        }
        edits.remove_members(&self.root, &emptied);
        let added = self.added_tools.map_or(Ok(Vec::new()), Node::items)?;
        Ok(self.tools.iter().filter(stays).count() + added.len())
    }
}
