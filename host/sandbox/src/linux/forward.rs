//! Carries TCP connections, which every agent can make, to the gateway's Unix socket.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::task::JoinSet;

/// How long to let descriptors free up after a failed accept.
const BACK_OFF: Duration = Duration::from_millis(50);

/// Forwards until dropped, which also closes every connection.
pub(crate) async fn forward(listener: TcpListener, socket: PathBuf) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((client, _)) => drop(connections.spawn(relay(client, socket.clone()))),
            Err(_) => tokio::time::sleep(BACK_OFF).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

/// A hang-up is passed on at once, because the gateway cancels an approval when it sees one.
async fn relay(mut client: TcpStream, socket: PathBuf) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut gateway = UnixStream::connect(socket).await?;
    tokio::io::copy_bidirectional(&mut client, &mut gateway).await.map(drop)
}
