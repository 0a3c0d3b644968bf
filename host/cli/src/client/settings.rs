//! Which server to talk to, with which token, and over what.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::Router;
use checkrein_model::Secret;
use checkrein_model::config::{has_login, http_url, is_loopback};
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Url};

use super::Client;
use crate::exit::Fault;
use crate::{data, terminal};

const USUAL_SERVER: &str = "http://127.0.0.1:6767";
const TOKEN_VARIABLES: [&str; 2] = ["CHECKREIN_TOKEN", "CHECKREIN_ADMIN_TOKEN"];
pub const CA_FILE: &str = "CHECKREIN_CA_FILE";
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

// No option takes the token itself, since other users can read a command line.
#[derive(Clone, Default, clap::Args)]
pub struct ServerArgs {
    /// The server's address, such as http://127.0.0.1:6767
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "CHECKREIN_SERVER",
        hide_env_values = true
    )]
    pub server: Option<String>,

    /// A file that holds the token, if CHECKREIN_TOKEN is not set
    #[arg(long, global = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,

    /// Where state, the audit trail and a local server's admin token are kept [default: ~/.local/share/checkrein]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

impl ServerArgs {
    /// The server that was named, if one was.
    pub fn named(&self) -> Option<&str> {
        self.server.as_deref().filter(|server| !server.is_empty())
    }

    /// A client of the named server, or else of the usual local one. Nothing is sent yet.
    pub fn client(&self) -> Result<Client, Fault> {
        self.client_with(|base| self.token(base))
    }

    /// The same for a command that an agent runs, which never takes an admin token that it finds.
    pub fn agents_client(&self) -> Result<Client, Fault> {
        self.client_with(|_| match &self.token_file {
            Some(path) => read("--token-file", path).map(Secret::new),
            None => std::env::var(TOKEN_VARIABLES[0]).map(Secret::new).map_err(|_| {
                Fault::usage("the hook has no key. Give --token-file, or set CHECKREIN_TOKEN.")
            }),
        })
    }

    fn client_with(
        &self,
        token: impl FnOnce(&Url) -> Result<Secret, Fault>,
    ) -> Result<Client, Fault> {
        let base = address(self.named().unwrap_or(USUAL_SERVER))?;
        let authorization = bearer(&token(&base)?)?;
        if base.scheme() == "http" && !is_loopback(&base) {
            terminal::note(&format!(
                "warning: {base} is plain HTTP, so the token and all that is sent can be read on the way. Use https."
            ));
        }
        Ok(Client { http: http(&base)?, base, authorization, in_process: None })
    }

    fn token(&self, base: &Url) -> Result<Secret, Fault> {
        let set = |name| std::env::var(name).ok().filter(|token| !token.trim().is_empty());
        if let Some(token) = TOKEN_VARIABLES.into_iter().find_map(set) {
            return Ok(Secret::new(token));
        }
        if let Some(path) = &self.token_file {
            return read("--token-file", path).map(Secret::new);
        }
        // This machine's admin token is for this machine's server alone.
        let folder = data::folder(self.data_dir.clone()).ok().filter(|_| is_loopback(base));
        let kept = folder.and_then(|dir| fs::read_to_string(dir.join(data::ADMIN_TOKEN_FILE)).ok());
        kept.map(Secret::new).ok_or_else(|| {
            Fault::usage(format!(
                "there is no token for {base}. Put a key in CHECKREIN_TOKEN, or give --token-file."
            ))
        })
    }
}

impl Client {
    /// A client whose requests go to `router` and to no socket.
    pub fn in_process(router: Router, token: &Secret) -> Result<Self, Fault> {
        let base = address(USUAL_SERVER)?;
        let authorization = bearer(token)?;
        Ok(Self { http: http(&base)?, base, authorization, in_process: Some(router) })
    }

    /// The same server, with another token.
    pub fn with_token(&self, token: &Secret) -> Result<Self, Fault> {
        Ok(Self { authorization: bearer(token)?, ..self.clone() })
    }
}

/// What was written is never shown, since it may hold a password.
fn address(written: &str) -> Result<Url, Fault> {
    let url = http_url(written).ok_or_else(|| {
        Fault::usage(format!("the server's address is not valid. Write it like {USUAL_SERVER}."))
    })?;
    if has_login(&url) || url.query().is_some() || url.fragment().is_some() {
        return Err(Fault::usage(
            "the server's address holds a login, a query or a fragment. Remove it, and put the key in CHECKREIN_TOKEN.",
        ));
    }
    Ok(url)
}

fn bearer(token: &Secret) -> Result<HeaderValue, Fault> {
    let token = token.expose().trim();
    if token.is_empty() || !token.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(Fault::usage("the token is not one line of ASCII text. Give the key alone."));
    }
    let mut value = HeaderValue::try_from(format!("Bearer {token}"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// The file of certificate authorities that the user has named, if any.
pub fn ca_file() -> Option<PathBuf> {
    std::env::var_os(CA_FILE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn http(base: &Url) -> Result<reqwest::Client, Fault> {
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
        let roots = roots.ok().filter(|roots| !roots.is_empty()).ok_or_else(|| {
            Fault::usage(format!(
                "{CA_FILE} names a file with no certificate in it. Give a PEM file."
            ))
        })?;
        builder = builder.tls_certs_only(roots);
    }
    Ok(builder.build()?)
}

/// The path is not shown: a token pasted in its place must not reach a log.
fn read(setting: &str, path: &Path) -> Result<String, Fault> {
    fs::read_to_string(path).map_err(|error| {
        Fault::usage(format!(
            "the file that {setting} names cannot be read: {error}. Check its path."
        ))
    })
}
