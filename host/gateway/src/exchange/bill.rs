//! Charging for an exchange exactly once, however it ends.

use std::sync::Arc;

use axum::http::StatusCode;
use checkrein_engine::Session;
use checkrein_model::config::ModelFacts;
use checkrein_model::{Tokens, Usage};
use tokio::sync::watch;

use crate::failure::Failure;
use crate::wire::Meter;
use crate::{Route, Tenant};

const BYTES_PER_TOKEN: usize = 4;

pub struct Bill {
    pub meter: Meter,
    session: Arc<Session>,
    /// Present from when the request is sent until it is charged.
    owed: Option<Owed>,
    /// Keeps [`Tenant::drain`] waiting.
    open: Option<watch::Receiver<()>>,
}

struct Owed {
    facts: ModelFacts,
    request_bytes: usize,
}

impl Bill {
    pub fn open(tenant: &Tenant) -> Self {
        let mut bill = Self::for_session(&tenant.session);
        bill.open = Some(tenant.open_bill());
        bill
    }

    pub fn for_session(session: &Arc<Session>) -> Self {
        Self { meter: Meter::default(), session: Arc::clone(session), owed: None, open: None }
    }

    /// The request is about to be sent.
    pub fn incur(&mut self, route: &Route, request_bytes: usize) {
        self.owed = Some(Owed { facts: route.facts, request_bytes });
    }

    /// The provider did not take the request.
    pub fn waive(&mut self) {
        self.owed = None;
    }

    /// Charges what is owed, and returns its tokens. Dropping this does not stop the charge.
    pub async fn settle(&mut self) -> Result<Tokens, Failure> {
        let open = self.open.take();
        let Some(owed) = self.owed.take() else { return Ok(Tokens::default()) };
        let tokens = owed.tokens(self.meter);
        let session = Arc::clone(&self.session);
        let charging = tokio::spawn(async move {
            let _open = open;
            session.charge(Usage::priced(tokens, owed.facts.price())).await
        });
        charging.await.map_err(|error| {
            let message = format!("the reply could not be charged, so it was withheld: {error}");
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "store_failed", message)
        })??;
        Ok(tokens)
    }
}

/// A call that is cancelled after it was sent is paid for all the same.
impl Drop for Bill {
    fn drop(&mut self) {
        if let (Some(owed), Ok(runtime)) = (self.owed.take(), tokio::runtime::Handle::try_current())
        {
            let usage = Usage::priced(owed.tokens(self.meter), owed.facts.price());
            let session = Arc::clone(&self.session);
            runtime.spawn(async move {
                if let Err(error) = session.charge(usage).await {
                    tracing::error!(session = %session.id(), "a charge was lost: {error}");
                }
            });
        }
    }
}

impl Owed {
    /// The provider's counts, with estimates for what it did not report.
    fn tokens(&self, meter: Meter) -> Tokens {
        let estimate = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        let mut tokens = meter.reported.unwrap_or_default();
        if !meter.complete {
            tokens.output = tokens.output.max(estimate(meter.output_bytes));
            if tokens.all_input() == 0 {
                let most = self.facts.context_window.unwrap_or(u64::MAX);
                tokens.input = estimate(self.request_bytes).min(most);
            }
        }
        tokens
    }
}
