//! The commands for a server's people, teams, reports, audit trail and store. Each parses its arguments, calls
//! the API or the store, and prints.

mod audit;
mod keys;
mod listing;
mod login;
mod report;
mod server_args;
mod store;
mod teams;
mod users;

use checkrein_config::CommandError;

pub use listing::{list, print_json};
pub use server_args::ServerArgs;

/// One of those commands.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Get a key for a server, under which later commands then run
    Login(login::LoginArgs),
    /// Revoke that key, and work without the server again
    Logout,
    /// List, issue and revoke a server's keys
    Keys(keys::KeysArgs),
    /// List a server's users, or remove one
    Users(users::UsersArgs),
    /// List, add and change a server's teams
    Teams(teams::TeamsArgs),
    /// Sum up spend, denials and approvals, at a server or in the data folder
    Report(report::ReportArgs),
    /// Read or verify the audit trail, at a server or in the data folder
    Audit(audit::AuditArgs),
    /// Back the store up, restore it, or move it to PostgreSQL
    #[command(subcommand)]
    Store(store::StoreCommand),
}

/// How a command ended that did its work.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// With nothing amiss.
    Sound,
    /// It found the audit trail broken.
    BrokenTrail,
}

impl Command {
    /// Does the work, and prints what came of it.
    pub async fn run(self) -> Result<Ending, CommandError> {
        match self {
            Self::Login(args) => login::login(args).await?,
            Self::Logout => login::logout().await?,
            Self::Keys(args) => keys::keys(args).await?,
            Self::Users(args) => users::users(args).await?,
            Self::Teams(args) => teams::teams(args).await?,
            Self::Report(args) => report::report(args).await?,
            Self::Audit(args) => return audit::audit(args).await,
            Self::Store(command) => return store::store(command).await,
        }
        Ok(Ending::Sound)
    }
}

impl From<&checkrein_api::ChainReport> for Ending {
    fn from(found: &checkrein_api::ChainReport) -> Self {
        if found.whole { Self::Sound } else { Self::BrokenTrail }
    }
}
