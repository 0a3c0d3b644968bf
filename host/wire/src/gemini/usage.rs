//! What a reply says that it used. Each chunk of a stream gives running totals.

use checkrein_model::Tokens;
use checkrein_model::json::{Malformed, Node};
use serde_json::{Value, json};

use super::fields::Fields;
use crate::abilities::gemini;
use crate::{Meter, usage};

pub fn measure(chunk: &Fields<'_>, meter: &mut Meter) -> Result<(), Malformed> {
    for candidate in chunk.list("candidates")? {
        let queries = candidate.child_or_empty("groundingMetadata")?.nodes("webSearchQueries")?;
        let queries = queries.iter().filter(|query| query.raw() != r#""""#).count() as u64;
        // Before Gemini 3, a request pays for one search however many it makes.
        let is_old = gemini::version(&chunk.text("modelVersion")?).is_some_and(|it| it < (3, 0));
        meter.extras.searches =
            meter.extras.searches.max(if is_old { queries.min(1) } else { queries });
    }
    let counts = chunk.child_or_empty("usageMetadata")?;
    let Some(prompt) = counts.count("promptTokenCount") else { return Ok(()) };
    let count = |key| counts.count(key).unwrap_or(0);
    let (cache_read, reasoning) =
        (count("cachedContentTokenCount").min(prompt), count("thoughtsTokenCount"));
    meter.reported = Some(Tokens {
        input: (prompt - cache_read).saturating_add(count("toolUsePromptTokenCount")),
        output: count("candidatesTokenCount").saturating_add(reasoning),
        cache_read,
        reasoning,
        ..Tokens::default()
    });
    meter.complete = true;
    let of_kind = |key, modality: &str| {
        let mut details = counts.get(key).into_iter().flat_map(Node::each);
        let detail = details
            .find(|it| it.field("modality").and_then(Node::text).as_deref() == Some(modality));
        detail.and_then(|it| it.field("tokenCount")?.raw().parse::<u64>().ok()).unwrap_or(0)
    };
    let extras = &mut meter.extras;
    extras.audio_cached = of_kind("cacheTokensDetails", "AUDIO");
    extras.audio_input =
        of_kind("promptTokensDetails", "AUDIO").saturating_sub(extras.audio_cached);
    extras.audio_output = of_kind("candidatesTokensDetails", "AUDIO");
    extras.drawn_output = of_kind("candidatesTokensDetails", "IMAGE");
    extras.tier =
        usage::service_tier(&(counts.text("trafficType")? + &counts.text("serviceTier")?));
    Ok(())
}

pub fn write(tokens: Tokens) -> Value {
    let reasoning = tokens.reasoning.min(tokens.output);
    json!({
        "promptTokenCount": tokens.all_input(),
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.output - reasoning,
        "thoughtsTokenCount": reasoning,
        "totalTokenCount": tokens.total(),
    })
}
