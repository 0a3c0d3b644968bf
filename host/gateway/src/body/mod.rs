//! HTTP bodies of bounded size.

mod compression;
mod limits;

use std::pin::pin;

use axum::body::Body;
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};

use self::compression::Coding;
pub use self::limits::{BodyError, LIMIT};
use crate::error::ExchangeError;

/// Work on a larger body is done off the threads that decide.
pub const LARGE: usize = 1 << 20;

/// The same chunks, up to the limit.
pub fn limited(
    chunks: impl Stream<Item = Result<Bytes, BodyError>>,
) -> impl Stream<Item = Result<Bytes, BodyError>> {
    let mut total = 0;
    chunks.map(move |chunk| {
        let chunk = chunk?;
        total += chunk.len();
        if total > LIMIT { Err(BodyError::TooLarge) } else { Ok(chunk) }
    })
}

/// Refuses a body that is declared to be past the limit, before any of it is read.
fn stated_length(headers: &HeaderMap) -> Result<usize, BodyError> {
    let length = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    Some(length.unwrap_or(0)).filter(|length| *length <= LIMIT).ok_or(BodyError::TooLarge)
}

/// A whole body as text.
pub async fn read(
    chunks: impl Stream<Item = Result<Bytes, BodyError>>,
) -> Result<String, BodyError> {
    text(read_bytes(chunks, 0).await?)
}

/// A whole body that is expected to have this length.
async fn read_bytes(
    chunks: impl Stream<Item = Result<Bytes, BodyError>>,
    length: usize,
) -> Result<Vec<u8>, BodyError> {
    let mut chunks = pin!(limited(chunks));
    let mut bytes = Vec::with_capacity(length);
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn text(bytes: Vec<u8>) -> Result<String, BodyError> {
    String::from_utf8(bytes).map_err(|_| BodyError::NotText)
}

/// A request's body as text, expanded if it is compressed.
pub(crate) async fn read_body(headers: &HeaderMap, content: Body) -> Result<String, ExchangeError> {
    let chunks = content.into_data_stream().map_err(|e| BodyError::Broken(e.to_string()));
    let reading = async {
        let (stated, coding) = (stated_length(headers)?, Coding::of(headers)?);
        let bytes = read_bytes(chunks, stated).await?;
        text(match coding {
            Some(coding) => coding.expand(bytes).await?,
            None => bytes,
        })
    };
    reading.await.map_err(|error| match error {
        BodyError::TooLarge => ExchangeError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the request cannot be judged: {error}. Shorten the conversation."),
        ),
        BodyError::ExpandsTooFar => ExchangeError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the request cannot be judged: {error}. Send it uncompressed."),
        ),
        BodyError::UnknownCoding => ExchangeError::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "unknown_encoding",
            format!("the request cannot be judged: {error}. Use one of those, or none."),
        ),
        _ => ExchangeError::bad_request(error),
    })
}
