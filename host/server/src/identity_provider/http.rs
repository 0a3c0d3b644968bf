//! The calls to the identity provider: only over HTTPS, with no redirect, and bounded in time and size.

use std::io;
use std::time::Duration;

use checkrein_gateway::{causes, client};
use checkrein_model::is_private_in_transit;
use futures_util::future::BoxFuture;
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};
use reqwest::Url;
use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 1 << 20;

pub struct Http;

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async { send(request).await.map_err(io::Error::other) })
    }
}

impl Http {
    pub async fn get_json(&self, url: &Url, token: &str) -> Result<Value, String> {
        let request = axum::http::Request::get(url.as_str())
            .header("authorization", format!("Bearer {token}"));
        let answer = send(request.body(Vec::new()).map_err(|it| it.to_string())?).await?;
        let json =
            serde_json::from_slice(answer.body()).ok().filter(|_| answer.status().is_success());
        json.ok_or_else(|| {
            format!("its user info is not JSON, and has the status {}", answer.status())
        })
    }
}

async fn send(request: HttpRequest) -> Result<HttpResponse, String> {
    let mut request = reqwest::Request::try_from(request).map_err(causes)?;
    if !is_private_in_transit(request.url()) {
        return Err("it names an address that is not on HTTPS".into());
    }
    *request.timeout_mut() = Some(TIMEOUT);
    let mut answer = client(request.url())?.execute(request).await.map_err(causes)?;
    let mut whole = HttpResponse::default();
    (*whole.status_mut(), *whole.headers_mut()) = (answer.status(), answer.headers().clone());
    while let Some(chunk) = answer.chunk().await.map_err(causes)? {
        whole.body_mut().extend_from_slice(&chunk);
        if whole.body().len() > MAX_BYTES {
            return Err("its answer is larger than 1 MiB".into());
        }
    }
    Ok(whole)
}
