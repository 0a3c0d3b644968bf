//! Modules to upload to a server, both sound and broken.

use std::fs;

use serde_json::json;

use super::harness::{repository, text};
use super::server::{ADMIN, Answer, Server, send};

pub fn file(path: &str) -> Vec<u8> {
    fs::read(repository(path)).unwrap()
}

pub fn tally(version: usize) -> Vec<u8> {
    file(&format!("tests/guests/tally-{version}.wasm"))
}

pub fn upload(server: &Server, bytes: Vec<u8>) -> Answer {
    send(
        server
            .request(ADMIN, "POST /v1/modules")
            .header("content-type", "application/wasm")
            .body(bytes),
    )
}

/// Uploads a version, and gives its digest.
#[track_caller]
pub fn install(server: &Server, version: usize) -> String {
    let (status, module) = upload(server, tally(version));
    assert_eq!((status, &module["active"]), (200, &json!(true)), "{module}");
    text(&module["digest"])
}

/// Modules that cannot be loaded, each with words of its refusal.
pub fn broken() -> [(Vec<u8>, &'static str); 5] {
    [
        (b"print('hello')".to_vec(), "not WebAssembly"),
        (b"\0asm\x01\0\0\0".to_vec(), "core module"),
        (tally(2)[..5000].to_vec(), "cut short"),
        (file("components/renderer.wasm"), "world"),
        (file("components/safety.wasm"), "taken by a builtin"),
    ]
}
