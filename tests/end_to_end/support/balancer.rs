//! A load balancer on loopback that keeps no client with one server.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use tokio::runtime::Runtime;

use super::loopback::serve;
use super::server::Server;

/// Gives each request to the next of the servers. Returns its address.
pub fn in_turn(servers: &[Server]) -> (String, Runtime) {
    let urls: Arc<[String]> = servers.iter().map(|server| server.url.clone()).collect();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let count = Arc::new(AtomicUsize::new(0));
    serve(Router::new().fallback(async move |request: Request| {
        let (head, body) = request.into_parts();
        let url = &urls[count.fetch_add(1, Ordering::SeqCst) % urls.len()];
        let request =
            client.request(head.method, format!("{url}{}", head.uri)).headers(head.headers);
        let answer = request.body(to_bytes(body, usize::MAX).await.unwrap()).send().await.unwrap();
        axum::http::Response::from(answer).map(Body::new)
    }))
}
