//! Fitting a request under its caps, and holding its worst case.

use std::time::Duration;

use axum::http::StatusCode;
use checkrein_engine::{Hold, Room};
use checkrein_model::json::Node;
use checkrein_model::{BindingCap, Caching, Money, Objection, Price};
use checkrein_wire::OutputCap;
use tokio::time::{Instant, timeout};

use super::{Dispatch, stored};
use crate::error::ExchangeError;

/// The cap for a request that names none, to a model whose limit is not known.
const USUAL_OUTPUT_TOKENS: u64 = 16_384;
/// How long a request waits for room for its whole reply before it takes a shorter one.
const FULL_REPLY_WAIT: Duration = Duration::from_secs(10);
/// How often a waiting request checks its budget, since other processes on the store give no notice
/// when they release a hold.
const POLL: Duration = Duration::from_millis(250);

/// A request's hold, and the output cap that goes with it.
#[derive(Default)]
pub struct BudgetFit {
    pub hold: Option<Hold>,
    /// The output cap to write into the request, if its own will not do.
    pub output: Option<u64>,
}

/// The worst case of one request, as a function of its output cap.
struct WorstCase {
    price: Price,
    input: u64,
    caching: Caching,
    choices: u64,
}

impl WorstCase {
    fn of(&self, output: u64) -> Money {
        self.price.worst(self.input, output.saturating_mul(self.choices), self.caching)
    }

    /// The longest reply from `least` to `most` that `room` pays for.
    fn longest(&self, room: Money, mut least: u64, mut most: u64) -> Option<u64> {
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
    /// Sizes the request for its model, and holds its worst case if a cap binds it. The request's
    /// decisions are committed with the hold.
    pub(super) async fn fit(&self) -> Result<BudgetFit, ExchangeError> {
        let (facts, asked) = (self.route.facts, self.output.asked);
        // The agent sized its request for the model that it asked for.
        let is_too_long = |limit: &u64| self.rerouted && asked.is_some_and(|asked| asked > *limit);
        let clamped = facts.max_output_tokens.filter(is_too_long);
        let Some(worst) = self.worst_case().await? else {
            self.transaction.commit().await?;
            return Ok(BudgetFit { hold: None, output: clamped });
        };
        // A catalog's limit is not the provider's promise, so a request with no cap is given one.
        let unstated = || {
            facts
                .max_output_tokens
                .map_or(USUAL_OUTPUT_TOKENS, |limit| self.within_window(limit, worst.input))
        };
        let (hold, output) = self.hold(&worst, clamped.or(asked).unwrap_or_else(unstated)).await?;
        Ok(BudgetFit {
            hold: Some(hold),
            output: Some(output).filter(|output| asked != Some(*output)),
        })
    }

    /// None if there is no cap, or if the model is free.
    async fn worst_case(&self) -> Result<Option<WorstCase>, ExchangeError> {
        let Some(price) =
            self.route.facts.price().filter(|it| !self.caps.is_empty() && !it.is_free())
        else {
            return Ok(None);
        };
        let stored = stored::tokens(self.transaction, self.stored, &self.route).await?;
        Ok(Some(WorstCase {
            price,
            input: self
                .input_tokens
                .unwrap_or_else(|| self.estimator.input_tokens(Node::own(&self.body)))
                .saturating_add(stored),
            caching: self.route.wire.caching(&self.body),
            choices: self.output.choices,
        }))
    }

    /// Waits for other requests to settle, then takes a shorter reply, and only then gives up.
    async fn hold(&self, worst: &WorstCase, wanted: u64) -> Result<(Hold, u64), ExchangeError> {
        let thinking = OutputCap::thinking_within(self.output.thinking, wanted);
        let floor = wanted.min(thinking.saturating_add(self.settings.min_output_tokens));
        let (started, mut output) = (Instant::now(), wanted);
        loop {
            let settlement = self.transaction.session().next_settlement();
            let rooms = match self.transaction.commit_holding(worst.of(output), &self.caps).await? {
                Ok(hold) => return Ok((hold, output)),
                Err(rooms) => rooms,
            };
            let mut spent = self
                .caps
                .iter()
                .zip(&rooms)
                .filter(|(_, room)| room.without_holds() < worst.of(floor));
            if let Some((cap, room)) =
                spent.clone().find(|(cap, _)| cap.cap.otherwise.is_some()).or(spent.next())
            {
                return Err(refusal(cap, room, worst.of(floor)));
            }
            let least = |room: fn(&Room) -> Money| rooms.iter().map(room).min().unwrap_or_default();
            let (now, waited) = (least(Room::now), started.elapsed());
            let is_out_of_time = waited.as_secs_f64() >= self.settings.budget_wait_seconds;
            let takes_less =
                now == least(Room::without_holds) || waited >= FULL_REPLY_WAIT || is_out_of_time;
            output = match worst.longest(now, floor, wanted) {
                Some(tokens) if takes_less || tokens == wanted => tokens,
                _ if is_out_of_time => return Err(busy()),
                _ => {
                    _ = timeout(POLL, settlement).await;
                    wanted
                }
            };
        }
    }

    /// Some servers refuse a cap that does not fit the window together with the input.
    fn within_window(&self, limit: u64, input: u64) -> u64 {
        let left =
            self.route.facts.context_window.map_or(limit, |window| window.saturating_sub(input));
        limit.min(left.max(self.settings.min_output_tokens))
    }
}

fn refusal(
    BindingCap { cap, policy, .. }: &BindingCap,
    room: &Room,
    needed: Money,
) -> ExchangeError {
    let Room { limit, spent, doubtful, .. } = *room;
    let state = if spent.0.saturating_add(doubtful.0) > limit.0 / 10 {
        "is used up"
    } else {
        "is too small for this request"
    };
    let doubt = if doubtful > Money(0) {
        format!(" failed requests may have cost {doubtful},")
    } else {
        String::new()
    };
    let reason = format!(
        "The budget of {limit} {state}: {spent} is spent,{doubt} and the next request could cost \
         {needed}. Stop here, or raise the budget."
    );
    let objection = Objection { policy: Some(policy.clone()), reason };
    match &cap.otherwise {
        Some(model) => ExchangeError::Unaffordable { objection, otherwise: model.clone() },
        None => ExchangeError::Refused(objection),
    }
}

fn busy() -> ExchangeError {
    let message = "the rest of the budget is set aside for requests under way. Try again when they have ended.";
    ExchangeError::new(StatusCode::TOO_MANY_REQUESTS, "budget_busy", message)
}
