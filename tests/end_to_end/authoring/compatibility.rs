//! Components that were built against version 1.0.0 of the WIT. They are never rebuilt: if one
//! fails here, the host has broken its promise.

use std::fs;

use checkrein_model::Digest;

use crate::support::harness::{Site, repository};

const FROZEN: [(&str, &str); 2] = [
    ("policy.wasm", "010420215173ec8561643c7bed2bd0f6fb2ec234646a7ece0daca036819b7fa4"),
    ("adapter.wasm", "6551e12f191fd098dbff2a0bbbc122d7580fcdffa4add101a4f42fcf28174a9c"),
];

fn fixture(name: &str) -> String {
    repository("tests/fixtures/wit-1.0.0").join(name).to_str().unwrap().into()
}

#[test]
fn components_of_the_first_wit_still_run() {
    for (name, digest) in FROZEN {
        assert_eq!(
            Digest::of(fs::read(fixture(name)).unwrap()).hex(),
            digest,
            "{name} was changed"
        );
    }
    let site = Site::new(&format!("adapters: [{:?}]", fixture("adapter.wasm")));
    site.policy(&["test", &fixture("scenarios.yaml"), "--module", &fixture("policy.wasm")])
        .said("3 passed, 0 failed");
    site.render("adapter", "m").said("curl --silent");
}
