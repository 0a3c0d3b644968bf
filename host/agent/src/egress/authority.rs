//! Both ends of the TLS that the proxy breaks: an authority for the sandbox to trust, and a client for the real host.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use time::{Duration, OffsetDateTime};
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;
use tokio_rustls::{TlsAcceptor, TlsConnector};

/// A domain that is open for downloads has any number of names.
const MAX_KEPT: usize = 256;

/// A certificate authority whose key is only in this process's memory.
pub struct RunAuthority {
    pub certificate: CertificateDer<'static>,
    issuer: Issuer<'static, KeyPair>,
    servers: Mutex<HashMap<String, Arc<ServerConfig>>>,
    client: Arc<ClientConfig>,
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

fn params(name: &str, hosts: Vec<String>) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    let now = OffsetDateTime::now_utc();
    (params.not_before, params.not_after) = (now - Duration::days(1), now + Duration::days(365));
    Ok(params)
}

impl RunAuthority {
    /// The real hosts' certificates are checked against `trusted`.
    pub fn new(trusted: &[CertificateDer<'static>]) -> io::Result<Self> {
        let make = || -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
            let mut params = params(
                &format!("Checkrein run {}", checkrein_model::random_hex::<4>()),
                Vec::new(),
            )?;
            params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
            let key = KeyPair::generate()?;
            let certificate = params.self_signed(&key)?.der().clone();
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let client = ClientConfig::builder_with_provider(provider())
                .with_safe_default_protocol_versions()?;
            let client = client.with_root_certificates(roots).with_no_client_auth().into();
            Ok(Self {
                certificate,
                issuer: Issuer::new(params, key),
                servers: Mutex::default(),
                client,
            })
        };
        make().map_err(io::Error::other)
    }

    /// Ends a client's TLS as `host`.
    pub(super) fn acceptor(&self, host: &str) -> io::Result<TlsAcceptor> {
        let mut servers = self.servers.lock();
        if servers.len() >= MAX_KEPT {
            servers.clear();
        }
        if !servers.contains_key(host) {
            servers.insert(host.into(), self.server_config(host).map_err(io::Error::other)?.into());
        }
        Ok(Arc::clone(&servers[host]).into())
    }

    fn server_config(
        &self,
        host: &str,
    ) -> Result<ServerConfig, Box<dyn std::error::Error + Send + Sync>> {
        // Through a proxy, npm checks the certificate of an address against the name `localhost`.
        let also = host.parse::<std::net::IpAddr>().is_ok().then_some("localhost");
        let mut params =
            params("Checkrein proxy", [host].into_iter().chain(also).map(String::from).collect())?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python refuses a certificate without it.
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.der().clone()];
        let builder = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?;
        let mut config = builder
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }

    pub(super) async fn connect(
        &self,
        host: &str,
        stream: TcpStream,
    ) -> io::Result<TlsStream<TcpStream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        TlsConnector::from(Arc::clone(&self.client)).connect(name, stream).await
    }
}
