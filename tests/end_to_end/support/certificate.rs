//! Self-signed certificates.

use reqwest::Certificate;
use reqwest::blocking::Client;

use super::harness::{Site, finish};

/// Makes `NAME.crt` and `NAME.key` beside the configuration, and a client that trusts only them.
pub fn certify(site: &Site, name: &str) -> Client {
    certify_for(site, name, "127.0.0.1")
}

pub fn certify_for(site: &Site, name: &str, address: &str) -> Client {
    let args = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -addext subjectAltName=IP:{address} -addext basicConstraints=critical,CA:FALSE \
         -keyout ../{name}.key -out ../{name}.crt"
    );
    assert_eq!(finish(site.program("openssl").args(args.split(' ')), "").status, Some(0));
    let certificate = Certificate::from_pem(site.read(&format!("{name}.crt")).unwrap().as_bytes());
    let client = Client::builder().no_proxy().pool_max_idle_per_host(0);
    client.tls_certs_only([certificate.unwrap()]).build().unwrap()
}
