//! A session's money: what it has spent, and what is set aside for its requests.

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{Account, BindingCap, Money, Timestamp, Usage, random_hex};
use checkrein_store::{AccountKey, Batch, CapCheck, Charge, HoldRequest, SpendLine, StoreError};

use crate::accounts::{Spender, first_day};
use crate::event_context::day;
use crate::{Session, finish_anyway};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Money that is set aside until it is given to [`Session::pending_charge`]. Dropping it frees the money.
pub struct Hold {
    amount: Money,
    open: Option<(Arc<Session>, String)>,
    /// The charge goes to these too, even if the session's team has changed meanwhile.
    accounts: Vec<AccountKey>,
    terms: HoldTerms,
}

/// What a hold is for.
#[derive(Default)]
pub(crate) struct HoldTerms {
    line: SpendLine,
    caps: Vec<PeriodCap>,
}

/// A cap on what a user or a team spends from some day on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PeriodCap {
    /// The policy that set it.
    pub policy: String,
    /// Whose spend.
    pub spender: Spender,
    /// The first day that counts, from 1970.
    pub since_day: i64,
    /// The limit, in billionths of a dollar.
    pub limit: u64,
}

impl Hold {
    pub(crate) fn new(session: &Arc<Session>, request: &HoldRequest) -> Self {
        Self {
            amount: request.amount,
            open: Some((Arc::clone(session), request.id.clone())),
            accounts: request.accounts.clone(),
            terms: HoldTerms::default(),
        }
    }

    pub(crate) fn with(mut self, terms: HoldTerms) -> Self {
        self.terms = terms;
        self
    }

    /// How much is set aside.
    pub fn amount(&self) -> Money {
        self.amount
    }

    /// Drops the hold without freeing it in the store. It is for a hold that the store is known not to have.
    pub(crate) fn forget(mut self) {
        self.open = None;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Some((session, id)) = self.open.take() {
            drop(session.pending(take(&mut self.accounts), Usage::default(), Some(id)));
        }
    }
}

/// Usage that is charged exactly once: with a transaction that is given it, or by [`Self::post`], or
/// else when its last clone is dropped.
#[derive(Clone)]
pub struct PendingCharge(Arc<ChargeState>);

struct ChargeState {
    session: Arc<Session>,
    usage: Usage,
    day: i64,
    /// Locked while it is being committed, and empty afterwards.
    charge: tokio::sync::Mutex<Option<Charge>>,
}

impl PendingCharge {
    /// Makes the charge, unless it has been made. After an error, it is made as soon as the store works again.
    pub fn post(self) -> impl Future<Output = Result<(), StoreError>> {
        finish_anyway(async move {
            let mut unposted = self.lock().await;
            let Some(charge) = unposted.take() else { return Ok(()) };
            self.0.session.post(charge).await
        })
    }

    pub(crate) async fn lock(&self) -> tokio::sync::MutexGuard<'_, Option<Charge>> {
        self.0.charge.lock().await
    }

    /// What it adds to the session's accounts, when they are counted from this day on.
    pub(crate) fn counted_since(&self, day: i64) -> Usage {
        if day <= self.0.day { self.0.usage } else { Usage::default() }
    }
}

impl Drop for ChargeState {
    fn drop(&mut self) {
        if let (Some(charge), Ok(runtime)) =
            (self.charge.get_mut().take(), tokio::runtime::Handle::try_current())
        {
            let session = Arc::clone(&self.session);
            runtime.spawn(async move { session.post(charge).await });
        }
    }
}

impl Session {
    pub(crate) fn hold_request(
        &self,
        amount: Money,
        caps: &[BindingCap],
        model: &str,
    ) -> (HoldRequest, HoldTerms) {
        let to_check = |BindingCap { cap, attached_to, .. }: &BindingCap| CapCheck {
            account: self.account_key(attached_to, cap.account),
            since_day: first_day(cap.account),
            limit: cap.limit,
        };
        let of_period = |BindingCap { cap, policy: (policy, _), .. }: &BindingCap| {
            let (spender, since_day) = (self.spender(cap.account)?, first_day(cap.account));
            Some(PeriodCap { policy: policy.clone(), spender, since_day, limit: cap.limit.0 })
        };
        let (accounts, line) = self.accounts_for(model);
        let request = HoldRequest {
            id: random_hex::<16>(),
            accounts,
            day: day(self.now()),
            amount,
            caps: caps.iter().map(to_check).collect(),
        };
        (request, HoldTerms { line, caps: caps.iter().filter_map(of_period).collect() })
    }

    /// Resolves when this process next settles a hold, counting from this call.
    pub fn next_settlement(&self) -> impl Future<Output = ()> {
        self.engine.hold_settled.notified()
    }

    /// Usage to charge to the session, to each of its ancestors, to its user and to their team, in place of `hold`.
    pub fn pending_charge(
        self: &Arc<Self>,
        usage: Usage,
        model: &str,
        mut hold: Option<Hold>,
    ) -> PendingCharge {
        let (mut accounts, line) = match &mut hold {
            Some(Hold { accounts, terms, .. }) => {
                terms.caps.iter().for_each(|cap| self.engine.observer().charging(cap));
                (take(accounts), take(&mut terms.line))
            }
            None => self.accounts_for(model),
        };
        if usage.covered.0 > 0 {
            accounts.extend(self.lineage.iter().map(AccountKey::covered));
            accounts.push(AccountKey::covered_line(&line));
        }
        self.pending(accounts, usage, hold.and_then(|mut hold| hold.open.take()).map(|(_, id)| id))
    }

    fn pending(
        self: &Arc<Self>,
        accounts: Vec<AccountKey>,
        usage: Usage,
        hold: Option<String>,
    ) -> PendingCharge {
        let day = day(self.now());
        let charge = Some(Charge { accounts, day, usage, hold }).into();
        PendingCharge(Arc::new(ChargeState { session: Arc::clone(self), usage, day, charge }))
    }

    /// Charges usage of an earlier day, for a replay.
    pub async fn charge_at(
        self: &Arc<Self>,
        usage: Usage,
        at: Timestamp,
    ) -> Result<(), StoreError> {
        self.post(Charge {
            accounts: self.accounts(self.team().as_deref()),
            day: day(at),
            usage,
            hold: None,
        })
        .await
    }

    async fn post(self: &Arc<Self>, charge: Charge) -> Result<(), StoreError> {
        let batch =
            Arc::new(Batch { charge: Some(charge), ..Batch::new(Arc::clone(&self.lineage)) });
        let engine = Arc::clone(&self.engine);
        let attempt = move || {
            let (engine, batch) = (Arc::clone(&engine), Arc::clone(&batch));
            async move {
                engine.store.commit(Arc::clone(&batch)).await?;
                batch.charge.iter().for_each(|charge| engine.note_charge(charge));
                Ok::<_, StoreError>(())
            }
        };
        attempt().await.inspect_err(|error| {
            tracing::error!(session = %self.id(), "a charge waits for the store: {error}");
            tokio::spawn(async move {
                while attempt().await.is_err() {
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
            });
        })
    }

    /// What an account has used, as the store has it.
    pub async fn spent(&self, account: Account) -> Result<Usage, StoreError> {
        self.engine.store.spent(self.account_key(self.id(), account), first_day(account)).await
    }
}
