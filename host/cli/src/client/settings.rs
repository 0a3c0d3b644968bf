//! Which server to talk to, with which token, and over what.

use std::fs;
use std::path::{Path, PathBuf};

use axum::Router;
use checkrein_hook::server::{self, CA_FILE, CONNECT_TIMEOUT, USUAL_SERVER, ca_file};
use checkrein_model::Secret;
use checkrein_model::config::is_loopback;
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Url};

use super::Client;
use crate::exit::Fault;
use crate::{data, terminal};

const TOKEN_VARIABLES: [&str; 2] = ["CHECKREIN_TOKEN", "CHECKREIN_ADMIN_TOKEN"];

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
        let base = address(self.named().unwrap_or(USUAL_SERVER))?;
        let authorization = bearer(&self.token(&base)?)?;
        server::warning(&base).inspect(|it| terminal::note(it));
        Ok(Client { http: http(&base)?, base, authorization, in_process: None, outage: None })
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
        Ok(Self { http: http(&base)?, base, authorization, in_process: Some(router), outage: None })
    }

    /// The same server, with another token.
    pub fn with_token(&self, token: &Secret) -> Result<Self, Fault> {
        Ok(Self { authorization: bearer(token)?, ..self.clone() })
    }
}

fn address(written: &str) -> Result<Url, Fault> {
    server::address(written).map_err(Fault::usage)
}

fn bearer(token: &Secret) -> Result<HeaderValue, Fault> {
    let mut value = HeaderValue::try_from(server::bearer(token.expose()).map_err(Fault::usage)?)?;
    value.set_sensitive(true);
    Ok(value)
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
        let roots = roots.ok().filter(|roots| !roots.is_empty());
        let roots = roots.ok_or_else(|| Fault::usage(server::no_certificates()))?;
        builder = builder.tls_certs_only(roots);
    }
    Ok(builder.build()?)
}

fn read(setting: &str, path: &Path) -> Result<String, Fault> {
    server::read(setting, path).map_err(Fault::usage)
}
