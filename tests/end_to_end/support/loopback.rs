//! Servers of the tests' own, on loopback.

use axum::Router;
use tokio::runtime::Runtime;

/// Serves on loopback until the runtime is dropped, and gives the origin.
pub fn serve(routes: Router) -> (String, Runtime) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, routes).into_future());
    (origin, runtime)
}

/// An address that refuses connections, and that no other test can take meanwhile.
pub fn down() -> (String, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}
