//! The page of configuration keys, from the types that the file is read into.

use std::collections::VecDeque;

use checkrein_config::Config;
use serde_json::Value;

use crate::table::{Table, link, listed, target};

const INTRODUCTION: &str = "# Configuration keys

This page is the output of `checkrein schema --markdown`. To change it, change the doc comments of the keys.

[Configuration](configuration.md) says how the file is found, read and layered. Every key is optional unless it is marked
as required. In a heading, `NAME` stands for a name of your choice, and `[]` for an item of a list.

## The top level
";

/// A table for each block.
pub fn page() -> String {
    let root = schemars::schema_for!(Config).to_value();
    let mut blocks = blocks(&root);
    blocks.sort_by(|(_, one), (_, other)| one.cmp(other));
    let links: Vec<_> = blocks.iter().map(|(reference, path)| (*reference, link(path))).collect();
    let table = Table { root: &root, links: &links };
    let sections = (blocks.iter()).map(|(reference, path)| {
        format!("\n## {path}\n{}", table.of("Key", target(&root, reference)))
    });
    sections
        .fold(format!("{INTRODUCTION}{}", table.of("Key", &root)), |page, section| page + &section)
}

/// The reference to each type that has keys, with the shortest path at which it can be written.
fn blocks(root: &Value) -> Vec<(&str, String)> {
    let mut blocks: Vec<(&str, String)> = Vec::new();
    let mut unvisited = VecDeque::from([(root, String::new())]);
    while let Some((object, path)) = unvisited.pop_front() {
        for (key, property) in object["properties"].as_object().into_iter().flatten() {
            let Some((reference, path)) = block_in(root, property, format!("{path}{key}")) else {
                continue;
            };
            if blocks.iter().all(|(known, _)| *known != reference) {
                unvisited.push_back((target(root, reference), format!("{path}.")));
                blocks.push((reference, path));
            }
        }
    }
    blocks
}

/// The type with keys that `schema` is, or is a list or a map of.
fn block_in<'a>(root: &'a Value, schema: &'a Value, path: String) -> Option<(&'a str, String)> {
    if let Some(reference) = schema["$ref"].as_str() {
        return match target(root, reference) {
            named if named["properties"].is_object() => Some((reference, path)),
            named => block_in(root, named, path),
        };
    }
    let inside = |keyword: &str, suffix: &str| {
        listed(schema, keyword).find_map(|inner| block_in(root, inner, format!("{path}{suffix}")))
    };
    inside("anyOf", "")
        .or_else(|| inside("items", "[]"))
        .or_else(|| inside("additionalProperties", ".NAME"))
}
