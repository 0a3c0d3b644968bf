//! The headers that a provider's entry adds to each request.

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use checkrein_config::{Mistakes, Provider};
use checkrein_model::Secret;

use super::mistake;

/// The headers that frame a request, which only the gateway may set.
const FRAMING: [&str; 7] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
];

pub struct OwnHeaders {
    provider: String,
    plain: HeaderMap,
    secret: Vec<SecretHeader>,
    /// The names of those that the agent may set.
    passed: Vec<HeaderName>,
}

struct SecretHeader {
    name: HeaderName,
    /// What stands before the secret.
    scheme: &'static str,
    variable: String,
    is_key: bool,
}

impl OwnHeaders {
    pub fn new(provider: &Provider, mistakes: &mut Mistakes) -> Self {
        let mut note = |key, message: String| mistakes.push(mistake(provider, key, message));
        let (mut plain, mut secret) = (HeaderMap::new(), Vec::new());
        for (name, value) in &provider.headers {
            match plain_header(name, value) {
                Ok((name, value)) => _ = plain.insert(name, value),
                Err(message) => note("headers", message),
            }
        }
        let key_header = provider.auth_header.as_deref().unwrap_or(provider.kind.key_header());
        let key =
            provider.api_key_env.iter().map(|variable| ("auth_header", key_header, variable, true));
        let others = provider
            .secret_headers
            .iter()
            .map(|(name, it)| ("secret_headers", name.as_str(), it, false));
        for (setting, name, variable, is_key) in key.chain(others) {
            match header_name(name) {
                Ok(name) => {
                    let scheme = if is_key && name == AUTHORIZATION { "Bearer " } else { "" };
                    secret.push(SecretHeader { name, scheme, variable: variable.clone(), is_key });
                }
                Err(message) => note(setting, message),
            }
        }
        let passed = provider.pass_headers.iter().flat_map(HeaderName::try_from).collect();
        Self { provider: provider.id.clone(), plain, secret, passed }
    }

    /// Each secret, or what is wrong with its variable.
    pub fn secrets(&self) -> impl Iterator<Item = Result<Secret, String>> {
        self.secret.iter().map(|SecretHeader { name, variable, is_key, .. }| {
            secret_from(variable).map_err(|problem| {
                let (what, remedy) = match is_key {
                    true => ("key".into(), "the key"),
                    false => (format!("header `{name}`"), "that header's value"),
                };
                format!("the provider `{}` takes its {what} from `{variable}`, which {problem}. Set it to {remedy}.", self.provider)
            })
        })
    }

    /// Adds them. One that the agent may set, and has, wins over the entry's own.
    pub fn add_to(&self, headers: &mut HeaderMap, agents: &HeaderMap) -> Result<(), String> {
        headers.extend(self.plain.clone());
        for (name, value) in self.passed.iter().filter_map(|name| Some((name, agents.get(name)?))) {
            headers.insert(name, value.clone());
        }
        for (header, secret) in self.secret.iter().zip(self.secrets()) {
            headers.insert(&header.name, sensitive(header.scheme, &secret?)?);
        }
        Ok(())
    }
}

/// A header's value that is kept out of logs and of HTTP/2's tables.
pub fn sensitive(scheme: &str, secret: &Secret) -> Result<HeaderValue, String> {
    let mut value =
        HeaderValue::try_from([scheme, secret.expose()].concat()).map_err(|it| it.to_string())?;
    value.set_sensitive(true);
    Ok(value)
}

fn header_name(name: &str) -> Result<HeaderName, String> {
    match HeaderName::try_from(name) {
        Ok(name) if FRAMING.contains(&name.as_str()) => {
            Err(format!("the gateway sets `{name}` itself. Remove it."))
        }
        Ok(name) => Ok(name),
        Err(_) => {
            Err("a header's name can hold only letters, digits and dashes. Give the name alone."
                .into())
        }
    }
}

fn plain_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let name = header_name(name)?;
    if name.as_str().ends_with("authorization") || name.as_str().ends_with("api-key") {
        return Err(format!(
            "`{name}` carries a secret, which does not belong in a file. Use `secret_headers` or `api_key_env`."
        ));
    }
    match HeaderValue::try_from(value.trim()) {
        Ok(value) => Ok((name, value)),
        Err(_) => Err(format!(
            "the value of `{name}` holds a line break or a control character. Remove it."
        )),
    }
}

/// Reads a secret for a header from the environment, or says what is wrong with the variable.
pub fn secret_from(variable: &str) -> Result<Secret, &'static str> {
    let value = std::env::var_os(variable).ok_or("is not set")?;
    match value.to_string_lossy().trim() {
        "" => Err("is empty"),
        key if key.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Ok(Secret::new(key)),
        _ => Err("holds characters that an HTTP header cannot carry"),
    }
}
