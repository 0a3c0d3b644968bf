//! What is assumed of a model that no source prices, so that it is never taken for free.

use checkrein_model::{ModelFacts, Tokens};

/// A model with a price, by its bare name.
pub type Priced = (String, ModelFacts);

/// The dearest price of the model's family among `all`, with the limits of that family's latest
/// member. With no family, the dearest price among `at_provider`.
pub fn facts(model: &str, all: &[Priced], at_provider: &[Priced]) -> ModelFacts {
    let own = words(model);
    let shared = |(name, _): &Priced| {
        let theirs = words(name);
        if theirs.iter().all(|word| own.contains(word)) { theirs.len() } else { 0 }
    };
    let closest = all.iter().map(shared).max().filter(|count| *count > 0);
    let family: Vec<_> = all.iter().filter(|it| Some(shared(it)) == closest).collect();
    let latest = family.iter().max_by_key(|(name, _)| version(name)).map(|(_, facts)| *facts);
    let peers = if family.is_empty() { at_provider.iter().collect() } else { family };
    ModelFacts {
        context_window: latest.and_then(|it| it.context_window),
        max_output_tokens: latest.and_then(|it| it.max_output_tokens),
        is_assumed: true,
        ..dearest(peers.iter().map(|(_, facts)| *facts)).unwrap_or_default()
    }
}

pub fn dearest(models: impl Iterator<Item = ModelFacts>) -> Option<ModelFacts> {
    let sample = Tokens { input: 1000, output: 1000, cache_read: 1000, ..Tokens::default() };
    models.max_by_key(|facts| facts.price().map(|price| price.of(sample)))
}

/// A name without its versions and dates: `claude` and `opus` for `claude-opus-5-6`.
fn words(name: &str) -> Vec<String> {
    let runs = name.split(|c: char| !c.is_ascii_alphabetic());
    runs.filter(|word| word.len() > 2).map(str::to_ascii_lowercase).collect()
}

fn version(name: &str) -> Vec<u32> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}
