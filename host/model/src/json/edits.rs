//! Changing a document by splices, so that untouched bytes stay as they are.

use std::collections::HashSet;
use std::ops::Range;

use super::{Node, Object};

/// Changes to one document. Every node given must come from it, and no two changes may overlap.
#[derive(Clone)]
pub struct Edits<'a> {
    source: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    /// No changes yet.
    pub fn new(source: &'a str) -> Self {
        Self { source, splices: Vec::new() }
    }

    fn span(&self, node: Node<'a>) -> Range<usize> {
        let start = node.0.as_ptr().addr() - self.source.as_ptr().addr();
        start..start + node.0.len()
    }

    /// Puts other JSON in the place of a node.
    pub fn replace(&mut self, node: Node<'a>, json: String) {
        self.splices.push((self.span(node), json));
    }

    /// Sets a member of an object that has, and keeps, some other member.
    pub fn set(&mut self, object: &Object<'a>, key: &str, json: String) {
        match object.member(key) {
            Some(value) => self.replace(value, json),
            None => self.append(object.node, format!(",\"{key}\":{json}")),
        }
    }

    /// Gives a member, if there is one, a key that the object does not have.
    pub fn rename(&mut self, object: &Object<'a>, key: &str, new_key: &str) {
        if let Some(member) = object.members.iter().find(|it| it.name.eq_ignore_ascii_case(key)) {
            self.replace(member.key, format!("\"{new_key}\""));
        }
    }

    /// Inserts JSON text just before the closing quote or bracket of a node.
    pub fn append(&mut self, node: Node<'a>, json: String) {
        let end = self.span(node).end - 1;
        self.splices.push((end..end, json));
    }

    /// Removes members. Call it at most once for an object.
    pub fn remove_members(&mut self, object: &Object<'a>, keys: &[&str]) {
        let entries = object.members.iter().map(|member| {
            let goes = keys.iter().any(|key| member.name.eq_ignore_ascii_case(key));
            (self.span(member.key).start..self.span(member.value).end, goes)
        });
        self.remove(entries.collect());
    }

    /// Removes some of an array's items. Call it at most once for an array.
    pub fn remove_items(&mut self, all: &[Node<'a>], gone: &[Node<'a>]) {
        let gone: HashSet<_> = gone.iter().map(|item| self.span(*item)).collect();
        let spans = all.iter().map(|item| self.span(*item));
        self.remove(spans.map(|span| (span.clone(), gone.contains(&span))).collect());
    }

    /// Removes each marked entry with the comma before it, or with the one after it if no earlier entry stays.
    fn remove(&mut self, entries: Vec<(Range<usize>, bool)>) {
        let first_kept = entries.iter().position(|(_, goes)| !goes).unwrap_or(entries.len());
        for (index, (span, _)) in entries.iter().enumerate().filter(|(_, (_, goes))| *goes) {
            let range = if index > first_kept {
                entries[index - 1].0.end..span.end
            } else {
                span.start..entries.get(index + 1).map_or(span.end, |(next, _)| next.start)
            };
            self.splices.push((range, String::new()));
        }
    }

    /// Whether nothing is changed.
    pub fn is_empty(&self) -> bool {
        self.splices.is_empty()
    }

    /// How many bytes are taken out or put in.
    pub fn changed_bytes(&self) -> usize {
        self.splices.iter().map(|(range, json)| range.len() + json.len()).sum()
    }

    /// Each place that changes, and what is put there.
    pub fn into_splices(self) -> Vec<(Range<usize>, String)> {
        self.splices
    }

    /// Makes changes that were found with a copy of this node as the document.
    pub fn splice_within(&mut self, node: Node<'a>, splices: &[(Range<usize>, String)]) {
        let start = self.span(node).start;
        self.splices.extend(
            splices.iter().map(|(at, json)| (start + at.start..start + at.end, json.clone())),
        );
    }

    /// The document with the changes made.
    pub fn apply(mut self) -> String {
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = String::with_capacity(
            self.source.len() + self.splices.iter().map(|(_, json)| json.len()).sum::<usize>(),
        );
        let mut copied = 0;
        for (range, json) in &self.splices {
            result.push_str(&self.source[copied..range.start]);
            result.push_str(json);
            copied = range.end;
        }
        result + &self.source[copied..]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn any_choice_of_items_can_be_removed() {
        let source = r#"{"a": [ 0 , 1,2 ,3 ] }"#;
        let all = Object::parse(source).unwrap().list("a").unwrap();
        for mask in 0..16 {
            let (gone, kept): (Vec<usize>, Vec<usize>) = (0..4).partition(|i| mask >> i & 1 == 1);
            let mut edits = Edits::new(source);
            edits.remove_items(&all, &gone.iter().map(|i| all[*i]).collect::<Vec<_>>());
            let result: Value = serde_json::from_str(&edits.apply()).unwrap();
            assert_eq!(result["a"], Value::from(kept));
        }
    }

    #[test]
    fn edits_leave_other_bytes_alone() {
        let source = r#" { "a" : 1.50, "b":"\u00e9", "c": null, "d": [] } "#;
        let object = Object::parse(source).unwrap();
        let mut edits = Edits::new(source);
        edits.set(&object, "c", "2".into());
        edits.set(&object, "e", "3".into());
        edits.remove_members(&object, &["d"]);
        assert_eq!(edits.apply(), r#" { "a" : 1.50, "b":"\u00e9", "c": 2 ,"e":3} "#);
    }
}
