//! The `agent.mcp_servers` block.

use std::path::PathBuf;
use std::time::Duration;

use checkrein_model::mcp::OWN_SERVER;
use checkrein_model::{has_login, http_url, is_private_in_transit};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::names::check_secret_variable;
use crate::network::check_hosts;
use crate::{Mistakes, Place, Scalar, is_header_name, is_variable_name};

/// One MCP server. An entry with neither `command` nor `url` adds settings to the user's own server of that name.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpServerSettings {
    /// Whether it is served. It is by default.
    pub enabled: Option<bool>,
    /// The program of a local server.
    pub command: Option<PathBuf>,
    /// Its arguments.
    pub args: Vec<Scalar>,
    /// Its variables.
    pub env: IndexMap<String, Scalar>,
    /// For each of its secret variables, the host's variable that holds the value.
    pub secret_env: IndexMap<String, String>,
    /// What the server may do in the workspace, which is never more than the agent may. The default is what the
    /// agent may do, or `none` if the server has secrets.
    pub workspace: Option<ServerAccess>,
    /// More files and folders that it may read.
    pub read_paths: Vec<PathBuf>,
    /// Files and folders outside the workspace that it may change.
    pub write_paths: Vec<PathBuf>,
    /// The hosts that it may reach, as in `agent.sandbox.network.allow`.
    pub hosts: Vec<String>,
    /// The address of a remote server.
    pub url: Option<String>,
    /// Headers to send there.
    pub headers: IndexMap<String, Scalar>,
    /// For each secret header, the host's variable that holds the value. A bare token in `Authorization` is
    /// sent as a bearer token.
    pub secret_headers: IndexMap<String, String>,
    /// How to log in to a remote server whose identity provider registers no clients by itself.
    pub oauth: Option<OAuthSettings>,
    /// Whether its tools are believed when they say that they are read-only. The presets then do not ask about
    /// those tools. It is off by default.
    pub trusted: Option<bool>,
    /// Whether it may ask the agent's model for completions. It is off by default.
    pub sampling: Option<bool>,
    /// How long it may be silent while a request waits. The default is 300.
    #[schemars(range(min = 1, max = 86_400))]
    pub timeout_seconds: Option<u64>,
}

/// What a local server may do in the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ServerAccess {
    /// It does not see it.
    None,
    /// It can only read it.
    ReadOnly,
    /// It can change what the agent can.
    ReadWrite,
}

/// A client that is registered with a server's provider of identity.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthSettings {
    /// Its id. Without one, a login registers a client.
    pub client_id: Option<String>,
    /// The host's variable that holds its secret. With one, it logs in by itself, as no person.
    pub client_secret_env: Option<String>,
    /// The scopes to ask for, in place of those that the server names.
    pub scopes: Vec<String>,
    /// The loopback port to which the browser is sent back, if the client is registered with one.
    pub callback_port: Option<u16>,
}

impl McpServerSettings {
    /// How long it may be silent while a request waits.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(300))
    }

    /// Whether it says how to start or reach a server.
    pub fn is_defined(&self) -> bool {
        self.command.is_some() || self.url.is_some()
    }

    /// Why a name cannot be a server's, if it cannot.
    pub fn name_fault(name: &str) -> Option<&'static str> {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        match () {
            () if name.eq_ignore_ascii_case(OWN_SERVER) => {
                Some("that name is Checkrein's own. Choose another")
            }
            () if is_plain
                && (1..=64).contains(&name.len())
                && !name.contains("__")
                && !name.ends_with('_') =>
            {
                None
            }
            () => Some(
                "a server's name has up to 64 letters, digits, `-` and single `_` between them",
            ),
        }
    }

    /// Whether secrets can be sent to an address.
    pub fn is_safe_url(text: &str) -> bool {
        http_url(text).is_some_and(|url| is_private_in_transit(&url) && !has_login(&url))
    }

    pub(crate) fn check(&self, name: &str, place: &Place, mistakes: &mut Mistakes) {
        mistakes.extend(Self::name_fault(name).map(|fault| place.mistake(format!("{fault}."))));
        let local = [
            ("command", self.command.is_some()),
            ("args", !self.args.is_empty()),
            ("env", !self.env.is_empty()),
            ("secret_env", !self.secret_env.is_empty()),
            ("workspace", self.workspace.is_some()),
            ("read_paths", !self.read_paths.is_empty()),
            ("write_paths", !self.write_paths.is_empty()),
            ("hosts", !self.hosts.is_empty()),
        ];
        let remote = [
            ("headers", !self.headers.is_empty()),
            ("secret_headers", !self.secret_headers.is_empty()),
            ("oauth", self.oauth.is_some()),
        ];
        for (keys, is_other, message) in [
            (
                &local[..],
                self.url.is_some(),
                "this is for a server with a `command`. One with a `url` takes `headers`, `secret_headers` and `oauth`.",
            ),
            (
                &remote[..],
                self.command.is_some(),
                "this is for a server with a `url`. One with a `command` takes `env` and `secret_env`.",
            ),
        ] {
            let misplaced = keys.iter().filter(|(_, is_set)| *is_set && is_other);
            mistakes.extend(misplaced.map(|(key, _)| place.under(&[key]).mistake(message)));
        }
        let mut refuse =
            |keys: &[&str], message: &str| mistakes.push(place.under(keys).mistake(message));
        if !self.url.iter().all(|url| Self::is_safe_url(url)) {
            refuse(
                &["url"],
                "`url` must be like `https://mcp.example.com/mcp`, with no login. Plain `http` is only for loopback.",
            );
        }
        if self
            .command
            .as_ref()
            .and_then(|it| it.to_str())
            .is_some_and(|it| it.is_empty() || it.contains(' ') && !it.contains('/'))
        {
            refuse(&["command"], "`command` is one program. Put its arguments in `args`.");
        }
        if self
            .oauth
            .as_ref()
            .is_some_and(|it| it.client_secret_env.is_some() && it.client_id.is_none())
        {
            refuse(&["oauth"], "a client's secret needs its `client_id`. Add that.");
        }
        let variables = self
            .env
            .keys()
            .map(|it| ("env", it))
            .chain(self.secret_env.keys().map(|it| ("secret_env", it)));
        for (key, name) in variables.filter(|(_, name)| !is_variable_name(name)) {
            refuse(&[key, name], "this cannot name a variable. Use letters, digits and `_`.");
        }
        let headers = self
            .headers
            .keys()
            .map(|it| ("headers", it))
            .chain(self.secret_headers.keys().map(|it| ("secret_headers", it)));
        for (key, name) in headers.filter(|(_, name)| !is_header_name(name)) {
            refuse(&[key, name], "this cannot name a header. Use letters, digits and `-`.");
        }
        for (key, secrets) in
            [("secret_env", &self.secret_env), ("secret_headers", &self.secret_headers)]
        {
            secrets.iter().for_each(|(name, variable)| {
                check_secret_variable(variable, &place.under(&[key, name]), mistakes)
            });
        }
        for variable in self.oauth.iter().flat_map(|it| &it.client_secret_env) {
            check_secret_variable(
                variable,
                &place.under(&["oauth", "client_secret_env"]),
                mistakes,
            );
        }
        check_hosts(&self.hosts, &place.under(&["hosts"]), mistakes);
    }
}
