//! Starting a server, and starting it again when it has gone, but not too often.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::with_causes;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::auth::AuthClient;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::{ConnectedServer, Connection, FLOODED, Target};
use crate::inbox::{Inbox, Meter, Shared};
use crate::{Failure, Launched, local};

/// A first start may have to download the server.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// A server that has been started this often in one [`RESTART_WINDOW`] is left alone for the rest of it.
const MAX_STARTS: usize = 5;
const RESTART_WINDOW: Duration = Duration::from_secs(60);
/// After a start has failed, the requests that waited for it do not each wait for another.
const RETRY_PAUSE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct State {
    pub(super) live: Option<Arc<ConnectedServer>>,
    starts: VecDeque<Instant>,
    /// Why the last start failed, and when.
    last_failure: Option<(Failure, Instant)>,
}

/// Why a start failed, and whether the server refused the handshake itself.
struct NotStarted(String, bool);

impl From<String> for NotStarted {
    fn from(cause: String) -> Self {
        Self(cause, false)
    }
}

impl Connection {
    pub(super) async fn live(&self) -> Result<Arc<ConnectedServer>, Failure> {
        let mut state = self.state.lock().await;
        state.live.take_if(|live| {
            live.service.is_transport_closed() || *live.inbox().is_flooded.borrow()
        });
        if let Some(live) = &state.live {
            return Ok(Arc::clone(live));
        }
        if let Some((failure, _)) =
            state.last_failure.as_ref().filter(|(_, at)| at.elapsed() < RETRY_PAUSE)
        {
            return Err(failure.clone());
        }
        state.starts.retain(|at| at.elapsed() < RESTART_WINDOW);
        if state.starts.len() >= MAX_STARTS {
            let often = || {
                self.failure(&format!(
                    "has ended {MAX_STARTS} times in a minute, and will be started again later"
                ))
            };
            return Err(state.last_failure.clone().map_or_else(often, |(failure, _)| failure));
        }
        state.starts.push_back(Instant::now());
        let starting = async {
            match self.start(ClientLifecycleMode::Initialize).await {
                // A server that has only the protocol's stateless revision knows no `initialize`.
                Err(NotStarted(cause, true)) => {
                    let discover = ClientLifecycleMode::Discover {
                        preferred_versions: vec![ProtocolVersion::LATEST],
                    };
                    self.start(discover).await.map_err(|_| cause)
                }
                started => started.map_err(|NotStarted(cause, _)| cause),
            }
        };
        let limit = self.timeout.min(START_TIMEOUT);
        let started = timeout(limit, starting)
            .await
            .unwrap_or_else(|_| Err(format!("it did not answer in {} s", limit.as_secs())));
        let started = started
            .map(Arc::new)
            .map_err(|cause| self.failure(&format!("could not start: {cause}")));
        started.as_ref().err().inspect(|failure| {
            tracing::warn!("{}", checkrein_model::escape_line(&failure.message))
        });
        (state.live, state.last_failure) =
            (started.clone().ok(), started.clone().err().map(|it| (it, Instant::now())));
        started
    }

    async fn start(&self, mode: ClientLifecycleMode) -> Result<ConnectedServer, NotStarted> {
        let inbox = Inbox(Arc::new(Shared {
            sampling: self.sampling,
            secrets: Arc::clone(&self.secrets),
            callers: Default::default(),
            notifications: self.notifications.clone(),
            meter: Meter::new().into(),
            is_flooded: watch::Sender::new(false),
        }));
        let (mut process, mut login, is_flooded) = (None, None, inbox.0.is_flooded.clone());
        let started = match &self.target {
            Target::Local(launcher) => {
                let Launched { input, output, process: launched } = launcher.launch().await?;
                process = Some(launched);
                handshake(inbox, local::transport(input, output, is_flooded.clone()), mode).await
            }
            Target::Remote(remote) => {
                let (client, config) = (checkrein_gateway::client(&remote.url)?, remote.config()?);
                match remote
                    .authorization()
                    .await
                    .map_err(|error| format!("its login failed: {}", with_causes(&error)))?
                {
                    None => {
                        handshake(
                            inbox,
                            StreamableHttpClientTransport::with_client(client, config),
                            mode,
                        )
                        .await
                    }
                    Some(manager) => {
                        let client = login.insert(AuthClient::new(client, manager)).clone();
                        self.note_token(&client).await;
                        handshake(
                            inbox,
                            StreamableHttpClientTransport::with_client(client, config),
                            mode,
                        )
                        .await
                    }
                }
            }
        };
        let error = match started {
            Ok(service) => return Ok(ConnectedServer { service, process, login }),
            Err(error) => error,
        };
        let is_flooded = *is_flooded.borrow();
        Err(match (&error, process) {
            _ if is_flooded => FLOODED.to_owned().into(),
            _ if error.is_authorization_required() => self.login_remedy().into(),
            (ClientInitializeError::JsonRpcError(_), _)
            | (ClientInitializeError::TransportError { .. }, None) => {
                NotStarted(self.without_address(&error), true)
            }
            (_, Some(process)) => process.ending().await.into(),
            (_, None) => self.without_address(&error).into(),
        })
    }
}

type Handshake = Pin<
    Box<
        dyn Future<Output = Result<RunningService<RoleClient, Inbox>, ClientInitializeError>>
            + Send,
    >,
>;

/// Boxed, since the compiler cannot otherwise see that every transport's future is `Send`.
fn handshake(
    inbox: Inbox,
    transport: impl Transport<RoleClient> + 'static,
    mode: ClientLifecycleMode,
) -> Handshake {
    Box::pin(serve_client_with_lifecycle(inbox, transport, mode))
}
