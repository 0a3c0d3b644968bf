//! The user's login to an agent's vendor. It is only ever read, and only on the host: renewing it would spend the
//! refresh token that the user's own CLI needs.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::map_request;
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use checkrein_gateway::{Gateway, Login, Route, has_any};
use checkrein_model::{Secret, Timestamp};
use checkrein_wire::ProviderKind;
use serde::Deserialize;
use serde_json::Value;

use super::personal::user_folder;
use super::{CliAgent, settings_file};
use crate::RunError;

/// Where a vendor's own CLI has its login.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedLogin {
    /// The kind of provider that takes it.
    pub provider: ProviderKind,
    /// The variable that holds a token, which wins over the file.
    token_variable: Option<String>,
    folder: PathBuf,
    /// The variable with which a user moves the folder.
    variable: Option<String>,
    file: PathBuf,
    /// A pointer to the token in the file.
    token: String,
    /// A pointer to when it expires, in milliseconds, unless the token itself says so.
    expires: Option<String>,
    /// Pointers to the values of headers that go with it.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// What the user does to get a new one.
    renewal: String,
}

struct Current {
    token: Secret,
    headers: Vec<(HeaderName, HeaderValue)>,
    has_expired: bool,
}

impl SavedLogin {
    /// Whether the user has one, even if it has expired.
    pub fn exists(&self) -> bool {
        self.read().is_some()
    }

    pub(crate) fn path(&self) -> Option<PathBuf> {
        Some(user_folder(&self.folder, self.variable.as_deref())?.join(&self.file))
    }

    /// Adds the login to each request that has one of the CLI's own headers. It is read each time, so a renewal
    /// outside takes effect at once.
    pub(crate) fn add_to(&self, gateway: Router, recognised_by: &[(String, String)]) -> Router {
        let shared = Arc::new((self.clone(), recognised_by.to_vec()));
        gateway.layer(map_request(move |mut request: Request| {
            let shared = Arc::clone(&shared);
            async move {
                let (saved, recognised_by) = &*shared;
                if has_any(request.headers(), recognised_by) {
                    let refusal = |message| {
                        Gateway::refusal(
                            request.uri(),
                            StatusCode::BAD_REQUEST,
                            "login_expired",
                            message,
                        )
                    };
                    let Current { token, headers, .. } = saved.usable().map_err(refusal)?;
                    request
                        .headers_mut()
                        .extend(headers.into_iter().collect::<axum::http::HeaderMap>());
                    request.extensions_mut().insert(Login(token));
                }
                Ok::<_, Response>(request)
            }
        }))
    }

    fn usable(&self) -> Result<Current, String> {
        match self.read() {
            Some(current) if !current.has_expired => Ok(current),
            Some(_) => Err(format!("your login has expired. {}", self.renewal)),
            None => Err(format!(
                "the provider takes your own login, and none is saved. {}",
                self.renewal
            )),
        }
    }

    fn read(&self) -> Option<Current> {
        let given = self.token_variable.as_ref().and_then(|name| env::var(name).ok());
        if let Some(token) = given.filter(|it| !it.trim().is_empty()) {
            return Some(Current {
                token: Secret::new(token.trim()),
                headers: Vec::new(),
                has_expired: false,
            });
        }
        let saved = settings_file::read(&self.path()?).ok()?;
        let text = |pointer: &str| saved.pointer(pointer)?.as_str().filter(|it| !it.is_empty());
        let token = text(&self.token)?;
        let expires = self
            .expires
            .as_ref()
            .and_then(|it| saved.pointer(it)?.as_i64())
            .or_else(|| expiry_in(token));
        let header = |(name, pointer): (&String, &String)| {
            Some((name.parse().ok()?, text(pointer)?.parse().ok()?))
        };
        Some(Current {
            token: Secret::new(token),
            headers: self.headers.iter().filter_map(header).collect(),
            has_expired: expires.is_some_and(|at| at <= Timestamp::now().as_millisecond()),
        })
    }
}

/// When a JSON Web Token expires, in milliseconds.
fn expiry_in(token: &str) -> Option<i64> {
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?)
            .ok()?;
    claims["exp"].as_i64()?.checked_mul(1000)
}

/// If the route's provider takes a login, checks that this agent has one to give it.
pub fn check_login(agent: Option<&CliAgent>, route: &Route) -> Result<(), RunError> {
    let checked = match agent.and_then(|it| it.host_keys.login.as_ref()) {
        _ if !route.facts.is_covered => Ok(()),
        Some(login) => login.usable().map(drop),
        None => Err(format!(
            "the provider `{}` takes only a login, which serves only its vendor's own CLI. Name a model of another provider.",
            route.provider
        )),
    };
    checked.map_err(RunError::Login)
}
