//! Models' limits and prices.

use std::sync::LazyLock;

use checkrein_model::config::{self, ModelFacts};
use indexmap::IndexMap;

type Table = IndexMap<String, ModelFacts>;

static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("catalog.yaml")).expect("the embedded catalog is valid")
});

/// The configured facts over the built-in ones.
pub struct Catalog {
    overrides: Table,
}

impl Catalog {
    pub fn new(config: &config::Catalog) -> Self {
        Self { overrides: config.overrides.clone() }
    }

    /// Takes each fact from the most specific entry that has it.
    pub fn facts(&self, provider: &str, model: &str) -> ModelFacts {
        let names = [model, undated(model)];
        let configured = names
            .iter()
            .flat_map(|name| [format!("{provider}/{name}"), (*name).to_owned()])
            .filter_map(|name| self.overrides.get(&name));
        let built_in = names.iter().filter_map(|name| BUILT_IN.get(*name));
        configured.chain(built_in).copied().fold(ModelFacts::default(), ModelFacts::or)
    }
}

/// A name without a trailing `-20251001` or `-2025-10-01`.
fn undated(model: &str) -> &str {
    let strip = |shape: &str| {
        let (name, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(c, like): (u8, u8)| if like == b'0' { c.is_ascii_digit() } else { c == like };
        date.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    strip("-00000000").or_else(|| strip("-0000-00-00")).unwrap_or(model)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_price_wins() {
        let overrides = "{a/gpt-5: {cost_input_per_mtok: 7}, gpt-5: {cost_input_per_mtok: 8}}";
        let catalog = Catalog { overrides: serde_yaml::from_str(overrides).unwrap() };
        for (provider, model, input, output) in [
            ("a", "gpt-5", Some(7.0), Some(10.0)),
            ("b", "gpt-5", Some(8.0), Some(10.0)),
            ("a", "gpt-5-2025-08-07", Some(7.0), Some(10.0)),
            ("a", "claude-haiku-4-5-20251001", Some(1.0), Some(5.0)),
            ("a", "gpt-5-turbo", None, None),
        ] {
            let facts = catalog.facts(provider, model);
            let found = (facts.cost_input_per_mtok, facts.cost_output_per_mtok);
            assert_eq!(found, (input, output), "{provider}/{model}");
        }
    }
}
