//! What a reply says that it used. On this wire cached input is counted apart from other input.

use checkrein_model::json::{Malformed, Object};
use checkrein_model::{ServiceTier, Tokens};

use crate::{Meter, Pass};

/// Meters the `usage` in `holder`. Counts are running totals, and a later event may leave some out
/// or give them as zero.
pub fn measure(holder: &Object<'_>, last: bool, meter: &mut Meter) -> Result<(), Malformed> {
    let Some(usage) = holder.child("usage")? else { return Ok(()) };
    if usage.count("input_tokens").or(usage.count("output_tokens")).is_none() {
        return Ok(());
    }
    meter.reported = Some(tokens(&usage, meter.reported.unwrap_or_default())?);
    meter.complete = last && usage.count("output_tokens").is_some();

    // The totals leave out a compaction, an advisor and an attempt that another model took over.
    let mut passes = Vec::new();
    for pass in usage.list("iterations")? {
        let pass = pass.object()?;
        let model = pass.get("model").and_then(|model| model.string());
        passes.push(Pass { model, tokens: tokens(&pass, Tokens::default())? });
    }
    if !passes.is_empty() {
        meter.passes = passes;
    }
    let extras = &mut meter.extras;
    let searches = usage.child_or_empty("server_tool_use")?.count("web_search_requests");
    extras.searches = extras.searches.max(searches.unwrap_or(0));
    extras.is_regional |= usage.text("inference_geo").is_ok_and(|place| place == "us");
    if usage.text("speed").is_ok_and(|speed| speed == "fast") {
        extras.tier = ServiceTier::Fast;
    }
    crate::usage::note_stated_cost(&usage, meter);
    Ok(())
}

fn tokens(usage: &Object<'_>, known: Tokens) -> Result<Tokens, Malformed> {
    let count = |key, known| usage.count(key).filter(|count| *count > 0).unwrap_or(known);
    let long = usage.child_or_empty("cache_creation")?.count("ephemeral_1h_input_tokens");
    let thinking = usage.child_or_empty("output_tokens_details")?.count("thinking_tokens");
    Ok(Tokens {
        input: count("input_tokens", known.input),
        output: count("output_tokens", known.output),
        cache_read: count("cache_read_input_tokens", known.cache_read),
        cache_write: count("cache_creation_input_tokens", known.cache_write),
        cache_write_long: long.unwrap_or(0).max(known.cache_write_long),
        reasoning: thinking.unwrap_or(0).max(known.reasoning),
    })
}
