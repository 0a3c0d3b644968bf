//! The web console: one page and its files, from the binary. They hold no data, which the page gets
//! from the REST API once someone has signed in.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Redirect;
use axum::routing::get;

/// No text can become markup or code, nothing comes from elsewhere, and no other site can frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const PAGES: [&str; 8] = [
    "/",
    "/approvals",
    "/sessions",
    "/sessions/{id}",
    "/settings/policies",
    "/settings/keys",
    "/settings/agents",
    "/settings/agents/{name}",
];

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$((concat!("/console/", $name), include_str!(concat!("../console/", $name)))),*] };
}

static FILES: &[(&str, &str)] = files![
    "api.js",
    "app.js",
    "charts.js",
    "dialog.js",
    "dom.js",
    "fields.js",
    "form.js",
    "format.js",
    "icon.svg",
    "pages/agent.js",
    "pages/agents.js",
    "pages/approvals.js",
    "pages/keys.js",
    "pages/overview.js",
    "pages/policies.js",
    "pages/session.js",
    "pages/sessions.js",
    "pages/sign-in.js",
    "parts/loops.js",
    "parts/modules.js",
    "parts/policy-form.js",
    "parts/policy-list.js",
    "parts/report.js",
    "parts/snippets.js",
    "parts/timeline.js",
    "style.css",
];

pub fn routes() -> Router {
    let pages = PAGES.map(|path| (path, include_str!("../console/index.html")));
    pages.iter().chain(FILES).fold(
        Router::new().route("/settings", get(async || Redirect::to("settings/policies"))),
        |router, &(path, text)| {
            let kind = match path.rsplit_once('.') {
                Some((_, "js")) => "text/javascript; charset=utf-8",
                Some((_, "css")) => "text/css; charset=utf-8",
                Some((_, "svg")) => "image/svg+xml",
                _ => "text/html; charset=utf-8",
            };
            let headers = [
                (CONTENT_TYPE, kind),
                (CONTENT_SECURITY_POLICY, POLICY),
                (CACHE_CONTROL, "no-cache"),
                (REFERRER_POLICY, "no-referrer"),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            ];
            router.route(path, get(async move || (headers, text)))
        },
    )
}
