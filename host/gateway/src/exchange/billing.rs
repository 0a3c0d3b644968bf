//! Charging for each attempt exactly once, however it ends.

use std::sync::Arc;

use checkrein_engine::{Hold, ModelCall, PendingCharge, Session, add_usage};
use checkrein_model::{Extras, ModelFacts, Money, Price, ServiceTier, Tokens, TraceParent, Usage};
use checkrein_wire::Meter;
use tokio::sync::watch;

use crate::error::ExchangeError;
use crate::{Providers, Route};

const BYTES_PER_TOKEN: usize = 4;

pub struct Billing {
    pub meter: Meter,
    /// The price of the model that the agent asked for, if a policy chose another.
    pub baseline: Option<Price>,
    /// What the attempts that have ended cost together.
    pub charged: Usage,
    /// The span of the agent's request.
    pub trace: Option<TraceParent>,
    session: Arc<Session>,
    providers: Arc<Providers>,
    pending: Option<PendingCharge>,
    /// Present from when the request is sent until it is charged.
    attempt: Option<OpenAttempt>,
    /// Whether the open attempt has a hold.
    held: watch::Sender<bool>,
}

/// How an attempt ended. Only a finished one says what it cost.
#[derive(Clone, Copy, PartialEq)]
pub enum AttemptEnd {
    Finished,
    /// The provider fell silent or broke off. It seldom bills for that, but it may.
    Failed,
    /// Nobody is reading any more, and the provider may go on to the end.
    Abandoned,
}

struct OpenAttempt {
    facts: ModelFacts,
    is_regional: bool,
    request_bytes: usize,
    hold: Option<Hold>,
    waived: bool,
    call: ModelCall,
    /// A scripted reply that reports no tokens is charged nothing, and not an estimate.
    is_scripted: bool,
}

impl Billing {
    pub fn new(session: &Arc<Session>, providers: &Arc<Providers>) -> Self {
        let (session, held) = (Arc::clone(session), watch::Sender::default());
        Self {
            meter: Meter::default(),
            baseline: None,
            charged: Usage::default(),
            trace: None,
            pending: None,
            session,
            providers: Arc::clone(providers),
            attempt: None,
            held,
        }
    }

    /// Resolves at a moment when no request with a hold is at the provider.
    pub fn until_unheld(&self) -> impl Future<Output = ()> + use<> {
        let mut held = self.held.subscribe();
        async move { _ = held.wait_for(|held| !held).await }
    }

    /// Opens an attempt. Call it just before the request is sent.
    pub fn begin_attempt(
        &mut self,
        route: &Route,
        request_bytes: usize,
        hold: Option<Hold>,
        retry: bool,
    ) {
        self.meter = Meter::default();
        self.held.send_replace(hold.is_some());
        let call = ModelCall {
            provider: route.provider.clone(),
            vendor: self.providers.telemetry_name(&route.provider),
            model: route.model.clone(),
            priced: route.facts.known_price().is_some(),
            retry,
            began: self.session.now(),
            trace: self.trace,
            ..ModelCall::default()
        };
        self.attempt = Some(OpenAttempt {
            facts: route.facts,
            is_regional: self.providers.is_regional(route),
            request_bytes,
            hold,
            waived: false,
            call,
            is_scripted: route.scripted,
        });
    }

    /// Makes the open attempt free, since the provider did not take the request.
    pub fn waive(&mut self) {
        self.attempt.iter_mut().for_each(|attempt| attempt.waived = true);
    }

    /// Ends the attempt that is under way, if one is. Returns its usage and its pending charge.
    /// [`Self::settle`] posts that charge, unless a transaction has already done so.
    pub fn close(&mut self, ending: AttemptEnd) -> (Usage, Option<PendingCharge>) {
        self.held.send_replace(false);
        let Some(attempt) = self.attempt.take() else { return (Usage::default(), None) };
        let usage = self.usage(&attempt, ending);
        let model = format!("{}/{}", attempt.call.provider, attempt.call.model);
        self.session.report(&ModelCall {
            priced: attempt.call.priced || self.meter.stated_cost.is_some(),
            failed: attempt.waived || ending == AttemptEnd::Failed,
            usage,
            ..attempt.call
        });
        self.charged = add_usage(self.charged, usage);
        self.pending = (!attempt.waived || attempt.hold.is_some())
            .then(|| self.session.pending_charge(usage, &model, attempt.hold));
        (usage, self.pending.clone())
    }

