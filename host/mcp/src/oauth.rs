//! Logging in to a remote server with OAuth. The tokens stay on the host.

use std::fs;
use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::Router;
use axum::http::Uri;
use axum::routing::get;
use checkrein_config::write_atomically;
use checkrein_model::Digest;
use checkrein_store::{DataKey, data_folder};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, ClientCredentialsConfig,
    CredentialRefreshGuard, CredentialStore, OAuthState, StoredCredentials,
};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::Url;

use crate::Remote;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(600);

/// The logins in a data folder, each encrypted with its key.
#[derive(Clone)]
pub struct Logins {
    folder: PathBuf,
    key: DataKey,
}

impl Logins {
    /// Nothing is read or made yet.
    pub fn new(data_folder: &Path, key: DataKey) -> Self {
        Self { folder: data_folder.join("mcp-logins"), key }
    }

    /// Whether somebody has logged in to this address.
    pub fn has(&self, url: &Url) -> bool {
        self.of(url).path.exists()
    }

    /// Forgets the login to this address, and says whether there was one.
    pub fn remove(&self, url: &Url) -> std::io::Result<bool> {
        match fs::remove_file(self.of(url).path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    fn of(&self, url: &Url) -> LoginFile {
        LoginFile { path: self.folder.join(Digest::of(url.as_str()).hex()), key: self.key.clone() }
    }
}

struct LoginFile {
    path: PathBuf,
    key: DataKey,
}

fn unusable(cause: impl ToString) -> AuthError {
    AuthError::InternalError(format!("the saved login cannot be used: {}", cause.to_string()))
}

#[async_trait::async_trait]
impl CredentialStore for LoginFile {
    /// A file that cannot be read is no login, so that a new one can replace it.
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let plain = fs::read(&self.path).ok().and_then(|sealed| self.key.open(&sealed).ok());
        Ok(plain.and_then(|it| serde_json::from_slice(&it).ok()))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        data_folder::private(&self.path.with_file_name("")).map_err(unusable)?;
        let plain = serde_json::to_vec(&credentials).map_err(unusable)?;
        write_atomically(&self.path, &self.key.seal(&plain), None).map_err(unusable)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        _ = fs::remove_file(&self.path);
        Ok(())
    }

    /// A refresh token may work only once, and several runs share the file.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let file = fs::File::create(self.path.with_extension("lock")).map_err(unusable)?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        Ok(Some(CredentialRefreshGuard::new(locked.map_err(unusable)?.map_err(unusable)?)))
    }
}

impl Remote {
    async fn manager(&self) -> Result<AuthorizationManager, AuthError> {
        let mut manager = AuthorizationManager::new(self.url.clone()).await?;
        manager
            .with_client(checkrein_gateway::client(&self.url).map_err(AuthError::InternalError)?)?;
        Ok(manager)
    }

    /// What gives its tokens, unless it needs no login or nobody has logged in.
    pub(crate) async fn authorization(&self) -> Result<Option<AuthorizationManager>, AuthError> {
        if let Some((client_id, secret)) =
            self.oauth.client_id.clone().zip(self.client_secret.as_ref())
        {
            let mut state = OAuthState::Unauthorized(self.manager().await?);
            let (client_secret, scopes, resource) =
                (secret.expose().into(), self.oauth.scopes.clone(), Some(self.url.to_string()));
            state
                .authenticate_client_credentials(ClientCredentialsConfig::ClientSecret {
                    client_id,
                    client_secret,
                    scopes,
                    resource,
                })
                .await?;
            return Ok(state.into_authorization_manager());
        }
        let Some(logins) =
            self.logins.as_ref().filter(|it| it.has(&self.url) && !self.has_own_authorization())
        else {
            return Ok(None);
        };
        let mut manager = self.manager().await?;
        manager.set_credential_store(logins.of(&self.url));
        Ok(manager.initialize_from_store().await?.then_some(manager))
    }

    /// Has a person log in with their browser. `show` gets the address for them to open.
    pub async fn log_in(&self, show: impl FnOnce(&str)) -> Result<(), String> {
        let logins = self.logins.as_ref().ok_or("there is no data folder to keep the login in")?;
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, self.oauth.callback_port.unwrap_or(0))).await;
        let listener = listener
            .map_err(|error| format!("the browser would have no port to come back to: {error}"))?;
        let origin =
            format!("http://{}", listener.local_addr().map_err(|error| error.to_string())?);
        let mut request =
            AuthorizationRequest::new(format!("{origin}/callback")).with_client_name("Checkrein");
        if let Some(client_id) = &self.oauth.client_id {
            request = request.with_preregistered_client(client_id);
        }
        if !self.oauth.scopes.is_empty() {
            request = request.with_scopes(&self.oauth.scopes);
        }
        let explain = |error: AuthError| checkrein_model::with_causes(&error);
        let mut manager = self.manager().await.map_err(explain)?;
        manager.set_credential_store(logins.of(&self.url));
        let mut state = OAuthState::Unauthorized(manager);
        state.start_authorization(request).await.map_err(explain)?;
        show(&state.get_authorization_url().await.map_err(explain)?);

        let (arrived, mut callbacks) = mpsc::channel(1);
        let callback = get(async move |uri: Uri| {
            _ = arrived.try_send(uri);
            "Checkrein has the answer. You can close this page."
        });
        let serving = tokio::spawn(
            axum::serve(listener, Router::new().route("/callback", callback)).into_future(),
        );
        let uri = tokio::time::timeout(LOGIN_TIMEOUT, callbacks.recv()).await.ok().flatten();
        let uri = uri.ok_or("the browser did not come back within ten minutes")?;
        let exchanged = state.handle_callback_url(&format!("{origin}{uri}")).await;
        serving.abort();
        exchanged.map_err(explain)
    }
}
