//! Where the database is, and how it is reached.

use std::net::IpAddr;
use std::time::Duration;

use checkrein_model::Secret;
use rustls::crypto::aws_lc_rs;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Result, StoreError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Unless the URL says, a database on this machine is reached in the clear, and any other by TLS.
pub fn config(url: &Secret) -> Result<Config> {
    // The parser's message is left out, since it can quote the password.
    let mut config: Config = url.expose().trim().parse().map_err(|_| StoreError::Url)?;
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        Host::Unix(_) => true,
    };
    if config.get_hosts().is_empty() {
        return Err(StoreError::Url);
    }
    if config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(if config.get_hosts().iter().all(is_local) {
            SslMode::Disable
        } else {
            SslMode::Require
        });
    }
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
    Ok(config)
}

/// The certificate is always verified, against the system's authorities or `SSL_CERT_FILE`.
pub fn tls(mode: SslMode) -> Result<MakeRustlsConnect> {
    let mut roots = rustls::RootCertStore::empty();
    if mode != SslMode::Disable {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let builder = rustls::ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder
        .with_safe_default_protocol_versions()
        .map_err(|it| StoreError::Database(it.to_string()))?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_on_this_machine_is_reached_in_the_clear_unasked() {
        for (url, mode) in [
            ("postgres://u@127.0.0.1/d", SslMode::Disable),
            ("postgres://u@%2Frun%2Fpostgresql/d", SslMode::Disable),
            ("postgres://u@db.example/d", SslMode::Require),
            ("postgres://u@db.example/d?sslmode=disable", SslMode::Disable),
        ] {
            assert_eq!(config(&Secret::new(url)).unwrap().get_ssl_mode(), mode, "{url}");
        }
    }
}
