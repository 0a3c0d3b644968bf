//! HTTP bodies of bounded size.

use std::pin::pin;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};

/// The most that a request or a reply may hold.
const LIMIT: usize = 64 << 20;

/// Why a body could not be read, as a clause.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("it is larger than {} MiB", LIMIT >> 20)]
    TooLarge,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("it broke off ({0})")]
    Broken(String),
}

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

/// A whole body as text.
pub async fn read(
    chunks: impl Stream<Item = Result<Bytes, BodyError>>,
) -> Result<String, BodyError> {
    let mut chunks = pin!(limited(chunks));
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend_from_slice(&chunk);
    }
    String::from_utf8(bytes).map_err(|_| BodyError::NotText)
}
