//! The `agent.credentials` block.

use checkrein_model::http_url;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::grants::is_safe_origin;
use crate::names::check_secret_variable;
use crate::{Mistakes, Place, is_header_name};

/// A secret on the host, and the requests into which the proxy puts it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CredentialSettings {
    /// The scheme, host and port, such as `https://git.example.com`. The entry opens it, in unattended runs
    /// too, and it may have a private address. `https://github.com` includes its `api.` and `uploads.` hosts.
    pub origin: Option<String>,
    /// The host's variable that holds the secret. In the sandbox, that variable holds a stand-in. If it is not
    /// set, the run warns and goes on without the entry.
    pub secret_env: Option<String>,
    /// The HTTP methods that the secret may be used with. The default is all.
    pub methods: Option<Vec<String>>,
    /// Globs of the paths that the secret may be used for. The default is all. Any other request goes without
    /// the secret, if something else opens the host.
    pub paths: Option<Vec<String>>,
    /// The user for a Basic login. Without it, git and Python's tools get a Basic login with the usual user for
    /// a token, and other programs get a bearer token.
    pub username: Option<String>,
    /// The header that carries the secret, if not `Authorization`.
    pub secret_header: Option<String>,
}

impl CredentialSettings {
    /// Its origin, if it has a valid one.
    pub fn url(&self) -> Option<Url> {
        http_url(self.origin.as_deref()?).filter(is_safe_origin)
    }

    /// What it still lacks once every layer has been applied.
    pub fn missing_key(&self) -> Option<&'static str> {
        [("origin", &self.origin), ("secret_env", &self.secret_env)]
            .into_iter()
            .find(|(_, value)| value.is_none())
            .map(|(key, _)| key)
    }

    pub(crate) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        let mut refuse = |key: &str, is_wrong: bool, message: &str| {
            mistakes.extend(is_wrong.then(|| place.under(&[key]).mistake(message)));
        };
        refuse(
            "origin",
            self.origin.is_some() && self.url().is_none(),
            "`origin` must be like `https://git.example.com`, with no login. Put a path in `paths`. Plain `http` is only for loopback.",
        );
        let is_method =
            |it: &String| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_alphabetic());
        refuse(
            "methods",
            self.methods.as_ref().is_some_and(|all| all.is_empty() || !all.iter().all(is_method)),
            "list methods such as GET and POST, or leave the key out for all.",
        );
        refuse(
            "paths",
            self.paths
                .as_ref()
                .is_some_and(|all| all.is_empty() || !all.iter().all(|it| it.starts_with('/'))),
            "list globs that begin with `/`, such as `/acme/**`, or leave the key out for all.",
        );
        refuse(
            "username",
            self.username.as_ref().is_some_and(|it| it.contains(':')),
            "a user's name cannot hold `:`. Put the password in the variable.",
        );
        refuse(
            "secret_header",
            !self.secret_header.iter().all(|it| is_header_name(it)),
            "this cannot name a header. Use letters, digits and `-`.",
        );
        self.secret_env
            .iter()
            .for_each(|name| check_secret_variable(name, &place.under(&["secret_env"]), mistakes));
    }
}
