//! Usage on OpenAI's two wires, which differ only in their names for it.

use checkrein_model::json::{Malformed, Node, Object};
use checkrein_model::{Money, ServiceTier, Tokens};
use serde_json::{Value, json};

use crate::{Meter, Pass};

/// What a wire calls its input and output counts.
pub type Names = (&'static str, &'static str);

pub const CHAT: Names = ("prompt_tokens", "completion_tokens");
pub const RESPONSES: Names = ("input_tokens", "output_tokens");

/// What DeepSeek, Mistral and Together call the cached part of the input.
const CACHED: [&str; 3] = ["prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens"];

/// Meters the whole reply of a service that is no provider, and that may use either pair of names.
pub fn meter_reply(body: &str) -> Meter {
    let mut meter = Meter { output_bytes: body.len(), ..Meter::default() };
    if let Ok(reply) = Object::parse(body) {
        [CHAT, RESPONSES].into_iter().for_each(|names| _ = measure(&reply, names, &mut meter));
    }
    meter
}

/// Meters the `usage` in `holder`, and what else there decides the price.
pub fn measure(holder: &Object<'_>, names: Names, meter: &mut Meter) -> Result<(), Malformed> {
    if let Some(tier) = holder.get("service_tier").and_then(Node::text) {
        meter.extras.tier = service_tier(&tier);
    }
    let Some(usage) = holder.child("usage")? else { return Ok(()) };
    let Some(counted) = tokens(&usage, names)? else { return Ok(()) };
    (meter.reported, meter.complete) = (Some(counted), true);
    let audio =
        |name| usage.get(&format!("{name}_details"))?.field("audio_tokens")?.raw().parse().ok();
    meter.extras.audio_input = audio(names.0).unwrap_or(0);
    meter.extras.audio_output = audio(names.1).unwrap_or(0);
    // OpenAI's search models search once for each request.
    if holder.get("model").is_some_and(|model| model.raw().contains("-search-")) {
        meter.extras.searches = 1;
    }
    note_stated_cost(&usage, meter);

    // Groq's compound systems bill each model that they used.
    meter.passes.clear();
    for pass in holder.child_or_empty("usage_breakdown")?.list("models")? {
        let pass = pass.object()?;
        let tokens = tokens(&pass.child_or_empty("usage")?, names)?.unwrap_or_default();
        meter.passes.push(Pass { model: Some(pass.text("model")?), tokens });
    }
    Ok(())
}

/// The input count includes cached tokens, and the output count includes reasoning.
fn tokens(usage: &Object<'_>, names: Names) -> Result<Option<Tokens>, Malformed> {
    let (Some(input), Some(written)) = (usage.count(names.0), usage.count(names.1)) else {
        return Ok(None);
    };
    let details = usage.child_or_empty(&format!("{}_details", names.0))?;
    let cached =
        CACHED.iter().filter_map(|key| usage.count(key)).chain(details.count("cached_tokens"));
    let cache_read = cached.max().unwrap_or(0).min(input);
    let cache_write = details.count("cache_write_tokens").unwrap_or(0).min(input - cache_read);
    // Some providers count reasoning in the total alone.
    let output = written.max(usage.count("total_tokens").unwrap_or(0).saturating_sub(input));
    let named = usage.child_or_empty(&format!("{}_details", names.1))?.count("reasoning_tokens");
    let reasoning = named.unwrap_or(0).max(output - written);
    let input = input - cache_read - cache_write;
    Ok(Some(Tokens { input, output, cache_read, cache_write, cache_write_long: 0, reasoning }))
}

/// Notes what OpenRouter says that the call cost. With the user's own key to the model's vendor,
/// that vendor's bill comes on top.
pub fn note_stated_cost(usage: &Object<'_>, meter: &mut Meter) {
    let dollars = |node: Node<'_>| node.raw().parse::<f64>().ok().filter(|it| *it >= 0.0);
    let (Some(cost), own_key) = (usage.get("cost").and_then(dollars), usage.get("is_byok")) else {
        return;
    };
    let upstream = match own_key.map(Node::raw) {
        Some("true") => {
            usage.get("cost_details").and_then(|it| dollars(it.field("upstream_inference_cost")?))
        }
        _ => Some(0.0),
    };
    // Other servers write a zero for a price that they do not know.
    let total = upstream.map(|it| it + cost).filter(|total| *total > 0.0 || own_key.is_some());
    meter.stated_cost = total.map(Money::from_usd);
}

/// The tier that a request or a reply names, on any wire.
pub fn service_tier(name: &str) -> ServiceTier {
    match name.to_ascii_lowercase().trim_start_matches("on_demand_") {
        "priority" | "fast" => ServiceTier::Priority,
        "ultrafast" => ServiceTier::Fast,
        "flex" => ServiceTier::Flex,
        _ => ServiceTier::Standard,
    }
}

/// The `usage` of a reply with these counts.
pub fn write(tokens: Tokens, names: Names) -> Value {
    json!({
        names.0: tokens.all_input(),
        format!("{}_details", names.0): {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        names.1: tokens.output,
        format!("{}_details", names.1): {"reasoning_tokens": tokens.reasoning},
        "total_tokens": tokens.total(),
    })
}
