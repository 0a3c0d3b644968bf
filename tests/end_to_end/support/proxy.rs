//! A company's proxy, on loopback.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

/// Leads every tunnel to one server on loopback.
pub struct Proxy {
    pub url: String,
    pub heads: Arc<Mutex<Vec<String>>>,
    _runtime: Runtime,
}

impl Proxy {
    pub fn start(server: String) -> Self {
        let (runtime, heads) = (Runtime::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, seen) =
            (format!("http://dev:hunter2@{}", listener.local_addr().unwrap()), Arc::clone(&heads));
        runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let mut head = String::new();
                while !head.ends_with("\r\n\r\n") {
                    head.push(client.read_u8().await.unwrap().into());
                }
                seen.lock().unwrap().push(head);
                let mut server = TcpStream::connect(&server).await.unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut client, &mut server).await
                });
            }
        });
        Self { url, heads, _runtime: runtime }
    }
}
