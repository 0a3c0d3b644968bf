//! Which server to talk to, with which token, and over what.

use std::fs;
use std::path::Path;

use checkrein_config::connection::{CA_FILE, CONNECT_TIMEOUT, DEFAULT_SERVER, ca_file};
use checkrein_config::{CommandError, connection};
use checkrein_model::{Secret, is_loopback};
use checkrein_store::data_folder;
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Url};

use super::Client;

const TOKEN_VARIABLES: [&str; 2] = ["CHECKREIN_TOKEN", "CHECKREIN_ADMIN_TOKEN"];

/// Where a server is, and where its token may be found.
#[derive(Clone, Copy)]
pub struct Connection<'a> {
    /// Its address, if it is not the usual local one.
    pub server: Option<&'a str>,
    /// A file that holds the token, if no variable does.
    pub token_file: Option<&'a Path>,
    /// The data folder in which a local server has left its admin token.
    pub data_dir: Option<&'a Path>,
}

impl Connection<'_> {
    fn token(&self, base: &Url) -> Result<Secret, CommandError> {
        let set = |name| std::env::var(name).ok().filter(|token| !token.trim().is_empty());
        if let Some(token) = TOKEN_VARIABLES.into_iter().find_map(set) {
            return Ok(Secret::new(token));
        }
        if let Some(path) = self.token_file {
            return read("--token-file", path).map(Secret::new);
        }
        // This machine's admin token is for this machine's server alone.
        let folder =
            data_folder::folder(self.data_dir.map(Into::into)).ok().filter(|_| is_loopback(base));
        let kept =
            folder.and_then(|dir| fs::read_to_string(dir.join(data_folder::ADMIN_TOKEN_FILE)).ok());
        kept.map(Secret::new).ok_or_else(|| {
            CommandError::usage(format!(
                "there is no token for {base}. Put a key in CHECKREIN_TOKEN, or give --token-file."
            ))
        })
    }
}

impl Client {
    /// Nothing is sent yet.
    pub fn new(connection: Connection<'_>) -> Result<Self, CommandError> {
        let base = connection::address(connection.server.unwrap_or(DEFAULT_SERVER))
            .map_err(CommandError::usage)?;
        let authorization = bearer(&connection.token(&base)?)?;
        Ok(Self { http: http(&base)?, base, authorization, outage: None })
    }

    /// What to tell the user, if others could read what is sent.
    pub fn warning(&self) -> Option<String> {
        connection::warning(&self.base)
    }

    /// The same server, with another token.
    pub fn with_token(&self, token: &Secret) -> Result<Self, CommandError> {
        Ok(Self { authorization: bearer(token)?, ..self.clone() })
    }
}

fn bearer(token: &Secret) -> Result<HeaderValue, CommandError> {
    let mut value =
        HeaderValue::try_from(connection::bearer(token.expose()).map_err(CommandError::usage)?)?;
    value.set_sensitive(true);
    Ok(value)
}

fn http(base: &Url) -> Result<reqwest::Client, CommandError> {
    let mut builder =
        reqwest::Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    if base.scheme() == "http" {
        // Loading the system's roots would take longer than the request.
        builder = builder.tls_certs_only([]);
    } else if let Some(path) = ca_file() {
        let roots = Certificate::from_pem_bundle(read(CA_FILE, &path)?.as_bytes());
        let roots = roots.ok().filter(|roots| !roots.is_empty());
        let roots = roots.ok_or_else(|| CommandError::usage(connection::no_certificates()))?;
        builder = builder.tls_certs_only(roots);
    } else {
        let named = checkrein_config::authorities::named();
        builder = builder.tls_certs_merge(named.iter().flat_map(|it| Certificate::from_der(it)));
    }
    Ok(builder.build()?)
}

fn read(setting: &str, path: &Path) -> Result<String, CommandError> {
    connection::read(setting, path).map_err(CommandError::usage)
}
