//! Which server to talk to, with which token, and over what.

use std::fs;
use std::path::Path;

use checkrein_config::connection::{CA_FILE, CONNECT_TIMEOUT, DEFAULT_SERVER, ca_file};
use checkrein_config::{CommandError, connection};
use checkrein_model::{Secret, Timestamp, is_loopback};
use checkrein_store::data_folder;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Url};

use super::{Client, SavedLogin};
use crate::TEAM_HEADER;

const TOKEN_VARIABLES: [&str; 2] = ["CHECKREIN_TOKEN", "CHECKREIN_ADMIN_TOKEN"];
const TEAM_VARIABLE: &str = "CHECKREIN_TEAM";

/// Where a server is, and where its token may be found.
#[derive(Clone, Copy)]
pub struct Connection<'a> {
    /// Its address. The default is the login's, or else the usual local one.
    pub server: Option<&'a str>,
    /// A file that holds the token, if no variable does.
    pub token_file: Option<&'a Path>,
    /// The data folder in which a local server has left its admin token.
    pub data_dir: Option<&'a Path>,
    /// What `checkrein login` has saved.
    pub login: Option<&'a SavedLogin>,
}

impl Connection<'_> {
    fn token(&self, base: &Url, login: Option<&SavedLogin>) -> Result<Secret, CommandError> {
        let set = |name| std::env::var(name).ok().filter(|token| !token.trim().is_empty());
        // Where only the login names the server, a variable's token is meant for another.
        let is_for_it = self.server.is_some() || login.is_none();
        if let Some(token) = TOKEN_VARIABLES.into_iter().find_map(set).filter(|_| is_for_it) {
            return Ok(Secret::new(token));
        }
        if let Some(path) = self.token_file {
            return read("--token-file", path).map(Secret::new);
        }
        match login {
            Some(SavedLogin { expires_at: Some(end), server, .. }) if *end <= Timestamp::now() => {
                return Err(CommandError::usage(format!(
                    "your login has expired. Run `checkrein login {server}`."
                )));
            }
            Some(login) => return Ok(Secret::new(&login.token)),
            None => {}
        }
        // This machine's admin token is for this machine's server alone.
        let folder =
            data_folder::folder(self.data_dir.map(Into::into)).ok().filter(|_| is_loopback(base));
        let kept =
            folder.and_then(|dir| fs::read_to_string(dir.join(data_folder::ADMIN_TOKEN_FILE)).ok());
        kept.map(Secret::new).ok_or_else(|| {
            CommandError::usage(format!(
                "there is no token for {base}. Run `checkrein login {base}`, put a key in CHECKREIN_TOKEN, or give --token-file."
            ))
        })
    }
}

impl Client {
    /// Nothing is sent yet.
    pub fn new(connection: Connection<'_>) -> Result<Self, CommandError> {
        let server = connection.server.or(connection.login.map(|it| it.server.as_str()));
        let base =
            connection::address(server.unwrap_or(DEFAULT_SERVER)).map_err(CommandError::usage)?;
        // A login's key goes to its own server alone.
        let login =
            connection.login.filter(|it| connection::address(&it.server).as_ref() == Ok(&base));
        let authorization = bearer(&connection.token(&base, login)?)?;
        let team = std::env::var(TEAM_VARIABLE).ok().filter(|team| !team.is_empty());
        let team = team.or_else(|| login?.team.clone());
        Ok(Self { http: http(&base, team)?, base, authorization, outage: None })
    }

    /// A client of this server with this token, whatever the environment says.
    pub fn at(server: &str, token: &Secret) -> Result<Self, CommandError> {
        let base = connection::address(server).map_err(CommandError::usage)?;
        Ok(Self { http: http(&base, None)?, base, authorization: bearer(token)?, outage: None })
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

fn http(base: &Url, team: Option<String>) -> Result<reqwest::Client, CommandError> {
    let mut builder =
        reqwest::Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if let Some(team) = team {
        let unfit = |_| {
            CommandError::usage(format!("{TEAM_VARIABLE} is not one line. Give a team's name."))
        };
        let header =
            (HeaderName::from_static(TEAM_HEADER), HeaderValue::try_from(team).map_err(unfit)?);
        builder = builder.default_headers([header].into_iter().collect());
    }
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
