//! Pushing to and pulling from a real OCI registry on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{Site, eventually, finish, repository, text};
use crate::support::signing::{keygen, trust};
use crate::support::uploads::tally;

const LOGIN: (&str, &str) = ("author", "registry-password-of-the-tests");

/// It asks for [`LOGIN`], and is killed when dropped.
struct Registry(Child, String);

impl Registry {
    fn start(site: &Site) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        site.write(
            "htpasswd",
            finish(site.program("htpasswd").args(["-Bbn", LOGIN.0, LOGIN.1]), "").stdout,
        );
        let config = json!({
            "version": "0.1",
            "http": {"addr": address},
            "storage": {"filesystem": {"rootdirectory": site.path("registry")}},
            "auth": {"htpasswd": {"realm": "tests", "path": site.path("htpasswd")}},
        });
        site.write("registry.yaml", config.to_string());
        let mut command = site.program("docker-registry");
        let process = command
            .args(["serve", "../registry.yaml"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let registry = Self(process.unwrap(), address);
        eventually(|| TcpStream::connect(&registry.1).ok());
        registry
    }

    fn sign_in(&self, site: &Site) {
        let auth =
            base64::engine::general_purpose::STANDARD.encode(format!("{}:{}", LOGIN.0, LOGIN.1));
        site.write(
            "home/.docker/config.json",
            json!({"auths": {&self.1: {"auth": auth}}}).to_string(),
        );
    }

    fn get(&self, path: &str) -> Value {
        let client =
            reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request =
            client.get(format!("http://{}/v2/{path}", self.1)).basic_auth(LOGIN.0, Some(LOGIN.1));
        request
            .header("accept", "application/vnd.oci.image.manifest.v1+json")
            .send()
            .unwrap()
            .json()
            .unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs docker-registry and htpasswd"]
fn a_signed_module_goes_through_a_registry_and_runs_by_its_digest() {
    let site = Site::new("");
    let (registry, signer) = (Registry::start(&site), keygen(&site, "team"));
    let tag = format!("oci://{}/team/tally:1", registry.1);
    site.write("work/m.wasm", tally(1));
    let push = || site.policy(&["push", "m.wasm", &tag, "--key", "team.key"]);
    push().refused("docker login");
    registry.sign_in(&site);
    let pinned = push().said("/team/tally@sha256:").stdout.trim().to_owned();
    push().said(&pinned);

    let manifest = registry.get("team/tally/manifests/1");
    let (config, layer) = (&manifest["config"], &manifest["layers"][0]);
    assert_eq!(
        [&config["mediaType"], &layer["mediaType"]],
        ["application/vnd.wasm.config.v0+json", "application/wasm"]
    );
    let config = registry.get(&format!("team/tally/blobs/{}", text(&config["digest"])));
    assert_eq!((&config["os"], &config["layerDigests"][0]), (&json!("wasip2"), &layer["digest"]));

    site.policy(&["pull", &tag]).said(&pinned);
    site.policy(&["inspect", "tally.wasm"]).said(&text(&layer["digest"])).said(&signer);
    site.policy(&["pull", &tag.replace("tally:1", "tally:2")]).refused("the registry has no");

    let use_module = |entry: &str| {
        site.write(
            "c.yaml",
            format!(
                "{}policy_modules: ['{entry}']\npolicies: {{p: {{handler: test.tally}}}}",
                trust(&signer)
            ),
        )
    };
    use_module(&tag);
    site.invoke("check", &[], "").refused("c.yaml:2: a tag can be moved");
    use_module(&pinned);
    let decide =
        || site.eval(&[call("Bash", json!({"command": "ls"}))]).remove(0)["policy"].clone();
    assert_eq!(decide(), "p");

    // A changed copy is fetched again, and a changed blob is refused.
    let copy = format!(
        "{}/checkrein/oci/{}/tally.wasm",
        env!("CARGO_TARGET_TMPDIR"),
        &pinned[pinned.len() - 64..]
    );
    fs::write(&copy, tally(2)).unwrap();
    assert_eq!(decide(), "p");
    let hex = &text(&layer["digest"])[7..];
    let blob =
        site.path(&format!("registry/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]));
    fs::write(&blob, fs::read(&blob).unwrap().into_iter().rev().collect::<Vec<_>>()).unwrap();
    site.policy(&["pull", &pinned, "-o", "again.wasm"]).refused("does not have the digest");
    assert!(!site.path("work/again.wasm").exists());

    drop(registry);
    assert_eq!(decide(), "p");
    fs::remove_file(copy).unwrap();
    site.invoke("check", &[], "").refused("cannot be reached");
}

#[test]
#[ignore = "needs docker-registry and htpasswd"]
fn a_pack_goes_the_same_way() {
    let site = Site::new("");
    let (registry, signer) = (Registry::start(&site), keygen(&site, "team"));
    registry.sign_in(&site);
    let (pack, tag) =
        (repository("examples/adapters/pi-reviewer"), format!("oci://{}/reviewer:1", registry.1));
    let pushed =
        site.command(&["adapter", "push", pack.to_str().unwrap(), &tag, "--key", "team.key"]);
    site.write(
        "c.yaml",
        format!("{}adapters: ['{}']", trust(&signer), pushed.said("@sha256:").stdout.trim()),
    );
    site.render("reviewer", "gpt-5.2").said("\"pi\"");
}

#[test]
fn no_registry_is_assumed_and_no_login_is_echoed() {
    for reference in [
        "oci://tally:1",
        "oci://team/tally",
        "oci://me:hunter2@127.0.0.1:1/tally",
        "127.0.0.1:1/tally",
    ] {
        let ran = Site::new("").policy(&["pull", reference]);
        ran.refused("not a registry's reference");
        assert!(!ran.stderr.contains("hunter2"));
    }
}
