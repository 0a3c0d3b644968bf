//! In Wasm, the host's interfaces are the generated ones, with two exceptions. A call's commands are
//! fetched at once, since each call of the host costs more than reading a word. And a team has
//! functions of its own in the WIT, whose published enums cannot gain a case.

#![allow(missing_docs, reason = "these mirror the WIT")]

use crate::Account;
use crate::bindings::checkrein::plugin as generated;
pub use generated::{catalog, http, llm, log};

/// The account as the WIT has it, or else the moment from which the team's spend counts.
fn account_of(account: Account) -> Result<generated::types::Account, i64> {
    use generated::types::Account as Generated;
    Ok(match account {
        Account::Session => Generated::Session,
        Account::Subtree => Generated::Subtree,
        Account::Attached => Generated::Attached,
        Account::Tree => Generated::Tree,
        Account::UserSince(moment) => Generated::UserSince(moment),
        Account::TeamSince(moment) => return Err(moment),
    })
}

pub mod state {
    use super::generated::state as generated;
    use crate::Scope;

    /// None for the team's.
    fn scope_of(scope: Scope) -> Option<generated::Scope> {
        Some(match scope {
            Scope::Session => generated::Scope::Session,
            Scope::Tree => generated::Scope::Tree,
            Scope::User => generated::Scope::User,
            Scope::Server => generated::Scope::Server,
            Scope::Team => return None,
        })
    }

    pub fn get(scope: Scope, key: &str) -> Option<Vec<u8>> {
        scope_of(scope).map_or_else(|| generated::team_get(key), |scope| generated::get(scope, key))
    }

    pub fn set(scope: Scope, key: &str, value: &[u8]) {
        match scope_of(scope) {
            Some(scope) => generated::set(scope, key, value),
            None => generated::team_set(key, Some(value)),
        }
    }

    pub fn delete(scope: Scope, key: &str) {
        match scope_of(scope) {
            Some(scope) => generated::delete(scope, key),
            None => generated::team_set(key, None),
        }
    }
}

pub mod effects {
    pub use super::generated::effects::*;

    /// On an `llm_request`, keeps what the account spends within `limit`.
    pub fn cap_spend(account: crate::Account, limit: u64, otherwise: Option<&str>) {
        match super::account_of(account) {
            Ok(account) => super::generated::effects::cap_spend(account, limit, otherwise),
            Err(since) => cap_team_spend(since, limit, otherwise),
        }
    }
}

pub mod tools {
    use std::sync::OnceLock;

    use crate::ToolKind;
    use crate::shell::Command;

    /// One call of a tool.
    #[derive(Debug)]
    pub struct Call {
        handle: super::generated::tools::Call,
        commands: OnceLock<Vec<Command>>,
    }

    macro_rules! of_the_handle {
        ($($method:ident: $type:ty),+) => {
            $(pub fn $method(&self) -> $type { self.handle.$method() })+
        };
    }

    impl Call {
        of_the_handle!(name: String, arguments: String, kind: ToolKind, is_described: bool);
        of_the_handle!(scripts: Vec<String>, unknowns: Vec<String>, paths: Vec<String>);
        of_the_handle!(urls: Vec<String>, provider_side: bool, digest: String);

        pub(super) fn new(handle: super::generated::tools::Call) -> Self {
            Self { handle, commands: OnceLock::new() }
        }

        pub fn commands(&self) -> Vec<Command> {
            let fetch = || {
                serde_json::from_str(&self.handle.commands_json()).expect("the WIT gives its form")
            };
            self.commands.get_or_init(fetch).clone()
        }
    }
}

pub mod event {
    pub use super::generated::event::*;
    use super::tools::Call;

    pub fn tool_call() -> Option<Call> {
        super::generated::event::tool_call().map(Call::new)
    }
}

pub mod context {
    pub use super::generated::context::*;
    pub use super::tools::Call;

    /// What an account has used so far.
    pub fn spent(account: crate::Account) -> Usage {
        super::account_of(account).map_or_else(team_spent, super::generated::context::spent)
    }

    /// The session's last tool calls, oldest first, each with whether it was allowed.
    pub fn recent_calls(limit: u32) -> Vec<(Call, bool)> {
        let calls = super::generated::context::recent_calls(limit).into_iter();
        calls.map(|(handle, allowed)| (Call::new(handle), allowed)).collect()
    }
}
