//! `server.otlp`: traces and audit records for a collector. Both are sent by tasks of their own, so no decision
//! waits for it.

mod attributes;
mod records;
mod spans;

use std::time::Duration;

use checkrein_config::Otlp;
use checkrein_gateway::{causes, client, secret_from};
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};

use self::attributes::Attributes;
pub use self::records::keep_sending_records;
pub use self::spans::{SpanQueue, keep_sending_spans, send_spans};

const TIMEOUT: Duration = Duration::from_secs(30);
const INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A request ends with the item that takes it past this. Collectors usually take 4 MiB.
const BATCH_BYTES: usize = 512 << 10;

/// A receiver of OTLP over HTTP.
pub struct Collector {
    settings: Otlp,
    client: Client,
    headers: HeaderMap,
}

impl Collector {
    /// Reads the variables that the settings name, or says why they will not do.
    pub fn of(settings: &Otlp) -> Result<Self, String> {
        let mut headers = HeaderMap::from_iter([(
            CONTENT_TYPE,
            HeaderValue::from_static("application/x-protobuf"),
        )]);
        for (name, variable) in &settings.secret_headers {
            let unusable = |problem: &str| {
                format!(
                    "the variable that `server.otlp.secret_headers.{name}` names {problem}. Set it to the header's value."
                )
            };
            let value = HeaderValue::try_from(secret_from(variable).map_err(unusable)?.expose());
            let mut value = value.map_err(|_| unusable("is not one line"))?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|it| it.to_string())?, value);
        }
        let url = Url::parse(&settings.endpoint).map_err(|it| it.to_string())?;
        Ok(Self { settings: settings.clone(), client: client(&url)?, headers })
    }

    /// The collector of these settings. `known` keeps it, and its connections, for as long as they stay the same.
    fn kept<'a>(known: &'a mut Option<Self>, settings: &Otlp) -> Result<&'a Self, String> {
        let kept = known.take().filter(|it| it.settings == *settings);
        Ok(known.insert(kept.map_or_else(|| Self::of(settings), Ok)?))
    }

    /// `signal` is `traces` or `logs`. Gives the answer's body.
    async fn post(
        &self,
        signal: &str,
        message: &impl prost::Message,
    ) -> Result<bytes::Bytes, String> {
        let url = format!("{}/v1/{signal}", self.settings.endpoint.trim_end_matches('/'));
        let request = self.client.post(url).headers(self.headers.clone()).timeout(TIMEOUT);
        let answer = request.body(message.encode_to_vec()).send().await.map_err(causes)?;
        match answer.status() {
            status if status.is_success() => answer.bytes().await.map_err(causes),
            status => Err(format!("it answered with {status}")),
        }
    }
}

/// The waits between the rounds of one export. They grow while it fails, which is logged once.
struct ExportBackoff {
    what: &'static str,
    failures: u32,
}

impl ExportBackoff {
    /// A round that went well says whether more is waiting.
    async fn after(&mut self, round: Result<bool, String>) {
        match (&round, self.failures) {
            (Err(cause), 0) => tracing::warn!("{} cannot be exported for now: {cause}", self.what),
            (Ok(_), 1..) => tracing::info!("{} are exported again", self.what),
            _ => {}
        }
        self.failures = if round.is_ok() { 0 } else { self.failures.saturating_add(1) };
        if round != Ok(true) {
            tokio::time::sleep((INTERVAL * (1 << self.failures.min(8))).min(LONGEST_PAUSE)).await;
        }
    }
}

fn resource() -> Option<Resource> {
    let attributes = Attributes::default()
        .text("service.name", "checkrein")
        .text("service.version", env!("CARGO_PKG_VERSION"));
    Some(Resource { attributes: attributes.0, ..Resource::default() })
}

fn scope() -> Option<InstrumentationScope> {
    Some(InstrumentationScope { name: "checkrein".into(), ..InstrumentationScope::default() })
}

fn nanos(at: checkrein_model::Timestamp) -> u64 {
    at.as_nanosecond().try_into().unwrap_or(0)
}
