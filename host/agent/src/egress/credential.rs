//! A secret that the proxy puts into requests, and the stand-in that the sandbox has for it.

use axum::http::header::{AUTHORIZATION, COOKIE, USER_AGENT};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use checkrein_config::CredentialSettings;
use checkrein_model::{Destination, Secret, random_hex};
use fast_glob::glob_match;
use url::Url;

/// How the programs that log in with a user and a password name themselves, and the user that goes with a token.
const BASIC_CLIENTS: [(&str, &str); 7] = [
    ("git/", "x-access-token"),
    ("git-lfs/", "x-access-token"),
    ("pip/", "__token__"),
    ("uv/", "__token__"),
    ("poetry/", "__token__"),
    ("pdm/", "__token__"),
    ("twine/", "__token__"),
];

/// The headers in which forges, registries and most APIs take a login.
const LOGIN_HEADERS: [&str; 10] = [
    "authorization",
    "api-key",
    "apikey",
    "deploy-token",
    "job-token",
    "private-token",
    "x-api-key",
    "x-auth-token",
    "x-jfrog-art-api",
    "x-nuget-apikey",
];

#[derive(Clone)]
pub struct Credential {
    pub name: String,
    pub origins: Vec<Url>,
    pub secret: Secret,
    pub stand_in: Secret,
    pub settings: CredentialSettings,
    /// Whether it is also put into a request that has no stand-in.
    pub is_automatic: bool,
}

/// An origin as an entry of a list of hosts.
pub fn host_and_port(url: &Url) -> Option<String> {
    Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
}

impl Credential {
    pub fn new(name: &str, origins: Vec<Url>, secret: Secret) -> Self {
        let stand_in = Secret::new(format!("checkrein_stand_in_{}", random_hex::<12>()));
        Self {
            name: name.into(),
            origins,
            secret,
            stand_in,
            settings: CredentialSettings::default(),
            is_automatic: false,
        }
    }

    /// Each origin as an entry of a list of hosts.
    pub fn hosts(&self) -> impl Iterator<Item = String> {
        self.origins.iter().filter_map(host_and_port)
    }

    fn origin_at(&self, to: &Destination) -> Option<&Url> {
        self.origins.iter().find(|url| {
            url.host_str().and_then(Destination::canonical).as_ref() == Some(&to.host)
                && url.port_or_known_default() == Some(to.port)
        })
    }

    pub(super) fn is_for_host(&self, to: &Destination) -> bool {
        self.origin_at(to).is_some()
    }

    pub(super) fn is_for_origin(&self, to: &Destination, is_tls: bool) -> bool {
        self.origin_at(to).is_some_and(|url| (url.scheme() == "https") == is_tls)
    }

    /// Whether it goes into a request to its origin. `path` has been decoded.
    pub(super) fn covers(&self, head: &Parts, path: &str) -> bool {
        let CredentialSettings { methods, paths, .. } = &self.settings;
        methods
            .as_ref()
            .is_none_or(|all| all.iter().any(|it| it.eq_ignore_ascii_case(head.method.as_str())))
            && paths.as_ref().is_none_or(|all| all.iter().any(|glob| glob_match(glob, path)))
            && (self.is_automatic || self.is_named_in(head))
    }

    /// Whether its stand-in is in a header or the query.
    pub(super) fn is_named_in(&self, head: &Parts) -> bool {
        let headers = head.headers.values().filter_map(|value| value.to_str().ok());
        let mut texts = headers
            .map(|text| basic_login(text).unwrap_or(text.into()))
            .chain(head.uri.query().map(String::from));
        texts.any(|text| text.contains(self.stand_in.expose()))
    }

