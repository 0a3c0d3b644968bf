//! Carries bytes both ways until both sides have finished, or have been silent for too long.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::sync::Notify;
use tokio::time::timeout;

pub const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// `first` goes to the server before anything that the client sends.
pub async fn relay(
    client: impl AsyncRead + AsyncWrite,
    server: impl AsyncRead + AsyncWrite,
    first: &[u8],
) {
    let ((from_client, to_client), (from_server, to_server)) = (split(client), split(server));
    let moved = Notify::new();
    let both_ways = async {
        let out = carry(first.chain(from_client), to_server, &moved);
        tokio::try_join!(out, carry(from_server, to_client, &moved))
    };
    let silence = async { while timeout(IDLE_TIMEOUT, moved.notified()).await.is_ok() {} };
    tokio::select! {
        _ = both_ways => {}
        () = silence => {}
    }
}

async fn carry(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    moved: &Notify,
) -> io::Result<()> {
    let mut buffer = vec![0; 32 << 10];
    loop {
        match from.read(&mut buffer).await? {
            0 => return to.shutdown().await,
            length => to.write_all(&buffer[..length]).await?,
        }
        moved.notify_one();
    }
}
