//! What callers send.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::{MediaType, Operation, ReferenceOr, RequestBody, SchemaObject};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use bytes::Bytes;
use checkrein_config::schema::Schema;
use checkrein_model::{Event, Json, decode, strict};
use checkrein_runtime::Runtime;
use futures_util::TryStreamExt;
use parking_lot::Mutex;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::ApiError;

const MAX_NAME_CHARS: usize = 200;
const MAX_PATH_BYTES: usize = 4096;

/// A JSON body of at most `MIB` mebibytes that fits the schema of `T`. An empty one is `{}`.
pub struct Body<T, const MIB: usize = 1>(pub T);

/// The id in a route's path.
#[derive(Deserialize, JsonSchema)]
pub struct Id {
    pub id: String,
}

/// The name of a user or a team in a route's path.
#[derive(Deserialize, JsonSchema)]
pub struct Name {
    pub name: String,
}

impl<S: Sync, T: DeserializeOwned + JsonSchema + 'static, const MIB: usize> FromRequest<S>
    for Body<T, MIB>
{
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        by_schema(&text(request, MIB).await?).map(Self)
    }
}

/// The same for a type whose schema says no more than the type does. It is read with no tree of its
/// values, so it may hold any number of them.
pub struct LargeBody<T, const MIB: usize>(pub T);

impl<S: Sync, T: DeserializeOwned + JsonSchema + 'static, const MIB: usize> FromRequest<S>
    for LargeBody<T, MIB>
{
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let text = text(request, MIB).await?;
        // Serde would also take a list for a struct. On any mistake the schema is used, since its
        // messages are clearer.
        let read = text.trim_start().starts_with('{').then(|| serde_json::from_str(&text).ok());
        read.flatten().map_or_else(|| by_schema(&text), Ok).map(Self)
    }
}

impl<T: JsonSchema, const MIB: usize> OperationInput for LargeBody<T, MIB> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

async fn text(request: Request, mebibytes: usize) -> Result<String, ApiError> {
    decode(&read(request, mebibytes).await?)
        .map_err(|_| ApiError::invalid("body", "this is not UTF-8 text. Send JSON."))
}

fn by_schema<T: DeserializeOwned + JsonSchema + 'static>(text: &str) -> Result<T, ApiError> {
    let value =
        strict::json(if text.trim().is_empty() { "{}" } else { text }).map_err(|error| {
            ApiError::invalid("body", format!("this is not valid JSON: {error}. Mend it."))
        })?;
    schema::<T>().read(&value).map_err(|problems| ApiError::problems(&[], &problems))
}

impl<T: JsonSchema, const MIB: usize> OperationInput for Body<T, MIB> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

/// A body that is a component.
pub struct Wasm(pub Bytes);

impl<S: Sync> FromRequest<S> for Wasm {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        read(request, Runtime::MAX_COMPONENT_BYTES >> 20).await.map(Self)
    }
}

impl OperationInput for Wasm {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        let json_schema = json_schema!({"type": "string", "format": "binary"});
        let schema = Some(SchemaObject { json_schema, external_docs: None, example: None });
        let content = [("application/wasm".into(), MediaType { schema, ..MediaType::default() })];
        let body =
            RequestBody { content: content.into(), required: true, ..RequestBody::default() };
        operation.request_body = Some(ReferenceOr::Item(body));
    }
}

/// A whole body. One that says it is too large is refused unread.
async fn read(request: Request, mebibytes: usize) -> Result<Bytes, ApiError> {
    let within = |bytes: usize| match bytes <= mebibytes << 20 {
        true => Ok(()),
        false => {
            let message =
                format!("this is larger than the route's limit of {mebibytes} MiB. Send less.");
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message).at("body"))
        }
    };
    let stated =
        request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    within(stated.unwrap_or(0))?;
    let (mut chunks, mut bytes) =
        (request.into_body().into_data_stream(), Vec::with_capacity(stated.unwrap_or(0)));
    let broken =
        |error| ApiError::invalid("body", format!("this broke off ({error}). Send it again."));
    while let Some(chunk) = chunks.try_next().await.map_err(broken)? {
        within(bytes.len() + chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

pub fn schema<T: JsonSchema + 'static>() -> Arc<Schema> {
    static COMPILED: LazyLock<Mutex<HashMap<TypeId, Arc<Schema>>>> = LazyLock::new(Mutex::default);
    Arc::clone(COMPILED.lock().entry(TypeId::of::<T>()).or_insert_with(|| Schema::of::<T>().into()))
}

/// Reads the `event` of a body.
pub fn read_event(json: &Json) -> Result<Event, ApiError> {
    Event::from_json(json).map_err(|mistake| ApiError::invalid("event", mistake))
}

/// Names are shown in lists and logs, so each is one short line.
pub fn check_name(field: &str, name: &str) -> Result<(), ApiError> {
    if name.trim().is_empty()
        || name.chars().count() > MAX_NAME_CHARS
        || name.contains(char::is_control)
    {
        let remedy =
            format!("use 1 to {MAX_NAME_CHARS} characters, none of them a control character.");
        return Err(ApiError::invalid(field, remedy));
    }
    Ok(())
}

/// A name that a person may have.
pub fn check_user(field: &str, name: &str) -> Result<(), ApiError> {
    check_name(field, name.trim())?;
    if crate::accounts::is_reserved(name) {
        let remedy =
            "the audit trail keeps this name for the admin token or the server. Choose another.";
        return Err(ApiError::invalid(field, remedy));
    }
    Ok(())
}

pub fn check_count(field: &str, count: u32, most: u32) -> Result<(), ApiError> {
    if (1..=most).contains(&count) {
        return Ok(());
    }
    Err(ApiError::invalid(field, format!("use 1 to {most}.")))
}

pub fn check_workspace(path: &str) -> Result<(), ApiError> {
    if path.starts_with('/') && path.len() <= MAX_PATH_BYTES && !path.contains('\0') {
        return Ok(());
    }
    Err(ApiError::invalid(
        "workspace",
        format!("give an absolute path of at most {MAX_PATH_BYTES} bytes."),
    ))
}