    /// Puts the secret into a request. A login of the agent's own is replaced, so that it cannot act as somebody else there.
    ///
    /// It goes only where a login belongs, since a server may store anything else and show it later.
    pub(super) fn put_into(&self, head: &mut Parts) -> Option<()> {
        let (stand_in, secret) = (self.stand_in.expose(), self.secret.expose());
        let carrier = self
            .settings
            .secret_header
            .as_ref()
            .map_or(Some(AUTHORIZATION), |it| HeaderName::try_from(it).ok())?;
        let is_login = |name: &HeaderName| match self.is_automatic {
            true => *name == carrier || LOGIN_HEADERS.contains(&name.as_str()),
            false => *name == carrier || names_a_login(name.as_str()),
        };
        let logins = head.headers.iter().filter(|(name, _)| is_login(name));
        let logins = Vec::from_iter(logins.map(|(name, value)| (name.clone(), value.clone())));
        if self.is_automatic {
            logins
                .iter()
                .map(|(name, _)| name)
                .chain([&COOKIE])
                .for_each(|name| _ = head.headers.remove(name));
        }
        let mut is_placed = false;
        for (name, value) in logins {
            let Ok(text) = value.to_str() else { continue };
            let real = match basic_login(text) {
                Some(login) if login.contains(stand_in) => basic(&login.replace(stand_in, secret)),
                None if text.contains(stand_in) => text.replace(stand_in, secret),
                _ => continue,
            };
            is_placed |= name == carrier || self.settings.secret_header.is_none();
            head.headers.insert(name, sensitive(real)?);
        }
        if !self.is_automatic {
            let encoded =
                String::from_iter(url::form_urlencoded::byte_serialize(secret.as_bytes()));
            let is_key = |pair: &str| {
                pair.split_once('=')
                    .is_some_and(|(name, value)| value == stand_in && names_a_login(name))
            };
            let pairs = head.uri.query().into_iter().flat_map(|query| query.split('&'));
            let pairs = Vec::from_iter(pairs.map(|pair| {
                if is_key(pair) { pair.replace(stand_in, &encoded) } else { pair.into() }
            }));
            if !pairs.is_empty() {
                head.uri = format!("{}?{}", head.uri.path(), pairs.join("&")).parse().ok()?;
            }
        } else if !is_placed || self.settings.username.is_some() {
            let value =
                if carrier == AUTHORIZATION { self.authorization(head) } else { secret.into() };
            head.headers.insert(carrier, sensitive(value)?);
        }
        Some(())
    }

    fn authorization(&self, head: &Parts) -> String {
        let client =
            head.headers.get(USER_AGENT).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let usual = BASIC_CLIENTS
            .iter()
            .find(|(start, _)| client.starts_with(start))
            .map(|(_, user)| *user);
        match self.settings.username.as_deref().or(usual) {
            Some(user) => basic(&format!("{user}:{}", self.secret.expose())),
            None => format!("Bearer {}", self.secret.expose()),
        }
    }
}

/// Such as `Authorization`, `X-Api-Key`, `Private-Token` and `apiKey`.
fn names_a_login(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["authorization", "apikey", "api-key", "api_key", "token"].iter().any(|end| name.ends_with(end))
}

fn basic(login: &str) -> String {
    format!("Basic {}", STANDARD.encode(login))
}

fn basic_login(header: &str) -> Option<String> {
    let (_, encoded) =
        header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(STANDARD.decode(encoded.trim()).ok()?).ok()
}

fn sensitive(text: String) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_secret_goes_only_where_a_login_belongs_and_no_other_login_goes_with_it() {
        let credential = Credential {
            is_automatic: true,
            ..Credential::new("a", Vec::new(), Secret::new("real"))
        };
        let stand_in = credential.stand_in.expose();
        for (sent, received) in [
            (
                vec![("authorization", "Bearer own"), ("x-amz-meta-token", stand_in)],
                vec![("authorization", "Bearer real"), ("x-amz-meta-token", stand_in)],
            ),
            (
                vec![("authorization", "Bearer own"), ("private-token", stand_in)],
                vec![("private-token", "real")],
            ),
            (
                vec![("private-token", "own"), ("cookie", "session=own")],
                vec![("authorization", "Bearer real")],
            ),
        ] {
            let request =
                sent.iter().fold(axum::http::Request::get("/"), |request, (name, value)| {
                    request.header(*name, *value)
                });
            let (mut head, ()) = request.body(()).unwrap().into_parts();
            credential.put_into(&mut head).unwrap();
            let mut headers = Vec::from_iter(
                head.headers.iter().map(|(name, it)| (name.as_str(), it.to_str().unwrap())),
            );
            headers.sort_unstable();
            assert_eq!(headers, received);
        }
    }
}
