//! The most that one request can cost.

use checkrein_model::json::Node;
use checkrein_model::{Caching, Extras, Money, Price};

use super::{Dispatch, stored};
use crate::error::ExchangeError;

/// What one search or fetch is taken to add to the input.
const TOKENS_FOUND: u64 = 10_000;
/// The largest picture that a provider's tool draws.
const IMAGE_TOKENS: u64 = 6_240;
/// An advisor's answer, where the request does not limit it.
const ADVICE_TOKENS: u64 = 16_384;

/// The worst case of one request, as a function of its limits.
pub struct WorstCase {
    pub input: u64,
    /// How often each of the provider's tools may be called. It is 0 if there is none that costs anything.
    pub searches: u64,
    price: Price,
    caching: Caching,
    choices: u64,
    /// The request's extras, with its fees counted for one round of calls.
    extras: Extras,
    /// The advisor's price, and its longest answer.
    advisor: Option<(Price, u64)>,
    bills_input_again: bool,
}

impl WorstCase {
    pub fn of(&self, output: u64) -> Money {
        let searches = self.extras.searches * self.searches;
        let extras = Extras {
            searches,
            image_output: self.extras.image_output * self.searches,
            ..self.extras
        };
        let input = self.input.saturating_add(searches * TOKENS_FOUND);
        let last = self.price.worst_call(
            input,
            output.saturating_mul(self.choices),
            self.caching,
            &extras,
        );

        let rounds = searches + self.advisor.map_or(0, |_| self.searches);
        let usual_input = self.input.saturating_add(searches * TOKENS_FOUND / 2);
        let served = extras.without_counts();
        let earlier = self
            .bills_input_again
            .then(|| (self.price.worst_call(usual_input, 0, Caching::None, &served), rounds));
        let advice = self
            .advisor
            .map(|(price, answer)| (price.worst(input, answer, self.caching), self.searches));
        let others =
            earlier.into_iter().chain(advice).map(|(each, times)| each.0.saturating_mul(times));
        Money(others.fold(last.0, u64::saturating_add))
    }

    /// The longest reply from `least` to `most` that `room` pays for.
    pub fn longest(&self, room: Money, mut least: u64, mut most: u64) -> Option<u64> {
        if self.of(least) > room {
            return None;
        }
        while least < most {
            let middle = least + (most - least).div_ceil(2);
            if self.of(middle) <= room { least = middle } else { most = middle - 1 }
        }
        Some(least)
    }
}

impl Dispatch<'_> {
    /// None if there is no cap, or if the model is free.
    pub(super) async fn worst_case(&self) -> Result<Option<WorstCase>, ExchangeError> {
        let (route, asked) = (&self.route, &self.extras);
        let Some(price) = route.facts.price().filter(|it| !self.caps.is_empty() && !it.is_free())
        else {
            return Ok(None);
        };
        let stored = stored::tokens(self.transaction, self.stored, route).await?;
        let input =
            self.input_tokens.unwrap_or_else(|| self.estimator.input_tokens(Node::own(&self.body)));
        let advisor = asked.advisor.as_ref().and_then(|(model, answer)| {
            Some((
                self.providers.facts_at(&route.provider, model).price()?,
                answer.unwrap_or(ADVICE_TOKENS),
            ))
        });
        let may_hear = route.facts.cost_audio_input_per_mtok.is_some()
            && checkrein_wire::may_hold_audio(&self.body);
        Ok(Some(WorstCase {
            input: input.saturating_add(stored),
            searches: if asked.has_metered_tools() { self.settings.max_searches } else { 0 },
            price,
            caching: route.wire.caching(&self.body),
            choices: self.output.choices,
            extras: Extras {
                tier: asked.tier,
                is_regional: asked.is_regional || self.providers.is_regional(route),
                audio_input: may_hear.into(),
                audio_output: asked.makes_audio.into(),
                searches: asked.search_tools,
                containers: asked.has_container.into(),
                image_output: if asked.makes_images { IMAGE_TOKENS } else { 0 },
                ..Extras::default()
            },
            advisor,
            bills_input_again: route.wire.bills_input_for_each_search(),
        }))
    }
}
