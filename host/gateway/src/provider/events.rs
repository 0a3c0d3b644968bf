//! A provider's streamed reply.

use std::future::ready;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use sse_stream::SseByteStream;

use super::Chunks;
use crate::body;
use crate::error::ExchangeError;

/// The data of each event in a provider's reply.
pub(crate) fn events(chunks: Chunks) -> BoxStream<'static, Result<String, ExchangeError>> {
    // Some servers leave out the last blank line. An event that was cut short is not valid JSON.
    let ending = stream::once(ready(Ok(Bytes::from_static(b"\n\n"))));
    SseByteStream::new(body::limited(chunks).chain(ending))
        .map_err(ExchangeError::bad_reply)
        .try_filter_map(|event| ready(Ok(event.data.filter(|data| !data.trim().is_empty()))))
        .boxed()
}
