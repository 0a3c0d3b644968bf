//! The host's connection to one server. It is made at the first request, and made again after the server has gone.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::McpServerSettings;
use checkrein_model::{Secret, prefix, with_causes};
use rmcp::model::{ClientRequest, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, PeerRequestOptions, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::auth::AuthClient;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::{Mutex, broadcast, mpsc, watch};
use tokio::time::{Instant, timeout};

use crate::inbox::{Inbox, Meter, Shared};
use crate::secrets::Secrets;
use crate::{Caller, Failure, Inbound, Launched, Launcher, Remote, Server, ServerProcess, local};

/// A first start may have to download the server.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// A server that has been started this often in one [`RESTART_WINDOW`] is left alone for the rest of it.
const MAX_STARTS: usize = 5;
const RESTART_WINDOW: Duration = Duration::from_secs(60);
/// After a start has failed, the requests that waited for it do not each wait for another.
const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// How many times its timeout a request may take while the server reports progress.
const MAX_EXTENSIONS: u32 = 12;
const BACKLOG: usize = 64;
const MAX_CAUSE_CHARS: usize = 2000;

/// Where a server is.
pub enum Target {
    /// It is a program.
    Local(Arc<dyn Launcher>),
    /// It is at an address.
    Remote(Box<Remote>),
}

/// One server.
pub struct Connection {
    name: String,
    target: Target,
    timeout: Duration,
    sampling: bool,
    secrets: Arc<Secrets>,
    notifications: broadcast::Sender<Value>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    live: Option<Arc<Live>>,
    starts: VecDeque<Instant>,
    /// Why the last start failed, and when.
    last_failure: Option<(Failure, Instant)>,
}

/// A server that has answered the handshake.
struct Live {
    service: RunningService<RoleClient, Inbox>,
    process: Option<Box<dyn ServerProcess>>,
    login: Option<AuthClient<reqwest::Client>>,
}

/// Why a start failed, and whether the server refused the handshake itself.
struct NotStarted(String, bool);

impl From<String> for NotStarted {
    fn from(cause: String) -> Self {
        Self(cause, false)
    }
}

impl Connection {
    /// Nothing is started yet.
    pub fn new(name: &str, settings: &McpServerSettings, target: Target) -> Self {
        let secrets = Arc::<Secrets>::default();
        match &target {
            Target::Local(launcher) => launcher.secrets().iter().for_each(|it| secrets.add(it)),
            Target::Remote(remote) => remote.secrets().for_each(|it| secrets.add(&it)),
        }
        Self {
            name: name.into(),
            target,
            timeout: settings.timeout(),
            sampling: settings.sampling == Some(true),
            secrets,
            notifications: broadcast::Sender::new(BACKLOG),
            state: Mutex::default(),
        }
    }

    /// Keeps one more secret out of all that the server says.
    pub fn withhold(&self, secret: &Secret) {
        self.secrets.add(secret);
    }

    fn failure(&self, what: &str) -> Failure {
        let what = self.secrets.scrub(what);
        format!(
            "The MCP server `{}` {}.",
            self.name,
            prefix(&what, MAX_CAUSE_CHARS).trim_end_matches(['.', '\n'])
        )
        .into()
    }

    async fn live(&self) -> Result<Arc<Live>, Failure> {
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

    async fn start(&self, mode: ClientLifecycleMode) -> Result<Live, NotStarted> {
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
            Ok(service) => return Ok(Live { service, process, login }),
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

    /// An address may hold a key.
    fn without_address(&self, error: &dyn std::error::Error) -> String {
        let mut cause = error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        match &self.target {
            Target::Remote(remote) => cause.to_string().replace(remote.url.as_str(), "its address"),
            Target::Local(_) => cause.to_string(),
        }
    }

    fn login_remedy(&self) -> String {
        match &self.target {
            Target::Remote(remote)
                if remote.has_own_authorization() || remote.client_secret.is_some() =>
            {
                "it refuses its secret. Check the variable that holds it".into()
            }
            _ => format!("it wants a login. The user can run `checkrein mcp login {}`", self.name),
        }
    }

    async fn note_token(&self, login: &AuthClient<reqwest::Client>) {
        login
            .get_access_token()
            .await
            .into_iter()
            .for_each(|token| self.secrets.add(&Secret::new(token)));
    }

    async fn explain(&self, error: ServiceError, live: &Arc<Live>) -> Failure {
        match error {
            ServiceError::McpError(error) => {
                Failure { message: self.secrets.scrub(&error.message), ..error.into() }
            }
            ServiceError::ResponseTooLarge { .. } => {
                self.failure("gave an answer of more than 16 MiB. Ask for less")
            }
            _ if *live.inbox().is_flooded.borrow() => {
                self.stop(live, &format!("was stopped: {FLOODED}")).await
            }
            error if error.is_authorization_required() => {
                self.stop(live, &format!("cannot be used: {}", self.login_remedy())).await
            }
            error @ (ServiceError::TransportClosed | ServiceError::TransportSend(_)) => {
                let cause = match &live.process {
                    Some(process) => process.ending().await,
                    None => self.without_address(&error),
                };
                self.stop(
                    live,
                    &format!("went away, and the next request will start it again: {cause}"),
                )
                .await
            }
            error => self.failure(&format!("gave no usable answer: {error}")),
        }
    }

    /// Lets go of a server, which ends once its other requests have.
    async fn stop(&self, live: &Arc<Live>, why: &str) -> Failure {
        self.state.lock().await.live.take_if(|current| Arc::ptr_eq(current, live));
        self.failure(why)
    }

    /// A server that does not even answer a ping is started again for the next request.
    async fn time_out(&self, live: &Arc<Live>) -> Failure {
        let why = format!(
            "gave no answer for {} s, so the request was cancelled. If it is only slow, raise its `timeout_seconds`",
            self.timeout.as_secs()
        );
        let ping = async { live.service.send_request(typed("ping", json!({})).ok()?).await.ok() };
        match timeout(Duration::from_secs(2), ping).await {
            Ok(_) => self.failure(&why),
            Err(_) => self.stop(live, &why).await,
        }
    }
}

const FLOODED: &str = "it sent more than 20,000 messages or 256 MiB in ten seconds";

impl Live {
    fn inbox(&self) -> &Shared {
        &self.service.service().0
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

fn typed(method: &str, params: Value) -> Result<ClientRequest, Failure> {
    let request = serde_json::from_value(json!({"method": method, "params": params}));
    request.map_err(|error| Failure { code: Some(-32602), message: error.to_string() })
}

/// A request under way. If it is dropped before its answer, the server is told.
struct Pending<'a> {
    inbox: &'a Shared,
    token: Value,
    unanswered: Option<(Peer<RoleClient>, Value)>,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.inbox.callers.lock().retain(|(token, _)| *token != self.token);
        if let Some(((peer, id), runtime)) =
            self.unanswered.take().zip(tokio::runtime::Handle::try_current().ok())
            && let Ok(cancelled) = serde_json::from_value(
                json!({"method": "notifications/cancelled", "params": {"requestId": id}}),
            )
        {
            runtime.spawn(async move { peer.send_notification(cancelled).await });
        }
    }
}

#[async_trait::async_trait]
impl Server for Connection {
    async fn describe(&self) -> Result<Value, Failure> {
        let mut info = json!(self.live().await?.service.peer_info());
        self.secrets.scrub_json(&mut info);
        Ok(info)
    }

    async fn request(&self, method: &str, params: Value, caller: Caller) -> Result<Value, Failure> {
        let (request, live) = (typed(method, params)?, self.live().await?);
        let handle = match live
            .service
            .send_request_with_option(request, PeerRequestOptions::no_options())
            .await
        {
            Ok(handle) => handle,
            Err(error) => return Err(self.explain(error, &live).await),
        };
        let ((own, mut inbound), token) = (mpsc::channel(BACKLOG), json!(handle.progress_token));
        live.inbox().callers.lock().push((token.clone(), own));
        let mut pending = Pending {
            inbox: live.inbox(),
            token,
            unanswered: Some((handle.peer.clone(), json!(handle.id))),
        };
        let (mut response, mut is_flooded) =
            (Box::pin(handle.await_response()), live.inbox().is_flooded.subscribe());
        let (mut deadline, mut last_deadline) =
            (Instant::now() + self.timeout, Instant::now() + self.timeout * MAX_EXTENSIONS);
        let answer = loop {
            tokio::select! {
                biased;
                () = async { _ = is_flooded.wait_for(|it| *it).await } => break Err(ServiceError::TransportClosed),
                () = tokio::time::sleep_until(deadline.min(last_deadline)) => {
                    drop(pending);
                    return Err(self.time_out(&live).await);
                }
                Some(message) = inbound.recv() => {
                    let asked = Instant::now();
                    let is_work = pass_on(message, &caller).await;
                    // The time that the client takes over an answer is not the server's.
                    last_deadline += asked.elapsed();
                    deadline = if is_work { Instant::now() + self.timeout } else { deadline };
                }
                answer = &mut response => break answer,
            }
        };
        pending.unanswered = None;
        if let Some(login) = &live.login {
            self.note_token(login).await;
        }
        let mut result = match answer {
            Ok(result) => json!(result),
            Err(error) => return Err(self.explain(error, &live).await),
        };
        if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
            return Err(self.failure(
                "wants more input or began a task, in a form that Checkrein does not pass on",
            ));
        }
        self.secrets.scrub_json(&mut result);
        Ok(result)
    }

    fn notifications(&self) -> Option<broadcast::Receiver<Value>> {
        Some(self.notifications.subscribe())
    }
}

/// Hands a message to the caller, and waits for the answer to a request. Says whether it shows that work goes on.
async fn pass_on(message: Inbound, caller: &Caller) -> bool {
    match message {
        Inbound::Notification(notification) => {
            let is_progress = notification["method"] == "notifications/progress";
            _ = caller.try_send(Inbound::Notification(notification));
            is_progress
        }
        Inbound::Request(request, reply) => {
            let (own, answered) = tokio::sync::oneshot::channel();
            _ = caller.send(Inbound::Request(request, own)).await;
            if let Ok(answer) = answered.await {
                _ = reply.send(answer);
            }
            true
        }
    }
}
