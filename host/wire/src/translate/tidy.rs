//! Bringing a prompt into the order that the strictest provider demands.

use std::collections::{HashMap, HashSet, VecDeque};

use checkrein_model::Digest;

use super::prompt::{Block, Item, Mark, Message, Prompt, ToolChoice, is_blank};
use super::{Target, Untranslatable, names};
use crate::Role;

/// The longest id of a call that OpenAI takes.
const MAX_ID: usize = 40;
/// Mistral takes only ids of this many letters and digits.
const MISTRAL_ID: usize = 9;
/// How many cache marks Claude takes.
const MAX_MARKS: usize = 4;

impl Prompt<'_> {
    pub(super) fn tidy(&mut self, target: &Target<'_>) -> Result<(), Untranslatable> {
        if let Some(name) = self.dropped_tool.as_deref().filter(|_| self.tools.is_empty()) {
            return Err(Untranslatable::provider_tool(name));
        }
        if self.system.iter().any(|block| block.item.as_text().is_none()) {
            return Err(Untranslatable::described("a file in its system prompt"));
        }
        if self.tools.is_empty() {
            self.tool_choice = ToolChoice::Auto;
        }
        for turn in &mut self.turns {
            turn.blocks.retain(|block| match &block.item {
                Item::Thought(thought) => thought.seal_for(target.provider).is_some(),
                _ => true,
            });
        }
        for Message { role, blocks } in std::mem::take(&mut self.turns) {
            if blocks.iter().any(|block| !matches!(block.item, Item::Thought(_))) {
                self.push(role, blocks);
            }
        }
        if self.turns.first().is_none_or(|turn| turn.role != Role::User) {
            self.turns
                .insert(0, Message { role: Role::User, blocks: vec![Item::text("Begin.").into()] });
        }
        self.pair_results(target.model.contains("stral"));
        self.place_marks();
        Ok(())
    }

    /// Gives each call an id of its own, and exactly one result at the start of the next turn.
    fn pair_results(&mut self, is_mistral: bool) {
        let (mut used, mut calls) = (HashSet::new(), Vec::new());
        for turn in &mut self.turns {
            if turn.role == Role::User {
                answer(std::mem::take(&mut calls), &mut turn.blocks);
                continue;
            }
            for block in &mut turn.blocks {
                let Item::Call { id, name, .. } = &mut block.item else { continue };
                let fits = match is_mistral {
                    true => {
                        id.len() == MISTRAL_ID && id.bytes().all(|it| it.is_ascii_alphanumeric())
                    }
                    false => names::is_plain(id, MAX_ID),
                };
                let written = id.clone();
                if !fits || used.contains(id) {
                    *id =
                        Digest::of_parts(&[id, &used.len().to_string()]).hex()[..MISTRAL_ID].into();
                }
                used.insert(id.clone());
                calls.push(OpenCall { written, id: id.clone(), name: name.clone() });
            }
        }
    }

    /// Marks the system text and the last two of the user's turns, for a client that sets no marks
    /// because its own provider needs none. A single question is not worth the price of a write.
    fn place_marks(&mut self) {
        let has_marks = self.blocks().any(|it| it.mark.is_some());
        if self.caches_unasked && !has_marks && (!self.tools.is_empty() || self.turns.len() > 1) {
            let users = self.turns.iter_mut().rev().filter(|turn| turn.role == Role::User).take(2);
            for block in users.flat_map(|turn| turn.blocks.last_mut()).chain(self.system.last_mut())
            {
                block.mark = Some(Mark::Short);
            }
        }
        let blocks =
            self.system.iter_mut().chain(self.turns.iter_mut().flat_map(|it| &mut it.blocks));
        let marks =
            self.tools.iter_mut().map(|it| &mut it.mark).chain(blocks.map(|it| &mut it.mark));
        marks.rev().filter(|mark| mark.is_some()).skip(MAX_MARKS).for_each(|mark| *mark = None);
    }
}

struct OpenCall {
    /// The id that the client wrote.
    written: String,
    id: String,
    name: String,
}

/// Puts the results of these calls first among a turn's blocks. A result with no call becomes plain content.
fn answer(calls: Vec<OpenCall>, blocks: &mut Vec<Block<'_>>) {
    let mut places: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (place, call) in calls.iter().enumerate() {
        places.entry(&call.written).or_default().push_back(place);
    }
    let (mut results, mut rest) = (vec![None; calls.len()], Vec::new());
    for mut block in blocks.drain(..) {
        let Item::Result(result) = &mut block.item else {
            rest.push(block);
            continue;
        };
        result.texts.retain(|text| !is_blank(text));
        match places.get_mut(result.id.as_str()).and_then(VecDeque::pop_front) {
            Some(place) => results[place] = Some(block),
            None => {
                let content = result
                    .texts
                    .drain(..)
                    .map(Item::Text)
                    .chain(result.files.drain(..).map(Item::File));
                rest.extend(
                    [Item::text("The result of an earlier call:")]
                        .into_iter()
                        .chain(content)
                        .map(Block::from),
                );
            }
        }
    }
    let missing =
        || Item::result(String::new(), [Item::text("The call has no result.")], true).into();
    for (call, block) in calls.into_iter().zip(results) {
        let mut block: Block<'_> = block.unwrap_or_else(missing);
        if let Item::Result(result) = &mut block.item {
            (result.id, result.name) = (call.id, call.name);
        }
        blocks.push(block);
    }
    blocks.append(&mut rest);
}
