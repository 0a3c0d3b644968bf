//! The certificate authorities that the environment names, such as that of a company's proxy.

use std::{env, fs};

use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

/// The variables by which programs of all kinds are given a PEM file of authorities.
pub const VARIABLES: [&str; 4] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// Each certificate in those files, once. A file that cannot be read adds no trust and is no error, since the
/// variable may have been set for another program.
pub fn named() -> Vec<CertificateDer<'static>> {
    let files = VARIABLES.iter().filter_map(|name| fs::read(env::var_os(name)?).ok());
    let mut all = Vec::from_iter(files.flat_map(|file| certificates_in(&file)));
    all.sort_by(|one, other| one[..].cmp(other));
    all.dedup();
    all
}

fn certificates_in(file: &[u8]) -> Vec<CertificateDer<'static>> {
    let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    CertificateDer::pem_slice_iter(text).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_certificates_are_taken_however_the_file_was_saved() {
        let section =
            |kind, body| format!("-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n");
        let clean = [("CERTIFICATE", "YQ=="), ("PRIVATE KEY", "Yg=="), ("CERTIFICATE", "Yw==")]
            .map(|(kind, body)| section(kind, body))
            .join("# A comment\n");
        for file in
            [&clean, &clean.replace('\n', "\r\n"), &format!("\u{feff}{clean}"), clean.trim()]
        {
            let found = certificates_in(file.as_bytes());
            assert_eq!(Vec::from_iter(found.iter().map(|it| &it[..])), [b"a", b"c"], "{file:?}");
        }
    }
}
