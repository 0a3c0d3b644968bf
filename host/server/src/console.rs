//! The web console: one page and its files, from the binary. They hold no data, which the page gets
//! from the REST API once someone has signed in.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Redirect;
use axum::routing::{MethodRouter, get};

/// No text can become markup or code, nothing comes from elsewhere, and no other site can frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// The pages below `/`.
const PAGES: [&str; 15] = [
    "/audit",
    "/approvals",
    "/approvals/{id}",
    "/login",
    "/reports",
    "/signed-in",
    "/settings/teams",
    "/settings/teams/{name}",
    "/settings/users",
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
    "blocks.js",
    "charts.js",
    "controls.js",
    "dialog.js",
    "dom.js",
    "editing.js",
    "fields.js",
    "form.js",
    "format.js",
    "icon.svg",
    "inbox.js",
    "navigation.js",
    "pages/agent.js",
    "pages/agents.js",
    "pages/approvals.js",
    "pages/audit.js",
    "pages/keys.js",
    "pages/login.js",
    "pages/overview.js",
    "pages/policies.js",
    "pages/reports.js",
    "pages/session.js",
    "pages/sessions.js",
    "pages/sign-in.js",
    "pages/team.js",
    "pages/teams.js",
    "pages/users.js",
    "parts/change.js",
    "parts/decision.js",
    "parts/filters.js",
    "parts/gauges.js",
    "parts/loop-fields.js",
    "parts/loops.js",
    "parts/module-review.js",
    "parts/modules.js",
    "parts/policy-form.js",
    "parts/policy-list.js",
    "parts/question.js",
    "parts/report.js",
    "parts/snippets.js",
    "parts/team-form.js",
    "parts/timeline.js",
    "scope.js",
    "sections.js",
    "style.css",
    "theme.js",
    "vendor/signals-core.js",
];

/// A page is served with a trailing slash too.
pub fn routes() -> Router {
    let page = file("index.html", include_str!("../console/index.html"));
    let settings = get(async || Redirect::to("/settings/policies"));
    let pages = PAGES.map(|path| (path, page.clone())).into_iter().chain([("/settings", settings)]);
    let router = pages.fold(Router::new().route("/", page), |router, (path, serve)| {
        router.route(path, serve.clone()).route(&format!("{path}/"), serve)
    });
    FILES.iter().fold(router, |router, &(path, text)| router.route(path, file(path, text)))
}

fn file(name: &str, text: &'static str) -> MethodRouter {
    let kind = match name.rsplit_once('.') {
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
    get(async move || (headers, text))
}
