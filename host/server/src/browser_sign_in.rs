//! The cookie and the header that stand for a key in a browser.
//!
//! A sign-in has two halves, and needs both. The cookie is out of reach of scripts. The other half
//! comes in a header, which no other site can send. The header also makes a leaked cookie useless: a
//! browser sends the cookie to every port of a host, including that of a server that an agent has
//! started.

use std::time::Duration;

use axum::Json;
use axum::http::HeaderMap;
use axum::http::header::{COOKIE, ORIGIN, SET_COOKIE};
use axum::response::{IntoResponse, Response};
use checkrein_engine::Membership;
use checkrein_model::{Digest, Timestamp, prefix, random_hex};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Server;
use crate::accounts::Caller;
use crate::rest::ApiError;

const CSRF: &str = "x-checkrein-csrf";

/// Who is signed in.
#[derive(Serialize, JsonSchema)]
pub struct Identity {
    user: String,
    role: &'static str,
    teams: Vec<String>,
    /// The teams that they are an admin of.
    manages: Vec<String>,
    /// When their key stops working.
    #[schemars(with = "Option<String>")]
    expires_at: Option<Timestamp>,
    /// What to send as `x-checkrein-csrf` with the cookie. It is given once.
    #[serde(skip_serializing_if = "Option::is_none")]
    csrf: Option<String>,
}

impl Server {
    pub(crate) fn identity(&self, Caller { user, role, expires, .. }: Caller) -> Identity {
        let Membership { teams, leads } = self.engine.rules().teams.of(&user).clone();
        Identity { user, role: role.name(), teams, manages: leads, expires_at: expires, csrf: None }
    }

    /// Gives a browser the two halves that stand for the key with this digest.
    pub(crate) async fn sign_in_browser(
        &self,
        headers: &HeaderMap,
        key: Digest,
        caller: Caller,
    ) -> Result<Response, ApiError> {
        let (secret, csrf) = (random_hex::<32>(), random_hex::<32>());
        let lifetime = self.login_time();
        self.store.sign_in(Digest::of_parts(&[&secret, &csrf]), key, self.end_of_login()).await?;
        Ok(self.with_cookie(
            headers,
            &secret,
            lifetime,
            Identity { csrf: Some(csrf), ..self.identity(caller) },
        ))
    }

    /// The name differs for each store, so that two servers on one host do not overwrite each
    /// other's cookie.
    fn cookie_name(&self) -> String {
        format!("checkrein_{}", prefix(self.store.secret("cookie").expose(), 8))
    }

    /// The digest of a browser's two halves, if the headers have both.
    pub(crate) fn browser(&self, headers: &HeaderMap) -> Option<Digest> {
        let (csrf, name) = (headers.get(CSRF)?.to_str().ok()?, self.cookie_name());
        let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        let mut cookies =
            lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        cookies.find(|(own, _)| *own == name).map(|(_, secret)| Digest::of_parts(&[secret, csrf]))
    }

    pub(crate) fn with_cookie(
        &self,
        headers: &HeaderMap,
        secret: &str,
        lifetime: Duration,
        identity: Identity,
    ) -> Response {
        let is_https =
            headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
        let secure = if is_https || self.settings().tls.is_some() { "; Secure" } else { "" };
        let cookie = format!(
            "{}={secret}; Path=/v1; Max-Age={}; HttpOnly; SameSite=Strict{secure}",
            self.cookie_name(),
            lifetime.as_secs()
        );
        ([(SET_COOKIE, cookie)], Json(identity)).into_response()
    }
}
