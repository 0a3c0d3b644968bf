//! Fitting a request under its caps, and holding its worst case.

use std::time::Duration;

use axum::http::StatusCode;
use checkrein_engine::{CapBalance, Hold};
use checkrein_model::{BindingCap, Money, Objection};
use checkrein_wire::{Operation, OutputCap};
use tokio::time::{Instant, timeout};

use super::Dispatch;
use super::worst_case::WorstCase;
use crate::error::ExchangeError;

/// The cap for a request that names none, to a model whose limit is not known.
const USUAL_OUTPUT_TOKENS: u64 = 16_384;
/// How long a request waits for room for its whole reply before it takes a shorter one.
const FULL_REPLY_WAIT: Duration = Duration::from_secs(10);
/// How often a waiting request checks its budget, since other processes on the store give no notice
/// when they release a hold.
const POLL: Duration = Duration::from_millis(250);

/// A request's hold, and the limits that go with it.
pub struct BudgetFit {
    pub hold: Option<Hold>,
    pub limits: Limits,
}

/// What to write into a request, where its own limits will not do.
#[derive(Clone, Copy)]
pub struct Limits {
    pub output: Option<u64>,
    /// How often each of the provider's tools may be called.
    pub searches: Option<u64>,
}

impl Dispatch<'_> {
    /// Sizes the request for its model, and holds its worst case if a cap binds it. The request's
    /// decisions are committed with the hold.
    pub(super) async fn fit(&self) -> Result<BudgetFit, ExchangeError> {
        let (facts, asked) = (self.route.facts, self.output.asked);
        // The agent sized its request for the model that it asked for, or for one of its own wire's.
        let is_resized = self.route != *self.asked || self.is_translated;
        let is_too_long = |limit: &u64| is_resized && asked.is_some_and(|asked| asked > *limit);
        let clamped = facts.max_output_tokens.filter(is_too_long);
        let Some(mut worst) = self.worst_case().await? else {
            self.transaction.commit().await?;
            return Ok(BudgetFit {
                hold: None,
                limits: Limits { output: clamped, searches: None },
            });
        };
        // A catalog's limit is not the provider's promise, so a request with no cap is given one.
        let unstated = || {
            facts
                .max_output_tokens
                .map_or(USUAL_OUTPUT_TOKENS, |limit| self.within_window(limit, worst.input))
        };
        let (wanted, floor) = match self.operation {
            // It takes no output cap, so only the model's own limit bounds it.
            Operation::Compaction => (unstated(), unstated()),
            Operation::Reply => {
                let wanted = clamped.or(asked).unwrap_or_else(unstated);
                let thinking = OutputCap::thinking_within(self.output.thinking, wanted);
                (wanted, wanted.min(thinking.saturating_add(self.settings.min_output_tokens)))
            }
        };
        let (hold, output) = self.hold(&mut worst, floor, wanted).await?;
        let output = Some(output).filter(|output| asked != Some(*output));
        let searches = Some(worst.searches).filter(|most| *most > 0);
        Ok(BudgetFit { hold: Some(hold), limits: Limits { output, searches } })
    }

    /// Allows fewer searches, waits for other requests to settle, then takes a shorter reply, and only
    /// then gives up.
    async fn hold(
        &self,
        worst: &mut WorstCase,
        floor: u64,
        wanted: u64,
    ) -> Result<(Hold, u64), ExchangeError> {
        let model = self.route.to_string();
        let (started, mut output) = (Instant::now(), wanted);
        loop {
            let settlement = self.transaction.session().next_settlement();
            let rooms = match self
                .transaction
                .commit_holding(worst.of(output), &self.caps, &model)
                .await?
            {
                Ok(hold) => return Ok((hold, output)),
                Err(rooms) => rooms,
            };
            if worst.searches > 1 {
                worst.searches /= 2;
                continue;
            }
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
            let least =
                |room: fn(&CapBalance) -> Money| rooms.iter().map(room).min().unwrap_or_default();
            let (now, waited) = (least(CapBalance::now), started.elapsed());
            let is_out_of_time = waited.as_secs_f64() >= self.settings.budget_wait_seconds;
            let takes_less = now == least(CapBalance::without_holds)
                || waited >= FULL_REPLY_WAIT
                || is_out_of_time;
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
    room: &CapBalance,
    needed: Money,
) -> ExchangeError {
    let CapBalance { limit, spent, doubtful, .. } = *room;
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
