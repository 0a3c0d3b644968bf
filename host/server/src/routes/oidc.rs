//! `/v1/oidc`: signing in to the console through the identity provider.

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use checkrein_config::{Oidc, ServerSettings};
use checkrein_model::{Digest, folded, http_url, random_hex};
use checkrein_store::{Role, TokenRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::accounts::new_token;
use crate::browser_sign_in::Identity;
use crate::identity_provider::{Attempt, VerifiedPerson};
use crate::rest::{ApiError, App, Body, Reply, Routes, check_user};

/// The console's page to which the provider sends the browser back.
const RETURN_PAGE: &str = "/signed-in";

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/oidc",
            get_with(read, |op| op.summary("Learn whether there is an identity provider"))
                .post_with(begin, |op| op.summary("Begin a sign-in through it")),
        )
        .api_route(
            "/v1/oidc/finish",
            post_with(finish, |op| {
                op.summary("Trade its code for a browser's cookie")
                    .response::<200, Json<Identity>>()
            }),
        )
}

#[derive(Serialize, JsonSchema)]
struct Provider {
    /// The name of its host, or null if there is none.
    host: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SignInStart {
    /// Where to send the browser.
    url: String,
    /// What the browser must keep, and finish with.
    secret: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignInCallback {
    secret: String,
    /// From the query of the page that the provider sent the browser to.
    state: String,
    /// From the same.
    code: String,
}

async fn read(State(server): App) -> Reply<Provider> {
    let host = |oidc: &Oidc| Some(http_url(&oidc.issuer)?.host_str()?.to_owned());
    Ok(Json(Provider { host: server.settings().oidc.as_ref().and_then(host) }))
}

/// The browser's own word for the server's address will do, since the provider accepts only those that it knows.
fn attempt<'a>(
    server: &Server,
    settings: &'a ServerSettings,
    headers: &HeaderMap,
    secret: &str,
) -> Result<Attempt<'a>, ApiError> {
    let oidc = settings.oidc.as_ref().ok_or_else(|| {
        ApiError::conflict("this server has no identity provider. Sign in with a key.")
    })?;
    let from_origin = || Some(format!("{}{RETURN_PAGE}", headers.get(ORIGIN)?.to_str().ok()?));
    let redirect =
        settings.link(RETURN_PAGE).or_else(from_origin).filter(|url| http_url(url).is_some());
    let redirect = redirect.ok_or_else(|| {
        ApiError::invalid("origin", "only a browser can sign in here. Use a key.")
    })?;
    let derived =
        |purpose| Digest::of_parts(&[server.store.secret("oidc").expose(), purpose, secret]).hex();
    let [state, nonce, verifier] = ["state", "nonce", "verifier"].map(derived);
    Ok(Attempt { settings: oidc, redirect, state, nonce, verifier })
}

fn failed(cause: String) -> ApiError {
    tracing::warn!("a sign-in failed at the identity provider: {cause}");
    let message =
        format!("the identity provider did not sign you in: {cause}. Try again, or ask an admin.");
    ApiError::new(StatusCode::BAD_GATEWAY, "identity_provider_failed", message)
}

async fn begin(State(server): App, headers: HeaderMap) -> Reply<SignInStart> {
    let (settings, secret) = (server.settings(), random_hex::<32>());
    let url = server
        .identity_provider
        .begin(attempt(&server, &settings, &headers, &secret)?)
        .await
        .map_err(failed)?;
    Ok(Json(SignInStart { url, secret }))
}

async fn finish(
    State(server): App,
    headers: HeaderMap,
    Body(returned): Body<SignInCallback>,
) -> Result<Response, ApiError> {
    let settings = server.settings();
    let attempt = attempt(&server, &settings, &headers, &returned.secret)?;
    if Digest::of(&attempt.state) != Digest::of(&returned.state) {
        return Err(ApiError::invalid(
            "state",
            "this sign-in was begun in another browser or tab. Begin again.",
        ));
    }
    let oidc = attempt.settings;
    let person = server.identity_provider.finish(attempt, returned.code).await.map_err(failed)?;
    let (user, role) = admit(&server, oidc, &person).await.inspect_err(|error| {
        tracing::warn!(user = person.user, "a sign-in was refused: {}", error.message);
    })?;

    // Nobody is given this key. Only the browser's sign-in stands for it.
    let (name, expires) = (Some("console sign-in".into()), Some(server.end_of_login()));
    let key =
        server.issue_key(TokenRecord { name, expires, ..new_token(role, &user) }, &user).await?;
    let key = Digest::of(key.token.unwrap_or_default());
    let caller = server.holder_of(key).await?.ok_or_else(ApiError::unauthorized)?;
    server.sign_in_browser(&headers, key, caller).await
}

/// Gives the person's name and role, and puts them in the teams of their groups.
async fn admit(
    server: &Server,
    oidc: &Oidc,
    person: &VerifiedPerson,
) -> Result<(String, Role), ApiError> {
    check_user("user", &person.user)?;
    server.catch_up().await?;
    let is_in_a_team =
        server.rules.teams().iter().filter_map(|team| team.definition.as_ref()).any(|it| {
            it.members.iter().chain(&it.admins).any(|name| folded(name) == folded(&person.user))
                || it
                    .groups
                    .iter()
                    .chain(&it.admin_groups)
                    .any(|group| person.groups.contains(group))
        });
    let role = person.role(oidc, is_in_a_team).ok_or_else(|| {
        ApiError::forbidden(format!(
            "{} is in no team or group that may use this server. Ask an admin.",
            person.user
        ))
    })?;
    let known = server.store.bind_user(person.user.clone(), person.subject.clone()).await?;
    if known.removed.is_some() {
        return Err(ApiError::forbidden(format!(
            "{} has been removed from this server. Ask an admin.",
            known.name
        )));
    }
    if known.subject.as_ref() != Some(&person.subject) {
        let remedy = "An admin can remove that user, and add them again.";
        return Err(ApiError::forbidden(format!(
            "the name {} belongs to another account at the provider. {remedy}",
            known.name
        )));
    }
    server.set_groups(&known.name, &person.groups, &known.name).await?;
    Ok((known.name, role))
}
