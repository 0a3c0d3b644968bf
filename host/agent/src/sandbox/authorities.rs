//! Lets a sandbox's programs trust the certificate authorities that the host's environment names.

use std::io::{self, Write};
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use checkrein_config::authorities::{VARIABLES, named};
use tempfile::NamedTempFile;

/// The variables of programs that heed none of the usual ones.
const OWN_VARIABLES: [&str; 4] =
    ["AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO", "PIP_CERT"];
/// This many bytes make a PEM line of 64 characters.
const LINE_BYTES: usize = 48;

/// A copy of the certificates alone, since the user's files may also hold private keys.
pub struct Authorities {
    pub path: PathBuf,
    _file: NamedTempFile,
}

impl Authorities {
    /// None if the environment names no authority.
    pub fn write() -> io::Result<Option<Self>> {
        let named = named();
        if named.is_empty() {
            return Ok(None);
        }
        // Most programs trust such a file in place of the system's.
        let mut all = rustls_native_certs::load_native_certs().certs;
        all.retain(|it| !named.contains(it));
        let mut text = String::new();
        for certificate in all.iter().chain(&named) {
            let lines =
                Vec::from_iter(certificate.chunks(LINE_BYTES).map(|it| STANDARD.encode(it)));
            text += &format!(
                "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
                lines.join("\n")
            );
        }
        let mut file = tempfile::Builder::new().prefix("checkrein-").suffix(".crt").tempfile()?;
        file.write_all(text.as_bytes())?;
        Ok(Some(Self { path: file.path().canonicalize()?, _file: file }))
    }

    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let names = VARIABLES.into_iter().chain(OWN_VARIABLES);
        names.map(|name| (name.into(), self.path.display().to_string()))
    }
}
