//! `/openapi.json`: the routes' own descriptions, and those of the routes outside the REST API.

use std::sync::Arc;

use aide::axum::routing::get_with;
use aide::openapi::{MediaType, OpenApi, SecurityScheme};
use aide::transform::TransformOperation;
use axum::{Extension, Json, Router};
use checkrein_config::connection::SESSION_HEADER;
use checkrein_gateway::Gateway;
use checkrein_store::Role;
use serde_json::{Value, json};

use crate::rest::{ACTORS, MemberOrAuditor, OPEN_ROUTES, Reply, Routes};
use crate::{Server, session_lookup};

#[derive(Clone)]
struct Document(Arc<Value>);

/// The routes, and one more that describes every route of the server.
pub fn documented(routes: Routes) -> Router<Arc<Server>> {
    let read = async |_: MemberOrAuditor,
                      Extension(Document(document)): Extension<Document>|
           -> Reply<_> { Ok(Json(document)) };
    let routes =
        routes.api_route("/openapi.json", get_with(read, |op| op.summary("Read this document")));
    let mut api = OpenApi::default();
    let router = routes.finish_api_with(&mut api, |api| {
        let bearer = SecurityScheme::Http {
            scheme: "bearer".into(),
            bearer_format: None,
            description: Some("The token may also be sent as `x-api-key`.".into()),
            extensions: Default::default(),
        };
        api.title("Checkrein")
            .description("Each operation's `x-roles` lists the roles of the tokens that it admits.")
            .version(env!("CARGO_PKG_VERSION"))
            .security_scheme("token", bearer)
            .security_requirement("token")
    });
    let mut document = json!(api);
    let paths = &mut document["paths"];
    paths["/healthz"]["get"] = health();
    paths["/settings/policies"]["get"] = json!({
        "summary": "Get the console, which opens with its sign-in page",
        "security": [],
        "responses": {"200": {"description": "It holds no data.", "content": {"text/html": {}}}},
    });
    for (method, path, summary) in Gateway::operations() {
        paths[path][method] = gateway(method, path, summary);
    }
    for (path, item) in paths.as_object_mut().into_iter().flatten() {
        let operations = item.as_object_mut().into_iter().flatten();
        for (method, operation) in operations.filter(|(_, operation)| operation.is_object()) {
            operation["operationId"] = operation_id(method, path).into();
            if OPEN_ROUTES.contains(&path.as_str()) {
                operation["security"] = json!([]);
            }
        }
    }
    router.layer(Extension(Document(document.into())))
}

/// Says that an operation answers with text of this media type.
pub fn text_reply<'a>(op: TransformOperation<'a>, media_type: &str) -> TransformOperation<'a> {
    op.response_with::<200, String, _>(|mut response| {
        response.inner().content = [(media_type.to_owned(), MediaType::default())].into();
        response
    })
}

/// `GET /v1/sessions/{id}/policies` is `get_sessions_by_id_policies`.
fn operation_id(method: &str, path: &str) -> String {
    let path = checkrein_wire::side_routes::unversioned(path).replace('{', "by_").replace('}', "");
    format!("{method}{}", path.replace(['/', '-', '.', ':'], "_"))
}

fn health() -> Value {
    let schema = json!({"type": "object", "properties": {"status": {"const": "ok"}}, "required": ["status"]});
    json!({
        "summary": "Learn that the policies are loaded",
        "security": [],
        "responses": {"200": {"description": "They are.", "content": {"application/json": {"schema": schema}}}},
    })
}

/// The bodies are the providers' own formats, which pass through with fields that are not known here.
fn gateway(method: &str, path: &str, summary: &str) -> Value {
    let object = json!({"schema": {"type": "object"}});
    let parameter = |name: &str, place: &str, description: &str| json!({"name": name, "in": place, "required": place == "path", "description": description, "schema": {"type": "string"}});
    let mut parameters = vec![
        parameter(SESSION_HEADER, "header", "With a key, the session's id or name."),
        parameter(session_lookup::AGENT, "header", "The agent of a session that is new."),
        parameter(
            checkrein_api::TEAM_HEADER,
            "header",
            "The team that such a session is billed to.",
        ),
    ];
    parameters.extend(path.contains("{id}").then(|| parameter("id", "path", "The model.")));
    let mut operation = json!({
        "summary": summary,
        "description": "Part of the gateway. Bodies and errors take the form of the client's wire.",
        "x-roles": ACTORS.map(Role::name),
        "parameters": parameters,
        "responses": {
            "200": {"description": "The reply.", "content": {"application/json": object, "text/event-stream": {}}},
            "default": {"description": "A refusal or a failure.", "content": {"application/json": object}},
        },
    });
    if method == "post" {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/json": object}});
    }
    operation
}
