//! The client of the REST API, for every command that talks to a server.

mod error;
mod login;
mod prefix;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use checkrein_config::connection::CALL_TIMEOUT;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sse_stream::SseByteStream;
use tokio::time::Instant;

use crate::List;
pub use error::ClientError;
pub use login::SavedLogin;
pub use prefix::{complete_id, short};
pub use settings::Connection;

/// How long a run waits for its server to come back, and how often it looks.
const RESTART_WAIT: Duration = Duration::from_secs(60);
const RESTART_POLL: Duration = Duration::from_millis(250);
const PAGE_SIZE: &str = "200";

/// One server, and one token for it.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    authorization: HeaderValue,

    /// Since when the server has been away, for a client that waits for it to come back.
    outage: Option<Arc<Mutex<Option<Instant>>>>,
}

/// A stream of server-sent events.
pub type Events = BoxStream<'static, Result<Notice, ClientError>>;

/// One server-sent event.
pub struct Notice {
    pub name: String,
    pub data: String,
}

impl Client {
    /// The server's address, to show.
    pub fn address(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// A request that bears the token and has no time limit. `path` begins with `/`.
    pub fn request(&self, method: Method, path: &str, query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.url(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.http.request(method, url).header(AUTHORIZATION, self.authorization.clone())
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// Any answer, whatever its status.
    pub async fn exchange(&self, request: reqwest::Request) -> Result<Response, ClientError> {
        self.execute(request).await.map_err(|error| self.connection_failed(error))
    }

    /// The same client, which outlasts a restart of its server. It waits up to a minute for the
    /// server to come back, and its clones share that minute.
    pub fn waiting_for_restart(&self) -> Self {
        Self { outage: Some(Arc::default()), ..self.clone() }
    }

    /// Only a request that changes nothing, or that never reached a server, is sent again.
    async fn execute(&self, request: reqwest::Request) -> reqwest::Result<Response> {
        let Some(outage) = &self.outage else { return self.http.execute(request).await };
        let is_safe = request.method().is_safe();
        while let Some(copy) = request.try_clone() {
            let answer = self.http.execute(copy).await;
            let is_away = match &answer {
                // These are what a proxy says of a server that is not there.
                Ok(answer) => is_safe && (502..=504).contains(&answer.status().as_u16()),
                Err(error) => is_safe || error.is_connect(),
            };
            if !is_away {
                *outage.lock() = None;
            }
            if !is_away || outage.lock().get_or_insert_with(Instant::now).elapsed() > RESTART_WAIT {
                return answer;
            }
            tokio::time::sleep(RESTART_POLL).await;
        }
        self.http.execute(request).await
    }

    /// A successful answer, with its body unread.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response =
            self.exchange(request.build().map_err(|error| self.connection_failed(error))?).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(self.refusal(response).await)
    }

    /// A successful answer, read as JSON.
    pub async fn json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, ClientError> {
        let body = self
            .send(request)
            .await?
            .bytes()
            .await
            .map_err(|error| self.connection_failed(error))?;
        self.parse(&body)
    }

    /// Reads JSON that the server sent.
    pub fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, ClientError> {
        serde_json::from_slice(json).map_err(|error| self.unexpected_response(error))
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T, ClientError> {
        self.json(self.request(Method::GET, path, query).timeout(CALL_TIMEOUT)).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.json(self.request(Method::POST, path, &[]).json(body).timeout(CALL_TIMEOUT)).await
    }

    pub async fn patch<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.json(self.request(Method::PATCH, path, &[]).json(body).timeout(CALL_TIMEOUT)).await
    }

    /// The path of an item of a list, whatever characters its name has.
    pub fn item(list: &str, name: &str) -> String {
        format!(
            "{list}/{}",
            percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC)
        )
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T, ClientError> {
        self.json(self.request(Method::DELETE, path, &[]).timeout(CALL_TIMEOUT)).await
    }

    /// Every item of a list. A page is fetched when the one before is used up.
    pub fn list<'a, T: DeserializeOwned + Send + 'a>(
        &'a self,
        path: &'a str,
        query: &[(&str, &str)],
    ) -> BoxStream<'a, Result<T, ClientError>> {
        let query = query.iter().chain(&[("limit", PAGE_SIZE)]);
        let query: Vec<_> =
            query.map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let pages = stream::try_unfold(Some((query, None::<String>)), move |next| async move {
            let Some((query, after)) = next else { return Ok(None) };
            let whole = query.iter().map(|(key, value)| (key.as_str(), value.as_str()));
            let whole: Vec<_> =
                whole.chain(after.as_deref().map(|after| ("after", after))).collect();
            let List { data, next, .. } = self.get::<List<T>>(path, &whole).await?;
            Ok(Some((stream::iter(data).map(Ok), next.map(|next| (query, Some(next))))))
        });
        pages.try_flatten().boxed()
    }

    /// The server-sent events that answer a request, until the server closes the stream.
    pub async fn events(&self, request: RequestBuilder) -> Result<Events, ClientError> {
        let events = SseByteStream::new(self.send(request).await?.bytes_stream());
        let client = self.clone();
        let notices =
            events.map_err(move |error| client.broken(error)).try_filter_map(async |event| {
                Ok(event.data.map(|data| Notice { name: event.event.unwrap_or_default(), data }))
            });
        Ok(notices.boxed())
    }

    /// The next event of a stream that should not end.
    pub async fn next_event(&self, events: &mut Events) -> Result<Notice, ClientError> {
        let closed = "it closed its event stream, as it does when it stops or the key is revoked";
        events.try_next().await?.ok_or_else(|| self.broken(closed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_patient_client_gives_its_server_a_minute_to_come_back() {
        // A socket that is bound and does not listen refuses every connection.
        let closed = tokio::net::TcpSocket::new_v4().unwrap();
        closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let client = Client {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            base: format!("http://{}", closed.local_addr().unwrap()).parse().unwrap(),
            authorization: HeaderValue::from_static("none"),

            outage: None,
        };
        let (client, started) = (client.waiting_for_restart(), Instant::now());
        let error = client.send(client.request(Method::POST, "/", &[])).await.unwrap_err();
        assert!(error.to_string().contains("cannot be reached"), "{error}");
        assert_eq!(started.elapsed().as_secs(), 60);
    }
}
