//! Prints the gateway's embedded table, from the facts in LiteLLM's price file.
//!
//! The table has models.dev's shape, so that one reader serves it and the refreshed copy.

use std::collections::BTreeMap;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

/// Each maker at LiteLLM and at models.dev, and how its own models' names begin.
const MAKERS: [(&str, &str, &[&str]); 10] = [
    ("anthropic", "anthropic", &["claude"]),
    ("openai", "openai", &["gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4"]),
    ("gemini", "google", &["gemini"]),
    ("deepseek", "deepseek", &["deepseek"]),
    ("xai", "xai", &["grok"]),
    ("moonshot", "moonshotai", &["kimi"]),
    ("zai", "zai", &["glm"]),
    ("minimax", "minimax", &["MiniMax"]),
    ("mistral", "mistral", &["mistral", "ministral", "magistral", "codestral", "devstral"]),
    ("dashscope", "alibaba", &["qwen", "qwq"]),
];

/// Parts of the names of models that are special-purpose, or billed by more than text tokens.
const LEFT_OUT: &str = "audio tts omni robotics search computer-use beta exp gv2 multi-agent -vl- \
    vision healthcare law rosalind cyber vibe fim mamba";

/// Each rate in the table and at LiteLLM.
const RATES: [(&str, &str); 6] = [
    ("input", "input_cost_per_token"),
    ("output", "output_cost_per_token"),
    ("reasoning", "output_cost_per_reasoning_token"),
    ("cache_read", "cache_read_input_token_cost"),
    ("cache_write", "cache_creation_input_token_cost"),
    ("cache_write_1h", "cache_creation_input_token_cost_above_1hr"),
];

/// Models that the price file may lack, in its form. Its own entries win.
const ADDITIONS: &str = include_str!("../additions.json");

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, version, date] = arguments.as_slice() else {
        bail!("usage: build-catalog PRICE_FILE LITELLM_VERSION DATE");
    };
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let mut file: BTreeMap<String, Value> = serde_json::from_str(ADDITIONS)?;
    file.append(&mut serde_json::from_str(&text)?);
    let source = format!(
        "The price file of LiteLLM {version} (MIT licence), read on {date}, and tools/catalog/additions.json"
    );
    let mut sections = vec![format!("\"source\": {}", json!(source))];
    for (theirs, ours, families) in MAKERS {
        let models = models(&file, theirs, families);
        ensure!(!models.is_empty(), "{path} has no priced model of {theirs}");
        let lines: Vec<String> =
            models.iter().map(|(name, facts)| format!("  {}: {facts}", json!(name))).collect();
        sections.push(format!("\"{ours}\": {{\"models\": {{\n{}\n}}}}", lines.join(",\n")));
    }
    println!("{{\n{}\n}}", sections.join(",\n"));
    Ok(())
}

fn models<'a>(
    file: &'a BTreeMap<String, Value>,
    maker: &str,
    families: &[&str],
) -> BTreeMap<&'a str, Value> {
    let mut models = BTreeMap::new();
    for (key, entry) in file {
        let name = key.rsplit('/').next().unwrap_or(key);
        let wanted = entry["litellm_provider"] == maker
            && matches!(entry["mode"].as_str(), Some("chat" | "responses"))
            && families.iter().any(|family| name.starts_with(family))
            && !LEFT_OUT.split(' ').any(|part| name.contains(part));
        let Some(cost) = cost(entry).filter(|_| wanted) else { continue };
        let limit =
            json!({"context": entry["max_input_tokens"], "output": entry["max_output_tokens"]});
        let facts = json!({"limit": limit, "cost": cost});
        // The gateway finds a dated name under its undated entry.
        let undated = name.rsplit_once("-20").and_then(|(stem, _)| models.get(stem));
        if undated != Some(&facts) {
            models.insert(name, facts);
        }
    }
    models
}

/// LiteLLM gives tiers either as a list of ranges, or as keys that end in `_above_200k_tokens`.
fn cost(entry: &Value) -> Option<Map<String, Value>> {
    let mut steps = BTreeMap::from_iter(rates(entry, "").map(|rates| (0, rates)));
    for range in entry["tiered_pricing"].as_array().into_iter().flatten() {
        steps.insert(range["range"][0].as_f64()? as u64, rates(range, "")?);
    }
    for key in entry.as_object()?.keys() {
        let size = key.strip_prefix("input_cost_per_token_above_");
        if let Some(size) = size.and_then(|size| size.strip_suffix("k_tokens")) {
            let rates = rates(entry, &format!("_above_{size}k_tokens"))?;
            steps.insert(size.parse::<u64>().ok()? * 1000, rates);
        }
    }
    let mut cost = steps.remove(&0)?;
    let tiers = steps.into_iter().map(|(size, mut rates)| {
        rates.insert("tier".into(), json!({"size": size}));
        Value::Object(rates)
    });
    if tiers.len() > 0 {
        cost.insert("tiers".into(), tiers.collect());
    }
    Some(cost)
}

/// Dollars per million tokens. A zero at LiteLLM often means unknown, so it is left out.
fn rates(entry: &Value, suffix: &str) -> Option<Map<String, Value>> {
    let rate = |(ours, theirs): (&str, &str)| {
        let per_token = entry[format!("{theirs}{suffix}")].as_f64().filter(|rate| *rate > 0.0)?;
        Some((ours.to_owned(), json!((per_token * 1e15).round() / 1e9)))
    };
    let rates: Map<String, Value> = RATES.into_iter().filter_map(rate).collect();
    (rates.contains_key("input") && rates.contains_key("output")).then_some(rates)
}
