//! `policy inspect`, signatures and `trust`, and the files that are never run.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::harness::{Site, repository};
use crate::support::server::{ADMIN, Server};
use crate::support::signing::{keygen, trust};
use crate::support::uploads::{file, tally, upload};

fn signed(site: &Site, key: &str, bytes: Vec<u8>) -> Vec<u8> {
    site.write("work/signed.wasm", bytes);
    site.policy(&["sign", "signed.wasm", "--key", &format!("{key}.key")]).said("Signed");
    std::fs::read(site.path("work/signed.wasm")).unwrap()
}

fn replaced(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(old.as_bytes()) {
            bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    bytes
}

#[test]
fn each_bad_file_has_its_own_message_wherever_it_is_given() {
    let site = Site::new("");
    keygen(&site, "team");
    let server = Server::start(&site);
    site.write("m.yaml", "policy_modules: [work/bad.wasm]");
    for (bytes, words) in [
        (b"\0asm\x01\0\0\0".to_vec(), "a core module"),
        (b"\0asm\x0d\0\x01\0".to_vec(), "another world, which exports nothing"),
        (replaced(tally(1), "checkrein:plugin/", "elsewhere:plugin/"), "another world"),
        (replaced(tally(1), "@1.1.0", "@1.7.0"), "newer than this host's"),
        (tally(1)[..tally(1).len() - 10].to_vec(), "cut short"),
        (Vec::new(), "not WebAssembly"),
        (
            replaced(signed(&site, "team", tally(1)), "test.tally", "test.rally"),
            "its signature is wrong",
        ),
    ] {
        site.write("work/bad.wasm", &bytes);
        site.policy(&["inspect", "bad.wasm"]).refused(words);
        site.policy(&["sign", "bad.wasm", "--key", "team.key"]).refused(words);
        site.command(&["check", "-c", "../m.yaml"]).refused(words);
        let (status, answer) = upload(&server, bytes);
        assert!(status == 400 && answer.to_string().contains(words), "{answer}");
    }
    assert_eq!(server.get("/v1/modules")["data"], json!([]));
}

#[test]
fn inspect_shows_what_an_admin_must_know() {
    let site = Site::new("");
    let signer = keygen(&site, "team");
    assert_eq!(site.path("work/team.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    site.policy(&["keygen", "team.key"]).refused("a new file");
    site.write("c.yaml", trust(&signer));
    signed(&site, "team", file("tests/guests/probe.wasm"));

    site.policy(&["inspect", "signed.wasm", "-c", "../c.yaml"])
        .said(&format!("{signer} (trusted as `team`)"))
        .said("| `rules` |");
    let facts = site.policy(&["inspect", "signed.wasm", "--json"]).lines().remove(0);
    assert_eq!((&facts["signer"], &facts["capabilities"]), (&json!(signer), &json!(["mask"])));
    assert!(facts["handlers"][0]["params_schema"].is_object());
    let (_, uploaded) =
        upload(&Server::start(&site), std::fs::read(site.path("work/signed.wasm")).unwrap());
    assert_eq!(facts["digest"], uploaded["digest"]);
    site.policy(&["sign", "signed.wasm", "--key", "../c.yaml"])
        .refused("not an Ed25519 private key");
}

#[test]
fn with_a_signature_required_only_a_trusted_keys_module_runs() {
    let site = Site::new("");
    let (signer, _) = (keygen(&site, "team"), keygen(&site, "stranger"));
    site.write("c.yaml", trust(&signer) + "preset: balanced");
    site.write("m.yaml", trust(&signer) + "policy_modules: [work/m.wasm]");
    let server = Server::start(&site);
    for (bytes, words) in [
        (tally(1), "it is not signed"),
        (signed(&site, "stranger", tally(1)), "not in `trust.keys`"),
    ] {
        site.write("work/m.wasm", bytes);
        site.command(&["check", "-c", "../m.yaml"]).refused(words);
        assert!(server.cli(&site, &["policy", "push", "m.wasm"]).stderr.contains(words));
    }
    server
        .cli(&site, &["policy", "push", "m.wasm", "--key", "team.key", "--attach"])
        .said("`test.tally` is in force");

    // A key that is withdrawn cannot leave its module running unnoticed.
    site.write("c.yaml", trust(&keygen(&site, "successor")));
    let (_, reloaded) = server.call(ADMIN, "POST /v1/config/reload", Value::Null);
    assert!(reloaded.to_string().contains("a module that was uploaded cannot stay"), "{reloaded}");
    drop(server);
    site.invoke("serve", &["--listen", "0"], "").refused("the uploaded module sha256:");
}

#[test]
fn a_pack_is_trusted_only_as_a_signed_file() {
    let (site, pack) = (Site::new(""), repository("examples/adapters/pi-reviewer"));
    let signer = keygen(&site, "team");
    let render = |trust: &str, entry: &str| {
        site.write("c.yaml", format!("{trust}adapters: [{entry}]"));
        site.render("pi-reviewer", "gpt-5.2")
    };
    let pack = pack.to_str().unwrap();
    render(&trust(&signer), pack).refused("a folder cannot be signed");
    site.command(&["adapter", "build", pack]).said("Built pi-reviewer.wasm");
    render(&trust(&signer), "work/pi-reviewer.wasm").refused("it is not signed");
    site.command(&["adapter", "build", pack, "--key", "team.key"]).said("Built");
    render(&trust(&signer), "work/pi-reviewer.wasm").said(&render("", pack).said("argv").stdout);
}
