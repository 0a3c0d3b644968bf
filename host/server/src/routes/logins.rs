//! `/v1/logins`: how a command line gets a key from a person who is signed in to the console.
//!
//! The command line keeps a secret, and shows a code that is derived from it with the server's own. Nothing is
//! stored until a person enters the code, so a stranger cannot make the server write.

use std::time::Duration;

use aide::axum::routing::{delete_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use checkrein_api::{Key, LOGINS, LoginKey, LoginSecret, NewLogin};
use checkrein_model::{Digest, random_hex};
use checkrein_store::TokenRecord;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::accounts::new_token;
use crate::rest::{ApiError, App, Body, Reader, Reply, Routes};

/// None looks like a digit or another, and they spell no word.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
/// A code has this many letters of its secret's, and then two that check them.
const LENGTH: usize = 10;
/// How long a code that has been entered waits for its command line.
const COLLECTION_TIME: Duration = Duration::from_secs(60);

pub fn routes() -> Routes {
    Routes::new()
        .api_route(LOGINS, post_with(begin, |op| op.summary("Begin a login, and get its code")))
        .api_route(
            &format!("{LOGINS}/approve"),
            post_with(approve, |op| {
                op.summary("Let the login with this code have a key of the caller's")
            }),
        )
        .api_route(
            &format!("{LOGINS}/key"),
            post_with(collect, |op| op.summary("Get a login's key, once it is approved")),
        )
        .api_route(
            &format!("{LOGINS}/current"),
            delete_with(end, |op| op.summary("Revoke the key that makes this call")),
        )
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Code {
    code: String,
}

impl Server {
    /// It has three parts, so no browser's sign-in can have the same digest.
    fn login_digest(&self, purpose: &str, text: &str) -> Digest {
        Digest::of_parts(&[self.store.secret("login").expose(), purpose, text])
    }

    fn letters(&self, purpose: &str, text: &str, count: usize) -> String {
        let letter = |byte: &u8| char::from(LETTERS[usize::from(*byte) % LETTERS.len()]);
        self.login_digest(purpose, text).bytes()[..count].iter().map(letter).collect()
    }

    fn checked(&self, start: &str) -> String {
        format!("{start}{}", self.letters("check", start, 2))
    }

    fn code_of(&self, secret: &str) -> String {
        self.checked(&self.letters("code", secret, LENGTH))
    }
}

async fn begin(State(server): App) -> Reply<NewLogin> {
    let secret = random_hex::<32>();
    let code = server.code_of(&secret);
    let code = [&code[..4], &code[4..8], &code[8..]].join("-");
    Ok(Json(NewLogin { code, secret, url: server.settings().link("/login") }))
}

async fn approve(
    State(server): App,
    _: Reader,
    headers: HeaderMap,
    Body(Code { code }): Body<Code>,
) -> Reply<Code> {
    let code: String = code
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|it| it.to_ascii_uppercase())
        .collect();
    if code.get(..LENGTH).is_none_or(|start| server.checked(start) != code) {
        return Err(ApiError::invalid(
            "code",
            "this is not a code of this server's. Check it against your terminal.",
        ));
    }
    let (key, _) = server.key_and_caller(&headers).await?;
    let until = server.store.clock().now() + COLLECTION_TIME;
    server.store.sign_in(server.login_digest("approved", &code), key, until).await?;
    Ok(Json(Code { code }))
}

async fn collect(
    State(server): App,
    Body(LoginSecret { secret }): Body<LoginSecret>,
) -> Reply<LoginKey> {
    let approved = server.login_digest("approved", &server.code_of(&secret));
    let approver = match server.store.signed_in(approved).await? {
        Some(key) if server.store.sign_out(approved).await? => server.holder_of(key).await?,
        _ => None,
    };
    let Some(approver) = approver else { return Ok(Json(LoginKey { key: None })) };
    // It ends no later than the key that approved it, or one login could renew another for ever.
    let expires = approver.expires.into_iter().chain([server.end_of_login()]).min();
    let (name, issuer) = (Some("checkrein login".into()), approver.token);
    let record = TokenRecord { name, issuer, expires, ..new_token(approver.role, &approver.user) };
    Ok(Json(LoginKey { key: Some(server.issue_key(record, &approver.user).await?) }))
}

async fn end(State(server): App, Reader(caller): Reader, headers: HeaderMap) -> Reply<Key> {
    let (digest, _) = server.key_and_caller(&headers).await?;
    let key = server.store.token(digest).await?.filter(|key| key.expires.is_some());
    let key = key.ok_or_else(|| {
        ApiError::conflict("this key is not from a login. An admin can revoke it.")
    })?;
    server.revoke_key(key.id, &caller.user).await.map(Json)
}
