//! A server that is a program, spoken to over its standard input and output.

use std::pin::Pin;

use checkrein_model::Secret;
use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::watch;

use crate::MAX_MESSAGE_BYTES;
use crate::inbox::Meter;

type Input = Pin<Box<dyn AsyncWrite + Send>>;

/// Starts a local server.
#[async_trait::async_trait]
pub trait Launcher: Send + Sync {
    /// The secrets that the server is given.
    fn secrets(&self) -> Vec<Secret>;

    /// The error is a phrase for the user.
    async fn launch(&self) -> Result<Launched, String>;
}

/// A server that has been started.
pub struct Launched {
    /// Its standard input.
    pub input: Input,
    /// Its standard output.
    pub output: Pin<Box<dyn AsyncRead + Send>>,
    /// Dropping this ends it.
    pub process: Box<dyn ServerProcess>,
}

/// A server's process.
#[async_trait::async_trait]
pub trait ServerProcess: Send + Sync {
    /// How it has ended and what it last printed, as far as that is known by now.
    async fn ending(&self) -> String;
}

/// The output is metered here too, since lines that are not messages never reach the inbox.
pub fn transport(
    input: Input,
    mut output: Pin<Box<dyn AsyncRead + Send>>,
    is_flooded: watch::Sender<bool>,
) -> AsyncRwTransport<RoleClient, DuplexStream, Input> {
    let (mut writer, reader) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let (mut buffer, mut meter) = (vec![0; 64 << 10], Meter::new());
        while let Ok(length @ 1..) = output.read(&mut buffer).await {
            let read = &buffer[..length];
            if meter.floods(read.iter().filter(|byte| **byte == b'\n').count(), length) {
                is_flooded.send_replace(true);
                return;
            }
            if writer.write_all(read).await.is_err() {
                return;
            }
        }
    });
    AsyncRwTransport::new(reader, input).with_max_line_length(MAX_MESSAGE_BYTES)
}
