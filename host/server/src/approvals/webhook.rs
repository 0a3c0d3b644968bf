//! Telling another service that an approval is waiting, signed as Standard Webhooks describes.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use checkrein_api::Approval;
use checkrein_config::Webhook;
use checkrein_gateway::{causes, client, secret_from};
use checkrein_model::Timestamp;
use checkrein_store::ApprovalRecord;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Url;
use serde_json::json;
use sha2::Sha256;
use tokio::sync::Semaphore;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use crate::Server;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The wait before each attempt, in seconds.
const DELAYS: [u64; 5] = [0, 1, 5, 30, 120];
const MAX_UNDER_WAY: usize = 256;

/// The key that signs a webhook's messages, or why there is none.
pub fn signing_key(webhook: &Webhook) -> Result<Vec<u8>, String> {
    let unusable = |problem| {
        format!(
            "the variable that `server.webhook.secret_env` names {problem}. Set it to a secret."
        )
    };
    let secret = secret_from(&webhook.secret_env).map_err(unusable)?;
    match secret.expose().strip_prefix("whsec_") {
        Some(encoded) => {
            BASE64_STANDARD.decode(encoded).map_err(|_| unusable("has no base64 after `whsec_`"))
        }
        None => Ok(secret.expose().into()),
    }
}

/// Delivery never holds up a decision, and its failure changes nothing about the approval.
pub async fn announce(server: Arc<Server>, mut approvals: Receiver<Arc<ApprovalRecord>>) {
    let slots = Arc::new(Semaphore::new(MAX_UNDER_WAY));
    loop {
        let record = match approvals.recv().await {
            Ok(record) => record,
            Err(RecvError::Closed) => return,
            Err(RecvError::Lagged(count)) => {
                tracing::warn!("the webhook fell behind, and missed up to {count} approvals");
                continue;
            }
        };
        let Some(webhook) = server.settings().webhook.clone() else {
            continue;
        };
        let slot = Arc::clone(&slots).acquire_owned().await;
        tokio::spawn(async move {
            if let Err(cause) = deliver(&webhook, &record).await {
                tracing::warn!(approval = record.id, "the webhook was not delivered: {cause}");
            }
            drop(slot);
        });
    }
}

async fn deliver(webhook: &Webhook, record: &ApprovalRecord) -> Result<(), String> {
    let url = Url::parse(&webhook.url).map_err(|error| error.to_string())?;
    let (client, key) = (client(&url)?, signing_key(webhook)?);
    let mut approval = json!(Approval::from(record));
    // The action may be a whole file. Whoever may see it can fetch it by the id.
    approval["event"] = json!({"type": approval["event"]["type"]});
    let body =
        json!({"type": "approval.pending", "timestamp": record.at, "data": approval}).to_string();

    let mut failure = String::new();
    for delay in DELAYS {
        tokio::time::sleep(Duration::from_secs(delay)).await;
        let now = Timestamp::now().as_second();
        let request = client
            .post(url.clone())
            .timeout(TIMEOUT)
            .header("content-type", "application/json")
            .header("webhook-id", &record.id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", signature(&key, &format!("{}.{now}.{body}", record.id)));
        failure = match request.body(body.clone()).send().await {
            Ok(response) if response.status().is_success() => return Ok(()),
            Ok(response) => format!("it was answered with {}", response.status()),
            Err(error) => causes(error),
        };
    }
    Err(failure)
}

fn signature(key: &[u8], content: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
    format!("v1,{}", BASE64_STANDARD.encode(mac.chain_update(content).finalize().into_bytes()))
}
