//! TLS, and connections that say nothing.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use reqwest::blocking::Client;

use crate::support::certificate::certify;
use crate::support::harness::{Site, finish};
use crate::support::server::Server;

fn connect(server: &Server) -> TcpStream {
    let socket = TcpStream::connect(server.url.split_once("://").unwrap().1).unwrap();
    // The limit only ends a test that would hang.
    socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    socket
}

fn tls(cert_file: &str, key_file: &str) -> String {
    format!("server:\n  tls: {{cert_file: {cert_file}, key_file: {key_file}}}\n")
}

#[test]
fn a_connection_that_sends_no_whole_head_is_closed() {
    let site = Site::new("server: {header_timeout_seconds: 0.5}");
    let server = Server::start(&site);
    let head = "GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n";
    for sent in ["", &head[..25], head] {
        let (mut socket, mut heard) = (connect(&server), String::new());
        socket.write_all(sent.as_bytes()).unwrap();
        socket.read_to_string(&mut heard).unwrap();
        assert_eq!(heard.contains("200 OK"), sent == head, "{heard}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn https_is_served_past_a_stalled_handshake_and_follows_a_renewal() {
    let site = Site::new(&(tls("old.crt", "old.key") + "  header_timeout_seconds: 3600"));
    let (old, new) = (certify(&site, "old"), certify(&site, "new"));
    let server = Server::start(&site);
    let works = |client: &Client| client.get(format!("{}/healthz", server.url)).send().is_ok();
    let _stalled = connect(&server);
    assert_eq!((works(&old), works(&new)), (true, false));
    assert!(old.get(server.url.replace("https", "http")).send().is_err());

    site.write("old.crt", site.read("new.crt").unwrap());
    server.logged("keeping the old certificate");
    assert!(works(&old));
    site.write("old.key", site.read("new.key").unwrap());
    server.logged("loaded the new certificate");
    assert_eq!((works(&old), works(&new)), (false, true));

    site.write("c.yaml", tls("old.crt", "old.key") + "  header_timeout_seconds: 0.1");
    assert_eq!(connect(&Server::start(&site)).read(&mut [0]).unwrap(), 0);
}

#[test]
#[ignore = "needs openssl"]
fn a_wrong_tls_file_is_named() {
    let site = Site::new("");
    drop((certify(&site, "a"), certify(&site, "b")));
    for (cert_file, key_file, words) in [
        ("none.crt", "a.key", "none.crt cannot be read"),
        ("a.key", "a.key", "a.key holds no certificate"),
        ("a.crt", "a.crt", "a.crt holds no private key"),
        ("a.crt", "b.key", "b.key is not the key of the first certificate"),
    ] {
        site.write("c.yaml", tls(cert_file, key_file));
        finish(&mut Server::command(&site), "").refused(words);
    }
}
