//! Query strings. An unknown key is refused, since a misspelt filter would select everything.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use checkrein_model::hint;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::input::schema;
use super::{ApiError, Paging};

/// A query with the keys of `T`.
pub struct Query<T>(pub T);

/// A list's query: the keys of its filter, and which page is wanted.
pub struct Paged<F = NoFilter>(pub F, pub Paging);

/// The filter of a list that takes none.
#[derive(Deserialize, JsonSchema)]
pub struct NoFilter {}

impl<S: Sync, T: DeserializeOwned + JsonSchema + 'static> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        refuse_unknown(parts, &keys::<T>())?;
        read(parts).map(Self)
    }
}

impl<S: Sync, F: DeserializeOwned + JsonSchema + 'static> FromRequestParts<S> for Paged<F> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        refuse_unknown(parts, &[keys::<F>(), keys::<Paging>()].concat())?;
        Ok(Self(read(parts)?, read(parts)?))
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::extract::Query::<T>::operation_input(context, operation);
    }
}

impl<F: JsonSchema> OperationInput for Paged<F> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Query::<F>::operation_input(context, operation);
        Query::<Paging>::operation_input(context, operation);
    }
}

fn pairs(parts: &Parts) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
}

fn keys<T: JsonSchema + 'static>() -> Vec<String> {
    let schema = schema::<T>();
    let properties = schema.source()["properties"].as_object();
    properties.into_iter().flat_map(|properties| properties.keys().cloned()).collect()
}

fn refuse_unknown(parts: &Parts, known: &[String]) -> Result<(), ApiError> {
    let mut given = Vec::new();
    for (key, _) in pairs(parts) {
        if !known.iter().any(|known| *known == key) {
            let hint = hint(&key, known.iter().map(String::as_str));
            return Err(ApiError::invalid(&key, format!("this key is not known. {hint}")));
        }
        if given.contains(&key) {
            return Err(ApiError::invalid(&key, "this key is given twice. Give it once."));
        }
        given.push(key);
    }
    Ok(())
}

fn read<T: DeserializeOwned>(parts: &Parts) -> Result<T, ApiError> {
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs(parts))).map_err(
        |error| {
            let cause = format!("{}. See /openapi.json for its values.", error.inner());
            ApiError::invalid(&error.path().to_string(), cause)
        },
    )
}
