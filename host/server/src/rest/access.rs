//! Who may call a route. Each route names one of these as an argument.

use std::sync::Arc;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use checkrein_store::Role;

use super::ApiError;
use crate::accounts::Caller;
use crate::{Server, admission};

/// The routes by which someone gets a token, and so comes with none.
pub const OPEN_ROUTES: [&str; 4] = ["/v1/oidc", "/v1/oidc/finish", "/v1/logins", "/v1/logins/key"];

/// Refuses a request with no valid token, unless its route is one of those.
pub async fn authenticate(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let route = request.extensions().get::<MatchedPath>();
    if route.is_some_and(|route| OPEN_ROUTES.contains(&route.as_str())) {
        return admission::enter_without_token(request, next).await;
    }
    admission::enter(&server, request, |request| async { Ok(next.run(request).await) }).await
}

fn admit(parts: &Parts, roles: &[Role], who: &str) -> Result<Caller, ApiError> {
    let caller = parts.extensions.get::<Caller>().ok_or_else(ApiError::unauthorized)?;
    if roles.contains(&caller.role) {
        return Ok(caller.clone());
    }
    Err(ApiError::forbidden(format!(
        "this route needs {who}, and this token's role is `{}`.",
        caller.role.name()
    )))
}

macro_rules! access {
    ($name:ident, $who:literal, $roles:expr, $wrap:expr) => {
        impl<S: Sync> FromRequestParts<S> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
                admit(parts, &$roles, $who).map($wrap)
            }
        }

        impl OperationInput for $name {
            fn operation_input(_: &mut GenContext, operation: &mut Operation) {
                operation.description = Some(concat!("Needs ", $who, ".").into());
                let roles: Vec<&str> = $roles.into_iter().map(Role::name).collect();
                operation.extensions.insert("x-roles".into(), roles.into());
            }
        }
    };
}

/// An admin.
pub struct Admin(pub Caller);
access!(Admin, "an admin token", [Role::Admin], Admin);

/// An admin or a user, and never an agent.
pub struct Person(pub Caller);
access!(Person, "an admin token or a user key", [Role::Admin, Role::User], Person);

/// The bearer of a key that acts in sessions.
pub struct Member(pub Caller);
access!(
    Member,
    "an admin token, a user key or an agent key",
    [Role::Admin, Role::User, Role::Agent],
    Member
);

/// An admin or an auditor, at a route that changes nothing.
pub struct ReadsAll;
access!(ReadsAll, "an admin token or an auditor key", [Role::Admin, Role::Auditor], |_| ReadsAll);

/// A [`Person`] or an auditor, at a route that changes nothing but their own sign-in.
pub struct Reader(pub Caller);
access!(
    Reader,
    "an admin token, a user key or an auditor key",
    [Role::Admin, Role::User, Role::Auditor],
    Reader
);

/// A [`Member`] or an auditor, at a route that changes nothing.
pub struct MemberOrAuditor(pub Caller);
access!(
    MemberOrAuditor,
    "any key but a metrics key",
    [Role::Admin, Role::User, Role::Agent, Role::Auditor],
    MemberOrAuditor
);

/// The roles that act in sessions.
pub const ACTORS: [Role; 4] = [Role::Admin, Role::User, Role::Agent, Role::Session];
access!(Caller, "any token but an auditor key or a metrics key", ACTORS, std::convert::identity);

/// Whoever may read the metrics.
pub struct Monitor;
access!(
    Monitor,
    "an admin token, an auditor key or a metrics key",
    [Role::Admin, Role::Auditor, Role::Metrics],
    |_| Monitor
);
