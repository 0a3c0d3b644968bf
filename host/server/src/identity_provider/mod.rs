//! Signing in through OpenID Connect, by the code flow with PKCE.
//!
//! The server keeps nothing between the two steps, so they may reach different replicas. The browser keeps a
//! secret, from which the state, the nonce and the verifier are derived.

mod claims;
mod http;

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use checkrein_config::Oidc;
use checkrein_gateway::secret_from;
use checkrein_model::with_causes;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

pub use self::claims::VerifiedPerson;
use self::http::Http;

/// How long the provider's addresses and keys are reused. A key that it has only just begun to use is known after this.
const FRESH: Duration = Duration::from_secs(30);
/// Anyone can begin a sign-in, so the calls to the provider are limited.
const AT_ONCE: usize = 16;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct IdentityProvider {
    discovered: Mutex<Option<(Instant, CoreProviderMetadata)>>,
    calls: Semaphore,
}

impl Default for IdentityProvider {
    fn default() -> Self {
        Self { discovered: Mutex::default(), calls: Semaphore::new(AT_ONCE) }
    }
}

/// One browser's sign-in.
pub struct Attempt<'a> {
    pub settings: &'a Oidc,
    /// Where the provider sends the browser back to.
    pub redirect: String,
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

/// The client's secret, if it has one, or why its variable will not do.
pub fn client_secret(settings: &Oidc) -> Result<Option<ClientSecret>, String> {
    let secret = settings.client_secret_env.as_deref().map(secret_from).transpose();
    let secret = secret.map_err(|problem| {
        format!("the variable that `server.oidc.client_secret_env` names {problem}. Set it to the client's secret.")
    })?;
    Ok(secret.map(|it| ClientSecret::new(it.expose().into())))
}

impl IdentityProvider {
    /// The provider's page at which the person signs in.
    pub async fn begin(&self, attempt: Attempt<'_>) -> Result<String, String> {
        let _turn = self.calls.acquire().await;
        let (client, Attempt { settings, state, nonce, verifier, .. }) =
            (self.client(&attempt).await?, attempt);
        let (url, ..) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(state),
                || Nonce::new(nonce),
            )
            .add_scopes(
                settings.scopes.iter().filter(|it| *it != "openid").cloned().map(Scope::new),
            )
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(
                &PkceCodeVerifier::new(verifier),
            ))
            .url();
        checkrein_model::is_private_in_transit(&url)
            .then(|| url.into())
            .ok_or("its sign-in page is not on HTTPS".into())
    }

    /// Trades the code that the browser came back with for the person's claims.
    pub async fn finish(
        &self,
        attempt: Attempt<'_>,
        code: String,
    ) -> Result<VerifiedPerson, String> {
        let _turn = self.calls.acquire().await;
        let (client, Attempt { settings, nonce, verifier, .. }) =
            (self.client(&attempt).await?, attempt);
        let exchange =
            client.exchange_code(AuthorizationCode::new(code)).map_err(|it| it.to_string())?;
        let tokens =
            exchange.set_pkce_verifier(PkceCodeVerifier::new(verifier)).request_async(&Http).await;
        // An answer that cannot be read may hold tokens, so it is not quoted.
        let tokens = tokens.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => {
                format!("it refused the code with `{}`", refusal.error())
            }
            RequestTokenError::Request(error) => error.to_string(),
            _ => "its answer with the tokens cannot be read".into(),
        })?;
        let token = tokens.id_token().ok_or("it gave no ID token")?;
        let verified = token.claims(&client.id_token_verifier(), &Nonce::new(nonce));
        verified.map_err(|error| format!("its ID token is not valid: {}", with_causes(&error)))?;

        let mut claims = payload(&token.to_string()).ok_or("its ID token cannot be read")?;
        if let Some(url) = client.user_info_url().filter(|_| claims::are_lacking(&claims, settings))
        {
            let more = Http.get_json(url.url(), tokens.access_token().secret()).await?;
            if more["sub"] != claims["sub"] {
                return Err("its user info is about someone else".into());
            }
            let more = more.as_object().into_iter().flatten();
            more.for_each(|(name, value)| {
                _ = claims.as_object_mut().map(|it| it.entry(name).or_insert(value.clone()))
            });
        }
        VerifiedPerson::read(&claims, settings)
    }

    async fn client(
        &self,
        Attempt { settings, redirect, .. }: &Attempt<'_>,
    ) -> Result<Client, String> {
        let issuer = IssuerUrl::new(settings.issuer.clone()).map_err(|it| it.to_string())?;
        let known = self
            .discovered
            .lock()
            .clone()
            .filter(|(at, it)| at.elapsed() < FRESH && *it.issuer() == issuer);
        let metadata = match known {
            Some((_, metadata)) => metadata,
            None => {
                let found = CoreProviderMetadata::discover_async(issuer, &Http)
                    .await
                    .map_err(|it| with_causes(&it))?;
                *self.discovered.lock() = Some((Instant::now(), found.clone()));
                found
            }
        };
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(settings.client_id.clone()),
            client_secret(settings)?,
        );
        Ok(client
            .set_redirect_uri(RedirectUrl::new(redirect.clone()).map_err(|it| it.to_string())?))
    }
}

/// All the claims of a token that has been verified, since any of them may be the user's name or groups.
fn payload(token: &str) -> Option<Value> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()
}
