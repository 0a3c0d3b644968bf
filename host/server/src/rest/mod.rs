//! What every REST route is written with: who calls, what they send, and what they get.

mod access;
mod error;
mod if_match;
mod input;
mod list;
mod query;

pub use access::{
    ACTORS, Admin, Member, MemberOrAuditor, Monitor, OPEN_ROUTES, Person, Reader, ReadsAll,
    authenticate,
};
pub use checkrein_api::List;
pub use error::{ApiError, as_json};
pub use if_match::IfMatch;
pub use input::{
    Body, Id, LargeBody, Name, Wasm, check_count, check_name, check_user, check_workspace,
    read_event,
};
use list::Paging;
pub use query::{Paged, Query};

/// A route's answer.
pub type Reply<T> = Result<axum::Json<T>, ApiError>;

/// The state that routes extract.
pub type App = axum::extract::State<std::sync::Arc<crate::Server>>;

/// Some of the routes.
pub type Routes = aide::axum::ApiRouter<std::sync::Arc<crate::Server>>;
