//! What the sandbox can reach of a server: the gateway's routes, as the run's session.

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use checkrein_api::Client;
use checkrein_gateway::{ANNOUNCE_HEADER, Gateway, KEY_HEADER, Login};
use checkrein_model::{Digest, Secret};

use crate::request_body::whole_body;
use crate::run_token::{offers, wrong_token};

/// The headers that belong to one connection or name a caller, and so are not passed on.
const DROPPED_HEADERS: [&str; 11] = [
    "authorization",
    "connection",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// `session` bears `session_token`. The agent holds only `token`, which no server knows.
pub fn router(session: Client, session_token: &Secret, token: &Secret) -> Router {
    let (session_token, token) = (session_token.clone(), Digest::of(token.expose()));
    Router::new()
        .fallback(move |request| pass_on(session.clone(), session_token.clone(), token, request))
}

async fn pass_on(
    session: Client,
    session_token: Secret,
    token: Digest,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let refuse = |status, code, message| Gateway::refusal(&head.uri, status, code, message);
    if !Gateway::serves(head.uri.path()) {
        return Gateway::unknown_route(&head.uri);
    }
    if !offers(&head.headers, token) {
        return wrong_token(&head.uri);
    }
    // It is kept whole, to be sent again if the server is restarting. The answer is streamed.
    let body = match whole_body(&head.uri, body).await {
        Ok(body) => body,
        Err(refusal) => return refusal,
    };
    let sending = async {
        let request = session.request(head.method.clone(), head.uri.path(), &[]);
        let mut headers = passed(&head.headers);
        if let Some(Login(login)) = head.extensions.get() {
            let secret = |text: String| {
                HeaderValue::try_from(text).ok().map(|mut value| {
                    value.set_sensitive(true);
                    value
                })
            };
            headers
                .extend(secret(format!("Bearer {}", login.expose())).map(|it| (AUTHORIZATION, it)));
            headers.extend(
                secret(session_token.expose().into())
                    .map(|it| (HeaderName::from_static(KEY_HEADER), it)),
            );
        }
        let request = request.headers(headers);
        let mut request = request.build().map_err(|error| session.broken(error))?;
        request.url_mut().set_query(head.uri.query());
        *request.body_mut() = Some(body.into());
        session.exchange(request).await
    };
    match sending.await {
        Ok(answer) => {
            let (status, headers) = (answer.status(), passed(answer.headers()));
            let mut response = Response::new(Body::from_stream(answer.bytes_stream()));
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            response
        }
        Err(error) => refuse(StatusCode::BAD_GATEWAY, "server_unreachable", error.to_string()),
    }
}

fn passed(headers: &HeaderMap) -> HeaderMap {
    let passed = headers.iter().filter(|(name, _)| {
        *name == ANNOUNCE_HEADER
            || !DROPPED_HEADERS.contains(&name.as_str())
                && !checkrein_wire::KEY_HEADERS.contains(name)
                && !name.as_str().starts_with("x-checkrein-")
    });
    passed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

#[cfg(test)]
mod tests {
    use axum::body::to_bytes;
    use checkrein_api::Connection;
    use checkrein_gateway::offered_tokens;
    use tower::ServiceExt;

    use super::*;

    #[tokio::test]
    async fn only_the_gateways_routes_are_passed_on_and_only_as_the_session() {
        let echo = Router::new().fallback(async |request: Request| {
            format!("{} {:?}", request.uri(), offered_tokens(request.headers()).collect::<Vec<_>>())
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, echo).into_future());
        let key = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&key, "user").unwrap();
        let connection = Connection {
            server: Some(&address),
            token_file: Some(key.path()),
            data_dir: None,
            login: None,
        };
        let server = Client::new(connection).unwrap().with_token(&Secret::new("session")).unwrap();
        let gateway = router(server, &Secret::new("session"), &Secret::new("local"));
        for (path, token, status) in [
            ("/v1/messages?beta=true", "local", 200),
            ("/v1/models/main%2Fm-1.5", "local", 200),
            ("/v1/messages", "session", 401),
            ("/v1/sessions", "local", 404),
            ("/v1/evaluate", "local", 404),
            ("/v1/models/../approvals", "local", 404),
            ("/v1/models/%2e%2E/approvals", "local", 404),
            ("/v1/models/..%2Fapprovals", "local", 404),
        ] {
            let request = Request::post(path).header("x-api-key", token);
            let request = request.header("authorization", "Bearer other").body(Body::empty());
            let response = gateway.clone().oneshot(request.unwrap()).await.unwrap();
            assert_eq!(response.status(), status, "{path}");
            let body = to_bytes(response.into_body(), 4096).await.unwrap();
            let echoed = body.ends_with(format!("{path} [\"session\"]").as_bytes());
            assert_eq!(echoed, status == 200, "{path}");
        }
    }
}
