//! The host's connection to one server. It is made at the first request, and made again after the server has gone.

mod start;

use std::sync::Arc;
use std::time::Duration;

use checkrein_config::McpServerSettings;
use checkrein_model::{Secret, prefix};
use rmcp::model::ClientRequest;
use rmcp::service::{PeerRequestOptions, RunningService};
use rmcp::transport::auth::AuthClient;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::{Mutex, broadcast, mpsc};
use tokio::time::{Instant, timeout};

use self::start::State;
use crate::inbox::{Inbox, Shared};
use crate::secrets::Secrets;
use crate::{Caller, Failure, Inbound, Launcher, Remote, Server, ServerProcess};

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

/// A server that has answered the handshake.
struct ConnectedServer {
    service: RunningService<RoleClient, Inbox>,
    process: Option<Box<dyn ServerProcess>>,
    login: Option<AuthClient<reqwest::Client>>,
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

    async fn explain(&self, error: ServiceError, live: &Arc<ConnectedServer>) -> Failure {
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
    async fn stop(&self, live: &Arc<ConnectedServer>, why: &str) -> Failure {
        self.state.lock().await.live.take_if(|current| Arc::ptr_eq(current, live));
        self.failure(why)
    }

    /// A server that does not even answer a ping is started again for the next request.
    async fn time_out(&self, live: &Arc<ConnectedServer>) -> Failure {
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

impl ConnectedServer {
    fn inbox(&self) -> &Shared {
        &self.service.service().0
    }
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
