//! Which server a command talks to, and with which token. Every error names the cause and the remedy.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_model::{has_login, http_url, is_loopback};
use url::Url;

/// Where a server is unless another is named.
pub const DEFAULT_SERVER: &str = "http://127.0.0.1:6767";
/// The variable that names a file of certificate authorities.
pub const CA_FILE: &str = "CHECKREIN_CA_FILE";
/// The header in which a request names its session.
pub const SESSION_HEADER: &str = "x-checkrein-session";
/// How long making a connection may take.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a call with a whole answer may take. Uploads and chains can be slow.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(120);

/// Reads a server's address. What was written is never shown, since it may hold a password.
pub fn address(written: &str) -> Result<Url, String> {
    let url = http_url(written).ok_or_else(|| {
        format!("the server's address is not valid. Write it like {DEFAULT_SERVER}.")
    })?;
    if has_login(&url) || url.query().is_some() || url.fragment().is_some() {
        return Err("the server's address holds a login, a query or a fragment. Remove it, and put the key in CHECKREIN_TOKEN.".into());
    }
    Ok(url)
}

/// What to tell the user, if others could read what is sent to this address.
pub fn warning(base: &Url) -> Option<String> {
    (base.scheme() == "http" && !is_loopback(base)).then(|| {
        format!("warning: {base} is plain HTTP, so the token and all that is sent can be read on the way. Use https.")
    })
}

/// The value of `Authorization` for a token.
pub fn bearer(token: &str) -> Result<String, String> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err("the token is not one line of ASCII text. Give the key alone.".into());
    }
    Ok(format!("Bearer {token}"))
}

/// The file of certificate authorities that the user has named, if any.
pub fn ca_file() -> Option<PathBuf> {
    std::env::var_os(CA_FILE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The error for such a file that holds none.
pub fn no_certificates() -> String {
    format!("{CA_FILE} names a file with no certificate in it. Give a PEM file.")
}

/// Reads the file that a setting names. The path is not shown: a token pasted in its place must not reach a log.
pub fn read(setting: &str, path: &Path) -> Result<String, String> {
    fs::read_to_string(path).map_err(|error| {
        format!("the file that {setting} names cannot be read: {error}. Check its path.")
    })
}
