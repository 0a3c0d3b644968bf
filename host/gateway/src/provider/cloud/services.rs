//! The files, programs, network and cryptography that the signing library works with.

use std::path::Path;
use std::time::Duration;

use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use aws_lc_rs::{digest, hmac, rand};
use axum::http::{Request, Response};
use bytes::Bytes;
use checkrein_config::read_bounded;
use checkrein_model::{decode, is_loopback};
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Error, FileRead, HttpSend, OsEnv, Result, Sleep};
use reqwest::Client;
use reqwest::redirect::Policy;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;

use crate::provider::{causes, client};

const MAX_FILE_BYTES: usize = 4 << 20;
const TOKEN_TIMEOUT: Duration = Duration::from_secs(20);

pub fn context(may_ask_metadata: bool) -> Context {
    Context::new()
        .with_env(OsEnv)
        .with_file_read(TextFiles)
        .with_command_execute(TokioCommandExecute)
        .with_http_send(Network { may_ask_metadata })
        .with_sleep(Timer)
        .with_crypto(Crypto)
}

/// Reads a file as UTF-8, however it was saved.
#[derive(Debug)]
struct TextFiles;

impl FileRead for TextFiles {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        let unreadable = || Error::config_invalid(format!("{path} cannot be read as text"));
        let bytes = read_bounded(Path::new(path), MAX_FILE_BYTES)
            .map_err(|error| unreadable().with_source(error))?;
        decode(&bytes).map(String::into_bytes).map_err(|_| unreadable())
    }
}

#[derive(Debug)]
struct Network {
    may_ask_metadata: bool,
}

impl HttpSend for Network {
    async fn http_send(&self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let failed = |error| Error::unexpected(causes(error)).set_retryable(true);
        let mut request = reqwest::Request::try_from(request).map_err(failed)?;
        *request.timeout_mut() = Some(TOKEN_TIMEOUT);
        // Metadata services alone speak plain HTTP. A file of federated credentials can lead to one.
        let client = match request.url().scheme() == "http" && !is_loopback(request.url()) {
            true if !self.may_ask_metadata => {
                return Err(Error::config_invalid("they would come from a metadata service"));
            }
            true => {
                Client::builder().no_proxy().redirect(Policy::none()).build().map_err(failed)?
            }
            false => client(request.url()).map_err(Error::unexpected)?,
        };
        let reply = client.execute(request).await.map_err(failed)?;
        let (status, headers) = (reply.status(), reply.headers().clone());
        let mut response = Response::new(reply.bytes().await.map_err(failed)?);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }
}

#[derive(Debug)]
struct Timer;

impl Sleep for Timer {
    async fn sleep(&self, duration: Duration) -> Result<()> {
        tokio::time::sleep(duration).await;
        Ok(())
    }
}

/// The library that TLS already uses, so that no second one is built.
#[derive(Debug)]
struct Crypto;

fn sized<const N: usize>(bytes: impl AsRef<[u8]>) -> Result<[u8; N]> {
    bytes.as_ref().try_into().map_err(|_| Error::unexpected("a digest has the wrong length"))
}

impl CryptoProvider for Crypto {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }

    fn rsa_pkcs1v15_sha256_sign(&self, pem: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let unusable = || Error::credential_invalid("the private key is not an RSA key in PEM");
        let key = match PrivateKeyDer::from_pem_slice(pem).map_err(|_| unusable())? {
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
            key => RsaKeyPair::from_pkcs8(key.secret_der()),
        };
        let key = key.map_err(|_| unusable())?;
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &rand::SystemRandom::new(), message, &mut signature)
            .map_err(|_| unusable())?;
        Ok(signature)
    }

    fn fill_random(&self, bytes: &mut [u8]) -> Result<()> {
        rand::fill(bytes).map_err(|_| Error::unexpected("the system gave no random bytes"))
    }
}
