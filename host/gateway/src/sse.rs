//! Server-sent events.

use std::future::ready;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use sse_stream::SseByteStream;

use crate::body;
use crate::failure::Failure;
use crate::provider::Chunks;

/// The data of the last event on Chat Completions.
pub const DONE: &str = "[DONE]";
/// A comment, which clients ignore.
pub const KEEP_ALIVE: &str = ": keep-alive\n\n";

/// The data of each event in a provider's reply.
pub fn read(chunks: Chunks) -> BoxStream<'static, Result<String, Failure>> {
    // Some servers leave out the last blank line. An event that was cut short is not valid JSON.
    let ending = stream::once(ready(Ok(Bytes::from_static(b"\n\n"))));
    SseByteStream::new(body::limited(chunks).chain(ending))
        .map_err(Failure::bad_reply)
        .try_filter_map(|event| ready(Ok(event.data.filter(|data| !data.trim().is_empty()))))
        .boxed()
}

/// An event with no name. In JSON a line break can only be white space, so it becomes a space.
pub fn data(json: &str) -> String {
    format!("data: {}\n\n", json.replace(['\r', '\n'], " "))
}

/// Whether a provider's text can name an event. A line break in it would begin another field.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

/// An event with a name.
pub fn named(name: &str, json: &str) -> String {
    format!("event: {name}\n{}", data(json))
}
