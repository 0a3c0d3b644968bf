//! Telling another service that an approval is waiting, or that a budget is running out.
//!
//! Each message is stored with what it is about, and stays there until it is taken. So it outlasts a restart,
//! and any replica may deliver it.

mod slack;

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use checkrein_api::Approval;
use checkrein_config::{ServerSettings, Webhook, WebhookFormat};
use checkrein_gateway::{causes, client, secret_from};
use checkrein_model::{Json, Timestamp, http_url};
use checkrein_store::{ApprovalRecord, Delivery, StoreError};
use futures_util::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::Server;

const TIMEOUT: Duration = Duration::from_secs(10);
/// An attempt whose process has died is repeated after this.
const LEASE: Duration = Duration::from_secs(15);
/// The wait after each failed attempt, in seconds. The last goes on until `PATIENCE` runs out.
const DELAYS: [u64; 5] = [1, 5, 30, 120, 600];
const PATIENCE: Duration = Duration::from_hours(24);
const POLL: Duration = Duration::from_millis(250);
const AT_ONCE: u32 = 64;

/// The body of a message in the format `json`.
#[derive(Serialize, Deserialize)]
struct Message {
    #[serde(rename = "type")]
    kind: Kind,
    timestamp: Timestamp,
    data: Value,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    #[serde(rename = "approval.pending")]
    Approval,
    #[serde(rename = "budget.alert")]
    Alert,
}

fn delivery(id: &str, kind: Kind, at: Timestamp, data: Value) -> Delivery {
    Delivery {
        id: id.into(),
        message: Json::of(&Message { kind, timestamp: at, data }),
        at,
        attempts: 0,
    }
}

/// The message that a question waits.
pub fn of_approval(record: &ApprovalRecord) -> Delivery {
    let mut approval = json!(Approval::from(record));
    // The action may be a whole file. Whoever may see it can fetch it by the id.
    approval["event"] = json!({"type": approval["event"]["type"]});
    approval.as_object_mut().map(|it| it.remove("summary"));
    delivery(&record.id, Kind::Approval, record.at, approval)
}

/// The message of a budget's alert. `data` has its words as `text`.
pub fn of_alert(id: &str, at: Timestamp, data: Value) -> Delivery {
    delivery(id, Kind::Alert, at, data)
}

/// Where a webhook's messages go, and the key that signs them.
pub struct Receiver {
    url: Url,
    key: Option<Vec<u8>>,
    format: WebhookFormat,
}

impl Receiver {
    /// Reads the variables that a webhook names, or says why they will not do.
    pub fn of(webhook: &Webhook) -> Result<Self, String> {
        let unusable = |key: &str, problem: &str| {
            format!("the variable that `server.webhook.{key}` names {problem}. Set it to a secret.")
        };
        let url = match &webhook.url_env {
            Some(name) => {
                secret_from(name).map_err(|it| unusable("url_env", it))?.expose().to_owned()
            }
            None => webhook.url.clone().unwrap_or_default(),
        };
        let url = http_url(&url).ok_or_else(|| unusable("url_env", "is not an HTTP address"))?;
        let key = webhook.secret_env.as_deref().map(signing_key).transpose();
        Ok(Self { url, key: key.map_err(|it| unusable("secret_env", it))?, format: webhook.format })
    }

    async fn post(
        &self,
        Delivery { id, message, .. }: &Delivery,
        settings: &ServerSettings,
    ) -> Result<(), String> {
        let body = match self.format {
            WebhookFormat::Json => message.as_str().to_owned(),
            WebhookFormat::Slack => slack::body(&read(message)?, settings).to_string(),
        };
        let mut request = client(&self.url)?.post(self.url.clone()).timeout(TIMEOUT);
        if let Some(key) = &self.key {
            let now = Timestamp::now().as_second();
            let signature = signature(key, &format!("{id}.{now}.{body}"));
            request = request
                .header("webhook-id", id)
                .header("webhook-timestamp", now)
                .header("webhook-signature", signature);
        }
        let status = request
            .header("content-type", "application/json")
            .body(body)
            .send()
            .await
            .map_err(causes)?
            .status();
        status.is_success().then_some(()).ok_or_else(|| format!("it was answered with {status}"))
    }
}

fn read(message: &Json) -> Result<Message, String> {
    serde_json::from_str(message.as_str()).map_err(|_| "its stored message cannot be read".into())
}

fn signing_key(variable: &str) -> Result<Vec<u8>, &'static str> {
    let secret = secret_from(variable)?;
    match secret.expose().strip_prefix("whsec_") {
        Some(encoded) => {
            BASE64_STANDARD.decode(encoded).map_err(|_| "has no base64 after `whsec_`")
        }
        None => Ok(secret.expose().into()),
    }
}

/// As Standard Webhooks describes it.
fn signature(key: &[u8], content: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
    format!("v1,{}", BASE64_STANDARD.encode(mac.chain_update(content).finalize().into_bytes()))
}

/// Delivery never holds up a decision, and its failure changes nothing about the approval.
pub async fn deliver_all(server: Arc<Server>) {
    loop {
        let settings = server.settings();
        let mut due = Vec::new();
        if let Some(Ok(receiver)) = settings.webhook.as_ref().map(Receiver::of) {
            let until = server.store.clock().now() + LEASE;
            // The store's error is ignored, since requests report it and the next poll tries again.
            due = server.store.claim_deliveries(until, AT_ONCE).await.unwrap_or_default();
            join_all(due.iter().map(|it| attempt(&server, &receiver, &settings, it))).await;
        }
        if due.is_empty() {
            tokio::time::sleep(POLL).await;
        }
    }
}

async fn attempt(
    server: &Server,
    receiver: &Receiver,
    settings: &ServerSettings,
    delivery: &Delivery,
) -> Result<(), StoreError> {
    let (store, id) = (&server.store, delivery.id.clone());
    let is_repeated_question =
        delivery.attempts > 1 && read(&delivery.message).is_ok_and(|it| it.kind == Kind::Approval);
    if is_repeated_question
        && store.approval(id.clone()).await?.is_none_or(|it| it.answer.is_some())
    {
        return store.end_attempt(id, None).await;
    }
    let Err(cause) = receiver.post(delivery, settings).await else {
        return store.end_attempt(id, None).await;
    };
    let delay = DELAYS[(delivery.attempts as usize).clamp(1, DELAYS.len()) - 1];
    let again = Some(store.clock().now() + Duration::from_secs(delay))
        .filter(|it| *it < delivery.at + PATIENCE);
    match again {
        Some(_) => tracing::warn!(
            id,
            "the webhook was not delivered, and is tried again in {delay} s: {cause}"
        ),
        None => {
            tracing::error!(id, "the webhook was not delivered in a day, and is given up: {cause}")
        }
    }
    store.end_attempt(id, again).await
}
