//! The certificate, kept in step with its files.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::Tls;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{Error, ServerConfig};

const LOOK_INTERVAL: Duration = Duration::from_secs(2);

/// The text of the certificates and of the key.
type Pems = [Vec<u8>; 2];

/// Watches the files, and gives the acceptor for their latest valid contents.
pub async fn follow(files: Tls) -> Result<watch::Receiver<TlsAcceptor>, String> {
    let mut last = read(&files).await;
    let (renewed, current) = watch::channel(acceptor(&files, last.clone()?)?);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let now = read(&files).await;
            if now == last {
                continue;
            }
            last = now.clone();
            match now.and_then(|pems| acceptor(&files, pems)) {
                Ok(acceptor) => {
                    renewed.send_replace(acceptor);
                    tracing::info!("loaded the new certificate");
                }
                Err(cause) => tracing::warn!("keeping the old certificate: {cause}"),
            }
        }
    });
    Ok(current)
}

async fn read(files: &Tls) -> Result<Pems, String> {
    Ok([
        read_one("cert_file", &files.cert_file).await?,
        read_one("key_file", &files.key_file).await?,
    ])
}

async fn read_one(setting: &str, path: &Path) -> Result<Vec<u8>, String> {
    let unreadable =
        |error| wrong(setting, path, &format!("cannot be read: {error}. Check the path"));
    tokio::fs::read(path).await.map_err(unreadable)
}

fn acceptor(files: &Tls, [certificates, key]: Pems) -> Result<TlsAcceptor, String> {
    let wrong_certificate = |cause: &str| wrong("cert_file", &files.cert_file, cause);
    let wrong_key = |cause: &str| wrong("key_file", &files.key_file, cause);
    let chain = CertificateDer::pem_slice_iter(&certificates).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or_else(|| {
        wrong_certificate("holds no certificate. Give a PEM file with `BEGIN CERTIFICATE`")
    })?;
    // The parser's own error is dropped, since it may quote the key.
    let key = PrivateKeyDer::from_pem_slice(&key)
        .map_err(|_| wrong_key("holds no private key. Give a PEM file with no passphrase"))?;
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    let mut config = config.map_err(|error| match error {
        Error::InconsistentKeys(_) => {
            wrong_key("is not the key of the first certificate. Give the pair")
        }
        Error::InvalidCertificate(_) => {
            wrong_certificate(&format!("cannot be used: {error}. Issue a new one"))
        }
        _ => wrong_key(&format!("cannot be used: {error}. Use an ECDSA, Ed25519 or RSA key")),
    })?;
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

fn wrong(setting: &str, path: &Path, cause: &str) -> String {
    format!("`server.tls.{setting}`: {} {cause}.", path.display())
}
