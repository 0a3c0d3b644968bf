//! Writes the gateway's embedded tables, from the facts in LiteLLM's price file.
//!
//! They have models.dev's shape, so that one reader serves them and the refreshed copy.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

/// Each maker at LiteLLM and at models.dev, and how its own models' names begin.
const MAKERS: [(&str, &str, &[&str]); 10] = [
    ("anthropic", "anthropic", &["claude"]),
    ("openai", "openai", &["gpt-4", "gpt-5", "gpt-6", "gpt-audio", "o1", "o3", "o4"]),
    ("gemini", "google", &["gemini"]),
    ("deepseek", "deepseek", &["deepseek"]),
    ("xai", "xai", &["grok"]),
    ("moonshot", "moonshotai", &["kimi"]),
    ("zai", "zai", &["glm"]),
    ("minimax", "minimax", &["MiniMax"]),
    ("mistral", "mistral", &["mistral", "ministral", "magistral", "codestral", "devstral"]),
    ("dashscope", "alibaba", &["qwen", "qwq"]),
];

/// Parts of the names of models that are special-purpose.
const LEFT_OUT: &str = "tts omni robotics realtime native-audio computer-use beta exp gv2 multi-agent -vl- \
    vision healthcare law rosalind cyber vibe fim mamba";

/// Those who sell others' models at prices of their own, with their names at LiteLLM.
const RESELLERS: [(&str, &[&str]); 3] = [
    ("amazon-bedrock", &["bedrock_converse", "bedrock_mantle", "bedrock"]),
    ("groq", &["groq"]),
    ("cerebras", &["cerebras"]),
];

/// Each rate in the table and at LiteLLM.
const RATES: [(&str, &str); 9] = [
    ("output_image", "output_cost_per_image_token"),
    ("input_audio", "input_cost_per_audio_token"),
    ("output_audio", "output_cost_per_audio_token"),
    ("input", "input_cost_per_token"),
    ("output", "output_cost_per_token"),
    ("reasoning", "output_cost_per_reasoning_token"),
    ("cache_read", "cache_read_input_token_cost"),
    ("cache_write", "cache_creation_input_token_cost"),
    ("cache_write_1h", "cache_creation_input_token_cost_above_1hr"),
];

/// Models and keys that the price file lacks or has out of date, in its form.
const ADDITIONS: &str = include_str!("../additions.json");

type PriceFile = BTreeMap<String, Value>;
type Models<'a> = BTreeMap<&'a str, Value>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, version, date, folder] = arguments.as_slice() else {
        bail!("usage: build-catalog PRICE_FILE LITELLM_VERSION DATE FOLDER");
    };
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let mut file: PriceFile = serde_json::from_str(&text)?;
    for (name, keys) in serde_json::from_str::<BTreeMap<String, Map<String, Value>>>(ADDITIONS)? {
        let entry = file.entry(name).or_default();
        keys.into_iter().for_each(|(key, value)| entry[key] = value);
    }
    let source = format!(
        "The price file of LiteLLM {version} (MIT licence), read on {date}, and tools/catalog/additions.json"
    );
    let makers = MAKERS.map(|(theirs, ours, families)| (ours, made_by(&file, theirs, families)));
    write(&Path::new(folder).join("models.json"), &source, &makers)?;
    let resellers = RESELLERS.map(|(ours, theirs)| (ours, sold_by(&file, theirs)));
    write(&Path::new(folder).join("resellers.json"), &source, &resellers)
}

/// One model to a line, so that a change is easy to read.
fn write(path: &Path, source: &str, vendors: &[(&str, Models<'_>)]) -> Result<()> {
    let mut sections = vec![format!("\"source\": {}", json!(source))];
    for (vendor, models) in vendors {
        ensure!(!models.is_empty(), "the price file has no priced model of {vendor}");
        let lines: Vec<String> =
            models.iter().map(|(name, facts)| format!("  {}: {facts}", json!(name))).collect();
        sections.push(format!("\"{vendor}\": {{\"models\": {{\n{}\n}}}}", lines.join(",\n")));
    }
    let text = format!("{{\n{}\n}}\n", sections.join(",\n"));
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// The priced models for conversation that LiteLLM lists under a vendor, by their keys.
fn listed<'a>(file: &'a PriceFile, vendor: &'a str) -> impl Iterator<Item = (&'a str, Value)> {
    file.iter().filter_map(move |(key, entry)| {
        let is_wanted = entry["litellm_provider"] == vendor
            && matches!(entry["mode"].as_str(), Some("chat" | "responses" | "image_generation"));
        let cost = cost(entry).filter(|_| is_wanted)?;
        let limit =
            json!({"context": entry["max_input_tokens"], "output": entry["max_output_tokens"]});
        Some((key.as_str(), json!({"limit": limit, "cost": cost})))
    })
}

fn made_by<'a>(file: &'a PriceFile, maker: &'a str, families: &[&str]) -> Models<'a> {
    let mut models = Models::new();
    for (key, facts) in listed(file, maker) {
        let name = key.rsplit('/').next().unwrap_or(key);
        let is_wanted = families.iter().any(|family| name.starts_with(family))
            && !LEFT_OUT.split(' ').any(|part| name.contains(part));
        // The gateway finds a dated name under its undated entry.
        let undated = name.rsplit_once("-20").and_then(|(stem, _)| models.get(stem));
        if is_wanted && undated != Some(&facts) {
            models.insert(name, facts);
        }
    }
    models
}

/// Claude is left out, since it costs what its maker asks. So are the prices of single regions.
fn sold_by<'a>(file: &'a PriceFile, vendors: &[&'a str]) -> Models<'a> {
    let mut all = Models::new();
    for vendor in vendors {
        for (key, facts) in listed(file, vendor) {
            let name =
                key.strip_prefix(vendor).and_then(|rest| rest.strip_prefix('/')).unwrap_or(key);
            let is_for_one_region = vendor.starts_with("bedrock") && name.contains('/');
            if !name.contains("claude") && !is_for_one_region {
                all.entry(name).or_insert(facts);
            }
        }
    }
    // The gateway finds `us.NAME` under `NAME`.
    let differs = |(name, facts): &(&&str, &Value)| {
        name.split_once('.').is_none_or(|(_, rest)| all.get(rest) != Some(facts))
    };
    all.iter().filter(differs).map(|(name, facts)| (*name, facts.clone())).collect()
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
    let search = entry["search_context_cost_per_query"]["search_context_size_medium"].as_f64();
    cost.extend(search.map(|fee| ("search".into(), fee.into())));
    cost.extend(
        Some(factors(entry)).filter(|it| !it.is_empty()).map(|it| ("factors".into(), it.into())),
    );
    Some(cost)
}

/// How much dearer or cheaper each way of being served is.
fn factors(entry: &Value) -> Map<String, Value> {
    let ratio = |tier: &str| {
        let [own, usual] =
            [tier, ""].map(|end| entry[format!("output_cost_per_token{end}")].as_f64());
        Some((own? / usual? * 1e4).round() / 1e4)
    };
    let special = |key: &str| entry["provider_specific_entry"][key].as_f64();
    let all = [
        ("flex", ratio("_flex")),
        ("priority", ratio("_priority")),
        ("fast", special("fast").or(ratio("_ultrafast"))),
        ("regional", special("us")),
    ];
    all.into_iter().filter_map(|(name, factor)| Some((name.into(), factor?.into()))).collect()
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
