//! What a server sends by itself, and whom that is for.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ClientConfig, ClientResult, ServerNotification, ServerRequest};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::{Value, json};
use tokio::sync::{broadcast, oneshot, watch};
use tokio::time::Instant;

use crate::secrets::Secrets;
use crate::{Caller, Failure, Inbound};

/// A server that sends more than this in one [`FLOOD_WINDOW`] is stopped.
const FLOOD_MESSAGES: usize = 20_000;
const FLOOD_BYTES: usize = 256 << 20;
const FLOOD_WINDOW: Duration = Duration::from_secs(10);

/// Counts what arrives, window by window.
pub struct Meter {
    since: Instant,
    messages: usize,
    bytes: usize,
}

impl Meter {
    pub fn new() -> Self {
        Self { since: Instant::now(), messages: 0, bytes: 0 }
    }

    /// Says whether this makes a flood.
    pub fn floods(&mut self, messages: usize, bytes: usize) -> bool {
        if self.since.elapsed() > FLOOD_WINDOW {
            *self = Self::new();
        }
        (self.messages, self.bytes) = (self.messages + messages, self.bytes + bytes);
        self.messages > FLOOD_MESSAGES || self.bytes > FLOOD_BYTES
    }
}

/// The client's side of one connection.
#[derive(Clone)]
pub struct Inbox(pub Arc<Shared>);

pub struct Shared {
    pub sampling: bool,
    pub secrets: Arc<Secrets>,
    /// The requests under way, oldest first, each with its progress token.
    pub callers: Mutex<Vec<(Value, Caller)>>,
    pub notifications: broadcast::Sender<Value>,
    pub meter: Mutex<Meter>,
    pub is_flooded: watch::Sender<bool>,
}

impl Inbox {
    /// A message as JSON, unless it is part of a flood.
    fn admit(&self, mut message: Value) -> Option<Value> {
        if self.0.meter.lock().floods(1, message.to_string().len()) {
            self.0.is_flooded.send_replace(true);
            return None;
        }
        self.0.secrets.scrub_json(&mut message);
        Some(message)
    }

    fn newest_caller(&self) -> Option<Caller> {
        self.0.callers.lock().last().map(|(_, caller)| caller.clone())
    }

    async fn answer(&self, request: Value) -> Result<Value, Failure> {
        let refusal = |message: &str| Failure { code: Some(-32601), message: message.into() };
        match request["method"].as_str().unwrap_or_default() {
            "ping" => return Ok(json!({})),
            "sampling/createMessage" if !self.0.sampling => {
                return Err(refusal(
                    "Checkrein refuses sampling, unless the server's entry has `sampling: true`.",
                ));
            }
            "sampling/createMessage" | "elicitation/create" => {}
            // With roots, the agent could widen what a server shows it.
            _ => return Err(refusal("Checkrein does not pass this request on.")),
        }
        let (reply, replied) = oneshot::channel();
        let sent =
            self.newest_caller().map(|caller| caller.try_send(Inbound::Request(request, reply)));
        let nobody = || Failure::from("No client is waiting for this server.".to_owned());
        sent.and_then(Result::ok).ok_or_else(nobody)?;
        replied.await.map_err(|_| nobody())?
    }
}

impl Service<RoleClient> for Inbox {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = self
            .admit(json!(request))
            .ok_or(ErrorData::internal_error("too many messages", None))?;
        Ok(ClientResult::CustomResult(rmcp::model::CustomResult(self.answer(request).await?)))
    }

    /// What a client is too slow to take is dropped.
    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        let Some(notification) = self.admit(json!(notification)) else { return Ok(()) };
        let caller = match notification["method"].as_str().unwrap_or_default() {
            "notifications/progress" => {
                let callers = self.0.callers.lock();
                let own = callers
                    .iter()
                    .find(|(token, _)| *token == notification["params"]["progressToken"]);
                own.inspect(|(_, caller)| {
                    _ = caller.try_send(Inbound::Notification(notification.clone()))
                });
                return Ok(());
            }
            "notifications/message" => self.newest_caller(),
            "notifications/resources/updated" | "notifications/elicitation/complete" => None,
            method if method.ends_with("/list_changed") => None,
            _ => return Ok(()),
        };
        match caller {
            Some(caller) => _ = caller.try_send(Inbound::Notification(notification)),
            None => _ = self.0.notifications.send(notification),
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let mut capabilities = json!({"elicitation": {}});
        if self.0.sampling {
            capabilities["sampling"] = json!({});
        }
        let info = json!({
            "protocolVersion": rmcp::model::ProtocolVersion::LATEST_WITH_INITIALIZE,
            "capabilities": capabilities,
            "clientInfo": {"name": "checkrein", "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(info).unwrap_or_default()
    }
}
