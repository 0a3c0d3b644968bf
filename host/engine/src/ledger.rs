//! A session's money: what it has spent, and what is set aside for its requests.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{Account, BindingCap, Money, SessionId, Timestamp, Usage, random_hex};
use checkrein_store::{Ceiling, Charge, HoldRequest, Room, StoreError};
use serde_json::json;

use crate::Session;
use crate::occasion::day;

/// How the names of users' accounts begin, and those of each user's use of each model.
pub const USERS: &str = "user:";
pub const MODELS: &str = "model:";

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Money that is set aside until it is given to [`Session::charge`]. Dropping it frees the money.
pub struct Hold {
    amount: Money,
    open: Option<(Arc<Session>, String)>,
}

impl Hold {
    /// How much is set aside.
    pub fn amount(&self) -> Money {
        self.amount
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let (Some((session, id)), Ok(runtime)) =
            (self.open.take(), tokio::runtime::Handle::try_current())
        {
            runtime
                .spawn(async move { session.post(Vec::new(), Usage::default(), Some(id)).await });
        }
    }
}

/// One request to a provider, for those who count them.
#[derive(Clone, Debug, Default)]
pub struct ModelCall {
    /// The provider's id.
    pub provider: String,
    /// The model's name, which a client may have made up.
    pub model: String,
    /// Whether the catalog has a price for the model.
    pub priced: bool,
    /// Whether it repeats a request that failed.
    pub retry: bool,
    /// Whether the provider refused it, or could not be reached.
    pub failed: bool,
    /// What it was charged.
    pub usage: Usage,
}

impl Session {
    /// Tells the overseer of a request that has ended.
    pub fn report(&self, call: &ModelCall) {
        self.overseer.called(call);
    }

    /// Sets money aside on every account that the session spends from, if it fits under all the
    /// caps. If it does not, gives the room under each.
    pub async fn hold(
        self: &Arc<Self>,
        amount: Money,
        caps: &[BindingCap],
    ) -> Result<Result<Hold, Vec<Room>>, StoreError> {
        let ceiling = |BindingCap { cap, attached_to, .. }: &BindingCap| Ceiling {
            account: self.ledger_name(attached_to, cap.account),
            since_day: first_day(cap.account),
            limit: cap.limit,
        };
        let (session, id) = (Arc::clone(self), random_hex::<16>());
        let request = HoldRequest {
            id: id.clone(),
            accounts: self.accounts(),
            day: day(Timestamp::now()),
            amount,
            caps: caps.iter().map(ceiling).collect(),
        };
        // In a task, so that a caller that goes away cannot leave a hold with no owner.
        let holding = tokio::spawn(async move {
            let short = session.engine.store.hold(request).await?;
            Ok(short.map_or_else(|| Ok(Hold { amount, open: Some((session, id)) }), Err))
        });
        holding.await.map_err(|error| StoreError::Database(error.to_string()))?
    }

    /// Resolves when this process next settles a hold, counting from this call.
    pub fn next_settlement(&self) -> impl Future<Output = ()> {
        self.engine.settled.notified()
    }

    /// Charges usage to the session, to each of its ancestors and to its user, in place of `hold`.
    /// After an error, the charge is made as soon as the store works again.
    pub async fn charge(
        &self,
        usage: Usage,
        model: &str,
        hold: Option<Hold>,
    ) -> Result<(), StoreError> {
        let mut accounts = self.accounts();
        // A model that did not answer may be one that a client made up.
        accounts.extend(
            (usage.tokens.total() > 0)
                .then(|| format!("{MODELS}{}", json!([self.record.user, model]))),
        );
        self.post(accounts, usage, hold.and_then(|mut hold| hold.open.take()).map(|(_, id)| id))
            .await
    }

    /// Charges usage of an earlier day, for a replay.
    pub async fn charge_at(&self, usage: Usage, at: Timestamp) -> Result<(), StoreError> {
        self.engine
            .store
            .charge(Charge { accounts: self.accounts(), day: day(at), usage, hold: None })
            .await
    }

    async fn post(
        &self,
        accounts: Vec<String>,
        usage: Usage,
        hold: Option<String>,
    ) -> Result<(), StoreError> {
        let charge = Charge { accounts, day: day(Timestamp::now()), usage, hold };
        let engine = Arc::clone(&self.engine);
        let result = engine.store.charge(charge.clone()).await;
        engine.settled.notify_waiters();
        result.inspect_err(|error| {
            tracing::error!(session = %self.id(), "a charge waits for the store: {error}");
            tokio::spawn(async move {
                while engine.store.charge(charge.clone()).await.is_err() {
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
            });
        })
    }

    /// What an account has used.
    pub async fn spent(&self, account: Account) -> Result<Usage, StoreError> {
        self.spent_under(self.id(), account).await
    }

    /// What an account has used, as seen by a policy that `attached_to` attached.
    pub(crate) async fn spent_under(
        &self,
        attached_to: &SessionId,
        account: Account,
    ) -> Result<Usage, StoreError> {
        self.engine.store.spent(self.ledger_name(attached_to, account), first_day(account)).await
    }

    fn accounts(&self) -> Vec<String> {
        let own = [Account::Session, Account::UserSince(Timestamp::UNIX_EPOCH)]
            .map(|account| self.ledger_name(self.id(), account));
        self.lineage.iter().map(subtree_name).chain(own).collect()
    }

    fn ledger_name(&self, attached_to: &SessionId, account: Account) -> String {
        match account {
            Account::Session => format!("session:{}", self.id()),
            Account::Subtree => subtree_name(self.id()),
            Account::Attached => subtree_name(attached_to),
            Account::Tree => subtree_name(self.root()),
            Account::UserSince(_) => format!("{USERS}{}", self.record.user),
        }
    }
}

pub fn subtree_name(session: &SessionId) -> String {
    format!("subtree:{session}")
}

fn first_day(account: Account) -> i64 {
    if let Account::UserSince(moment) = account { day(moment) } else { i64::MIN }
}
