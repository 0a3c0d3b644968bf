//! `server.oidc`.

use checkrein_model::{http_url, is_private_in_transit};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place};

/// The OpenID Connect provider through which people sign in.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Oidc {
    /// The provider's issuer, exactly as its tokens give it. It must be on HTTPS or loopback.
    pub issuer: String,
    /// The id under which the provider knows this server.
    pub client_id: String,
    /// The environment variable that holds the client's secret. A public client has none.
    pub client_secret_env: Option<String>,
    /// What to ask for besides `openid`.
    #[serde(default = "usual_scopes")]
    pub scopes: Vec<String>,
    /// The claim that holds the user's name, in the ID token or the user info.
    #[serde(default = "email")]
    pub user_claim: String,
    /// The claim that lists the user's groups. A dot leads into an object, as in `realm_access.roles`.
    #[serde(default = "groups")]
    pub groups_claim: String,
    /// The groups whose users are admins.
    #[serde(default)]
    pub admin_groups: Vec<String>,
    /// The groups whose users are auditors.
    #[serde(default)]
    pub auditor_groups: Vec<String>,
    /// The groups whose users may sign in although they are in no team.
    #[serde(default)]
    pub user_groups: Vec<String>,
    /// Whether anyone whom the provider knows may sign in.
    #[serde(default)]
    pub allow_everyone: bool,
}

fn usual_scopes() -> Vec<String> {
    vec![email(), "profile".into()]
}

fn email() -> String {
    "email".into()
}

fn groups() -> String {
    "groups".into()
}

impl Oidc {
    pub(crate) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        if !http_url(&self.issuer).is_some_and(|url| is_private_in_transit(&url)) {
            let remedy = "`issuer` is not an HTTPS address. Begin it with `https://`.";
            mistakes.push(place.under(&["issuer"]).mistake(remedy));
        }
    }
}
