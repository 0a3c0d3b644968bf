//! A provider's streamed reply.

use std::future::ready;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_eventstream::smithy::parse_response_headers;
use bytes::{Bytes, BytesMut};
use checkrein_wire::{Framing, ProviderWire};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use sse_stream::SseByteStream;

use super::Chunks;
use crate::body;
use crate::error::ExchangeError;

/// The data of each event in a provider's reply.
pub(crate) type Events = BoxStream<'static, Result<String, ExchangeError>>;

pub(crate) fn events(chunks: Chunks, wire: ProviderWire) -> Events {
    match wire.framing() {
        Framing::ServerSent => server_sent(chunks),
        Framing::AwsFrames(frame_data) => framed(chunks, frame_data),
    }
}

fn server_sent(chunks: Chunks) -> Events {
    // Some servers leave out the last blank line. An event that was cut short is not valid JSON.
    let ending = stream::once(ready(Ok(Bytes::from_static(b"\n\n"))));
    SseByteStream::new(body::limited(chunks).chain(ending))
        .map_err(ExchangeError::bad_reply)
        .try_filter_map(|event| ready(Ok(event.data.filter(|data| !data.trim().is_empty()))))
        .boxed()
}

/// Reads AWS's binary frames.
fn framed(chunks: Chunks, frame_data: fn(&str, &str, &str) -> String) -> Events {
    let start =
        (body::limited(chunks), MessageFrameDecoder::new_with_size_limits(), BytesMut::new());
    let events =
        stream::try_unfold(start, move |(mut chunks, mut decoder, mut buffer)| async move {
            let message = loop {
                match decoder.decode_frame(&mut buffer).map_err(ExchangeError::bad_reply)? {
                    DecodedFrame::Complete(message) => break message,
                    DecodedFrame::Incomplete => {
                        match chunks.try_next().await.map_err(ExchangeError::bad_reply)? {
                            Some(chunk) => buffer.extend_from_slice(&chunk),
                            None => return Ok(None),
                        }
                    }
                }
            };
            let head = parse_response_headers(&message).map_err(ExchangeError::bad_reply)?;
            let payload = str::from_utf8(message.payload()).map_err(ExchangeError::bad_reply)?;
            let event = frame_data(head.message_type.as_str(), head.smithy_type.as_str(), payload);
            Ok(Some((event, (chunks, decoder, buffer))))
        });
    events.boxed()
}
