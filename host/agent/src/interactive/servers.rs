//! Lets the user's browser reach the servers that listen in the sandbox. Connections only ever go inward.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use checkrein_sandbox::TerminalInput;
use checkrein_terminal::Terminal;
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

const MAX_PORTS: usize = 32;
/// For each port. More wait their turn.
const MAX_CONNECTIONS: usize = 128;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The connections that have been asked for, by id. No command can guess one.
type Expected = Arc<Mutex<HashMap<u64, oneshot::Sender<UnixStream>>>>;

/// Its ports close when it is dropped.
pub struct DevServers {
    helper: mpsc::Sender<TerminalInput>,
    terminal: Terminal,
    expected: Expected,
    open: BTreeMap<u16, AbortHandle>,
    tasks: JoinSet<io::Result<()>>,
}

impl DevServers {
    pub fn new(
        inbound: UnixListener,
        helper: mpsc::Sender<TerminalInput>,
        terminal: Terminal,
    ) -> Self {
        let (expected, mut tasks) = (Expected::default(), JoinSet::new());
        tasks.spawn(receive(inbound, Arc::clone(&expected)));
        Self { helper, terminal, expected, open: BTreeMap::new(), tasks }
    }

    /// Opens a port on this machine's loopback for each of these inside, and closes the rest.
    pub fn set_ports(&mut self, ports: &[u16]) {
        self.open
            .extract_if(.., |port, _| !ports.contains(port))
            .for_each(|(_, task)| task.abort());
        while self.tasks.try_join_next().is_some() {}
        for port in ports.iter().copied() {
            if self.open.len() < MAX_PORTS && !self.open.contains_key(&port) {
                let said = self.open(port).map_or_else(|error| format!("The server on port {port} of the sandbox cannot be opened: {error}."), |outside| {
                    format!("The server on port {port} of the sandbox is at http://127.0.0.1:{outside}")
                });
                self.terminal.notify(said);
            }
        }
    }

    fn open(&mut self, port: u16) -> io::Result<u16> {
        let bind = |port| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener =
            bind(if is_for_development(port) { port } else { 0 }).or_else(|_| bind(0))?;
        listener.set_nonblocking(true)?;
        let outside = listener.local_addr()?.port();
        let serving = serve(
            TcpListener::from_std(listener)?,
            port,
            self.helper.clone(),
            Arc::clone(&self.expected),
        );
        self.open.insert(port, self.tasks.spawn(serving));
        Ok(outside)
    }
}

/// Only these keep their number. On any other, the agent could pose as a service to which the user's own programs send
/// passwords, such as a database that is not running.
fn is_for_development(port: u16) -> bool {
    matches!(port, 1313 | 3000..=3010 | 4000 | 4173 | 4200 | 4321 | 5000 | 5001 | 5173..=5180 | 6006 | 8000..=8002 | 8080 | 8081 | 8888)
}

async fn serve(
    listener: TcpListener,
    port: u16,
    helper: mpsc::Sender<TerminalInput>,
    expected: Expected,
) -> io::Result<()> {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                connections.spawn(join(accepted?.0, port, helper.clone(), Arc::clone(&expected)));
            }
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn join(
    mut browser: TcpStream,
    port: u16,
    helper: mpsc::Sender<TerminalInput>,
    expected: Expected,
) -> Option<()> {
    let (id, (sender, arrived)) =
        (u64::from_str_radix(&checkrein_model::random_hex::<8>(), 16).ok()?, oneshot::channel());
    expected.lock().insert(id, sender);
    _ = helper.send(TerminalInput::Connect { port, id });
    let server = timeout(CONNECT_TIMEOUT, arrived).await;
    expected.lock().remove(&id);
    browser.set_nodelay(true).ok()?;
    tokio::io::copy_bidirectional(&mut browser, &mut server.ok()?.ok()?).await.ok().map(drop)
}

/// One at a time, since the helper sends the id at once. A command that connects and is silent delays only its own server.
async fn receive(inbound: UnixListener, expected: Expected) -> io::Result<()> {
    loop {
        let (mut stream, _) = inbound.accept().await?;
        if let Ok(Ok(id)) = timeout(CONNECT_TIMEOUT, stream.read_u64_le()).await {
            expected.lock().remove(&id).map(|waiting| waiting.send(stream));
        }
    }
}
