//! Names the accounts that a session spends from.

use checkrein_model::{Account, SessionId};
use checkrein_store::{AccountKey, SpendLine};

use crate::Session;
use crate::event_context::day;

/// A user or a team.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Spender {
    /// The user with this name.
    User(String),
    /// The team with this name.
    Team(String),
}

impl Spender {
    /// Their account.
    pub fn account(&self) -> AccountKey {
        match self {
            Self::User(name) => AccountKey::user(name),
            Self::Team(name) => AccountKey::team(name),
        }
    }
}

impl Session {
    /// The accounts that a cap can be on.
    pub(crate) fn accounts(&self, team: Option<&str>) -> Vec<AccountKey> {
        let own = [AccountKey::session(self.id()), AccountKey::user(&self.record.user)];
        self.lineage
            .iter()
            .map(AccountKey::subtree)
            .chain(own)
            .chain(team.map(AccountKey::team))
            .collect()
    }

    /// Every account that a request to this model is charged to, and its line of a report.
    pub(crate) fn accounts_for(&self, model: &str) -> (Vec<AccountKey>, SpendLine) {
        let line = SpendLine {
            user: self.record.user.clone(),
            model: Some(model.into()),
            team: self.team().as_deref().map(String::from),
            agent: self.record.agent.clone(),
            project: self.record.workspace.clone(),
        };
        let (mut accounts, line) = (self.accounts(line.team.as_deref()), line.shortened());
        accounts.push(AccountKey::line(&line));
        (accounts, line)
    }

    /// Whose spend an account is, unless it is a session's.
    pub(crate) fn spender(&self, account: Account) -> Option<Spender> {
        let team = match account {
            Account::TeamSince(_) => self.team(),
            Account::UserSince(_) => None,
            _ => return None,
        };
        Some(team.map_or_else(
            || Spender::User(self.record.user.clone()),
            |it| Spender::Team(it.to_string()),
        ))
    }

    pub(crate) fn account_key(&self, attached_to: &SessionId, account: Account) -> AccountKey {
        match account {
            Account::Session => AccountKey::session(self.id()),
            Account::Subtree => AccountKey::subtree(self.id()),
            Account::Attached => AccountKey::subtree(attached_to),
            Account::Tree => AccountKey::subtree(self.root()),
            Account::UserSince(_) => AccountKey::user(&self.record.user),
            Account::TeamSince(_) => self.team().map_or_else(
                || AccountKey::user(&self.record.user),
                |team| AccountKey::team(&team),
            ),
        }
    }
}

/// The accounts that begin and end with a session.
pub fn own_accounts(session: &SessionId) -> impl Iterator<Item = AccountKey> + use<> {
    [AccountKey::session(session), AccountKey::subtree(session)].into_iter()
}

pub fn first_day(account: Account) -> i64 {
    if let Account::UserSince(moment) | Account::TeamSince(moment) = account {
        day(moment)
    } else {
        i64::MIN
    }
}
