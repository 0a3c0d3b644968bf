//! Requests whose bodies are compressed.

use std::io::{self, Read};

use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use super::limits::{ANY_MAY_REACH, BodyError, LIMIT, MAX_RATIO};

#[derive(Clone, Copy)]
pub enum Coding {
    Gzip,
    Deflate,
    Zstd,
}

impl Coding {
    /// None for a body that is not compressed.
    pub fn of(headers: &HeaderMap) -> Result<Option<Self>, BodyError> {
        let Some(name) = headers.get(CONTENT_ENCODING) else { return Ok(None) };
        match &*name.as_bytes().trim_ascii().to_ascii_lowercase() {
            b"" | b"identity" => Ok(None),
            b"gzip" | b"x-gzip" => Ok(Some(Self::Gzip)),
            b"deflate" => Ok(Some(Self::Deflate)),
            b"zstd" => Ok(Some(Self::Zstd)),
            _ => Err(BodyError::UnknownCoding),
        }
    }

    /// Expands a body, off the threads that decide.
    pub async fn expand(self, packed: Vec<u8>) -> Result<Vec<u8>, BodyError> {
        let most = packed.len().saturating_mul(MAX_RATIO).clamp(ANY_MAY_REACH, LIMIT);
        let work = tokio::task::spawn_blocking(move || self.read(&packed, most as u64 + 1));
        match work.await.unwrap_or_else(|error| Err(error.into())).map_err(BodyError::Corrupt)? {
            bytes if bytes.len() > LIMIT => Err(BodyError::TooLarge),
            bytes if bytes.len() > most => Err(BodyError::ExpandsTooFar),
            bytes => Ok(bytes),
        }
    }

    fn read(self, packed: &[u8], most: u64) -> io::Result<Vec<u8>> {
        let decoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Self::Deflate => Box::new(ZlibDecoder::new(packed)),
            Self::Zstd => Box::new(
                StreamingDecoder::new_with_max_window_size(packed, ANY_MAY_REACH as u64)
                    .map_err(io::Error::other)?,
            ),
        };
        let mut bytes = Vec::new();
        decoder.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
