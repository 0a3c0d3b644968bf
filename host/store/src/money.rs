//! What is asked of the ledger.

use checkrein_model::{Money, Timestamp, Usage};

use crate::AccountKey;

/// Usage to add to some accounts.
#[derive(Clone, Debug)]
pub struct Charge {
    /// The accounts.
    pub accounts: Vec<AccountKey>,
    /// The day, counted from 1970.
    pub day: i64,
    /// What was used.
    pub usage: Usage,
    /// The hold that this charge replaces. A hold is replaced only once, so such a charge can be repeated.
    pub hold: Option<String>,
}

/// What one account used on one day.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DaySpend {
    /// The account.
    pub account: AccountKey,
    /// The day, counted from 1970.
    pub day: i64,
    /// What it used.
    pub usage: Usage,
}

/// A request that is about to go to a provider.
#[derive(Clone, Debug)]
pub struct SlotRequest {
    /// A name that no other request has.
    pub id: String,
    /// The provider's id.
    pub provider: String,
    /// The present.
    pub at: Timestamp,
    /// How many of its requests may be open at once.
    pub most_open: Option<u64>,
    /// How many may begin in any 60 seconds.
    pub most_per_minute: Option<u64>,
}

/// Money to set aside on some accounts, if it fits under every cap.
#[derive(Clone, Debug)]
pub struct HoldRequest {
    /// A name that no other hold has.
    pub id: String,
    /// The accounts that will be charged.
    pub accounts: Vec<AccountKey>,
    /// The day, counted from 1970.
    pub day: i64,
    /// The amount.
    pub amount: Money,
    /// The caps.
    pub caps: Vec<CapCheck>,
}

/// The most that an account may spend from a day on.
#[derive(Clone, Debug)]
pub struct CapCheck {
    /// The account.
    pub account: AccountKey,
    /// The first day that counts.
    pub since_day: i64,
    /// The limit.
    pub limit: Money,
}

/// How an account stands against a cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CapBalance {
    /// The cap.
    pub limit: Money,
    /// What has been charged.
    pub spent: Money,
    /// What failed attempts may have cost besides.
    pub doubtful: Money,
    /// What is set aside for requests under way.
    pub held: Money,
}

impl CapBalance {
    /// What can be held at once.
    pub fn now(&self) -> Money {
        Money(self.without_holds().0.saturating_sub(self.held.0))
    }

    /// What could be held if the requests under way cost nothing.
    pub fn without_holds(&self) -> Money {
        Money(self.limit.0.saturating_sub(self.spent.0).saturating_sub(self.doubtful.0))
    }
}