    /// Ends the attempt, and charges what is owed.
    pub async fn settle(&mut self, ending: AttemptEnd) -> Result<(), ExchangeError> {
        self.close(ending);
        match self.pending.take() {
            Some(charge) => Ok(charge.post().await?),
            None => Ok(()),
        }
    }

    fn usage(&self, attempt: &OpenAttempt, ending: AttemptEnd) -> Usage {
        if attempt.waived {
            return Usage::default();
        }
        // Some servers report running totals, so a count is final only if the reply is.
        let complete = self.meter.complete && ending == AttemptEnd::Finished;
        let mut usage = self.listed_usage(attempt, complete);
        let stated = self.meter.stated_cost.filter(|_| complete && !attempt.facts.is_configured);
        if let Some(cost) = stated {
            usage = Usage { tokens: usage.tokens, cost, ..Usage::default() };
        }
        let unexplained = Money(
            attempt.hold.as_ref().map_or(0, |hold| hold.amount().0.saturating_sub(usage.cost.0)),
        );
        match ending {
            AttemptEnd::Finished => {}
            AttemptEnd::Failed => usage.doubtful = unexplained,
            AttemptEnd::Abandoned => usage.cost.0 += unexplained.0,
        }
        if attempt.facts.is_covered {
            usage.covered = usage.cost;
        }
        if attempt.facts.is_assumed && stated.is_none() {
            usage.assumed = usage.cost;
        } else if let Some(baseline) = self.baseline {
            usage.saved = Money(
                baseline.of_call(usage.tokens, &self.meter.extras).0.saturating_sub(usage.cost.0),
            );
        }
        usage
    }

    /// What the attempt comes to at the catalog's prices: each run of a model at that model's, and the fees once.
    fn listed_usage(&self, attempt: &OpenAttempt, complete: bool) -> Usage {
        let extras = Extras {
            is_regional: attempt.is_regional || self.meter.extras.is_regional,
            ..self.meter.extras
        };
        let priced = |tokens, facts: ModelFacts, extras: &Extras| {
            let usage = Usage::priced(tokens, facts.price(), extras);
            Usage { assumed: if facts.is_assumed { usage.cost } else { Money(0) }, ..usage }
        };
        if self.meter.passes.is_empty() {
            return priced(attempt.tokens(&self.meter, complete), attempt.facts, &extras);
        }
        let served = extras.without_counts();
        let passes = self.meter.passes.iter().map(|pass| match &pass.model {
            Some(model) if *model != attempt.call.model => {
                let facts = self.providers.facts_at(&attempt.call.provider, model);
                priced(pass.tokens, facts, &Extras { tier: ServiceTier::Standard, ..served })
            }
            _ => priced(pass.tokens, attempt.facts, &served),
        });
        passes.fold(priced(Tokens::default(), attempt.facts, &extras), add_usage)
    }
}

/// A call that is cancelled after it was sent is paid for all the same.
impl Drop for Billing {
    fn drop(&mut self) {
        self.close(AttemptEnd::Abandoned);
    }
}

impl OpenAttempt {
    /// The provider's counts, with estimates for what it did not report.
    fn tokens(&self, meter: &Meter, complete: bool) -> Tokens {
        let estimate = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        let mut tokens = meter.reported.unwrap_or_default();
        // Servers that do not count report zeros.
        if !complete || (tokens.total() == 0 && meter.output_bytes > 0 && !self.is_scripted) {
            tokens.output = tokens.output.max(estimate(meter.output_bytes));
            if tokens.all_input() == 0 {
                let most = self.facts.context_window.unwrap_or(u64::MAX);
                tokens.input = estimate(self.request_bytes).min(most);
            }
        }
        tokens
    }
}
