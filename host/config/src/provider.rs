//! One entry of `llm.providers`.

use std::path::PathBuf;

use checkrein_wire::{ACCOUNT_HEADERS, ProviderKind, Wire};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place, ProviderLimits, Retry, is_variable_name};

/// One model service.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// The name before the `/` in a model's full name.
    pub id: String,
    /// Which API it serves.
    pub kind: ProviderKind,
    /// Its address, if not the kind's usual one.
    pub base_url: Option<String>,
    /// The environment variable that holds its key.
    pub api_key_env: Option<String>,
    /// The header that carries that key, if not the kind's usual one. In `authorization` it follows `Bearer`.
    pub auth_header: Option<String>,
    /// Headers for every request.
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    /// Headers for every request, each with the environment variable that holds its value.
    #[serde(default)]
    pub secret_headers: IndexMap<String, String>,
    /// The headers in which an agent may choose who is billed: any of `openai-organization`, `openai-project`,
    /// `anthropic-workspace-id`, `x-goog-user-project` and `x-amzn-bedrock-project-id`. The agent's value wins
    /// over `headers`.
    #[serde(default)]
    pub pass_headers: Vec<String>,
    /// For `bedrock` and `vertex`: the cloud's region. The default is `AWS_REGION`, or `GOOGLE_CLOUD_LOCATION`
    /// and then `global`.
    pub region: Option<String>,
    /// For `vertex`: the Google Cloud project. The default is `GOOGLE_CLOUD_PROJECT`.
    pub project: Option<String>,
    /// For `azure_openai`, `gemini` and `vertex`: the version of the API. On Azure, it switches from the `v1`
    /// API to the dated one.
    #[schemars(regex(pattern = r"^[0-9a-z-]+$"))]
    pub api_version: Option<String>,
    /// For `bedrock`: the AWS profile. Without it, the keys in the environment come first, and then
    /// `AWS_PROFILE` or the default profile.
    pub profile: Option<String>,
    /// For `vertex`: a file of Google credentials. The default is `GOOGLE_APPLICATION_CREDENTIALS`, and then
    /// gcloud's application default login.
    pub credentials_file: Option<PathBuf>,
    /// For `bedrock` and `vertex`: whether the cloud's metadata service may be asked for the machine's own
    /// identity.
    #[serde(default)]
    pub metadata_service: bool,
    /// Whether it has no key, and takes each user's own login to the vendor's CLI.
    #[serde(default)]
    pub subscription: bool,
    /// The wires that it serves, if fewer than its kind's.
    pub wires: Option<Vec<Wire>>,
    /// Fields, blocks and items that the gateway does not understand, and is to pass on all the same.
    #[serde(default)]
    pub pass_through: Vec<String>,
    /// For `script`: the file of replies.
    pub script: Option<PathBuf>,
    /// How a failed request is tried again.
    #[serde(default)]
    pub retry: Retry,
    /// How hard it may be pressed.
    #[serde(default)]
    pub limits: ProviderLimits,
    /// Where it was declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Provider {
    /// A provider with its kind's usual address, and no key.
    pub fn new(id: &str, kind: ProviderKind) -> Self {
        Self {
            id: id.into(),
            kind,
            base_url: None,
            api_key_env: None,
            auth_header: None,
            headers: IndexMap::new(),
            secret_headers: IndexMap::new(),
            pass_headers: Vec::new(),
            region: None,
            project: None,
            api_version: None,
            profile: None,
            credentials_file: None,
            metadata_service: false,
            subscription: false,
            wires: None,
            pass_through: Vec::new(),
            script: None,
            retry: Retry::default(),
            limits: ProviderLimits::default(),
            place: None,
        }
    }

    /// Whether a request in this wire can be sent to it.
    pub fn speaks(&self, wire: Wire) -> bool {
        let takes_it =
            !self.subscription || self.kind.subscription().is_some_and(|(own, _)| own == wire);
        takes_it
            && self.kind.speaks(wire)
            && self.wires.as_ref().is_none_or(|wires| wires.contains(&wire))
    }

    pub(super) fn finish_reading(&mut self, place: Place, mistakes: &mut Mistakes) {
        let mut note =
            |key: &str, message: String| mistakes.push(place.under(&[key]).mistake(message));
        if self.id.is_empty() || self.id.contains('/') {
            note("id", format!("`{}` cannot be a provider's id. Use a name with no `/`.", self.id));
        }
        self.check_against_kind(&mut note);
        self.check_secrets(&mut note);
        let is_for_billing =
            |name: &&String| ACCOUNT_HEADERS.iter().any(|it| it.eq_ignore_ascii_case(name));
        if let Some(name) = self.pass_headers.iter().find(|name| !is_for_billing(name)) {
            let known = ACCOUNT_HEADERS.join(", ");
            note(
                "pass_headers",
                format!("an agent's `{name}` cannot be passed on. List any of: {known}."),
            );
        }
        if self.retry.backoff_cap_seconds < self.retry.backoff_base_seconds {
            note(
                "retry",
                "`backoff_cap_seconds` is below `backoff_base_seconds`. Raise it.".into(),
            );
        }
        for file in [&mut self.script, &mut self.credentials_file].into_iter().flatten() {
            *file = place.resolve(file);
        }
        self.place = Some(place);
    }

    fn check_against_kind(&self, note: &mut impl FnMut(&str, String)) {
        use ProviderKind::{AzureOpenai, Bedrock, Gemini, Script, Vertex};
        let special: [(&str, bool, &[ProviderKind], &str); 7] = [
            ("script", self.script.is_some(), &[Script], "`script`"),
            ("region", self.region.is_some(), &[Bedrock, Vertex], "`bedrock` or `vertex`"),
            (
                "metadata_service",
                self.metadata_service,
                &[Bedrock, Vertex],
                "`bedrock` or `vertex`",
            ),
            ("profile", self.profile.is_some(), &[Bedrock], "`bedrock`"),
            ("project", self.project.is_some(), &[Vertex], "`vertex`"),
            ("credentials_file", self.credentials_file.is_some(), &[Vertex], "`vertex`"),
            (
                "api_version",
                self.api_version.is_some(),
                &[AzureOpenai, Gemini, Vertex],
                "`azure_openai`, `gemini` or `vertex`",
            ),
        ];
        for (key, is_given, kinds, named) in special {
            if is_given && !kinds.contains(&self.kind) {
                note(key, format!("only a provider of kind {named} takes `{key}`. Remove it."));
            }
        }
        if self.kind == Script && self.script.is_none() {
            note(
                "kind",
                "a provider of kind `script` needs `script`: its file of replies. Add it.".into(),
            );
        }
        let is_spoken = |wire: &Wire| self.kind.speaks(*wire);
        if self.wires.as_ref().is_some_and(|wires| wires.is_empty() || !wires.iter().all(is_spoken))
        {
            let remedy =
                match Vec::from_iter(Wire::ALL.into_iter().filter(is_spoken).map(Wire::name)) {
                    names if names.is_empty() => "Remove it".into(),
                    names => format!("List one or more of: {}", names.join(", ")),
                };
            note(
                "wires",
                format!("`wires` can only narrow what this kind of provider speaks. {remedy}."),
            );
        }
    }

    /// No value is shown: a key pasted here by mistake must not reach a log.
    fn check_secrets(&self, note: &mut impl FnMut(&str, String)) {
        if !self.api_key_env.iter().all(|name| is_variable_name(name)) {
            note("api_key_env", "`api_key_env` takes the name of an environment variable, not a key. Put the key in a variable and name it here.".into());
        }
        if !self.secret_headers.values().all(|name| is_variable_name(name)) {
            note("secret_headers", "`secret_headers` takes the names of environment variables, not secrets. Put each in a variable and name it here.".into());
        }
        let has_key = self.api_key_env.is_some();
        if self.subscription && self.kind.subscription().is_none() {
            note(
                "subscription",
                "only the kinds `anthropic` and `openai_compatible` take a login. Remove it."
                    .into(),
            );
        } else if self.subscription && has_key {
            note(
                "subscription",
                "a provider takes either logins or a key. Make them two providers.".into(),
            );
        }
        if self.auth_header.is_some() && !has_key {
            note(
                "auth_header",
                "`auth_header` carries the key, and there is none. Add `api_key_env`.".into(),
            );
        }
        if has_key
            && (self.profile.is_some() || self.credentials_file.is_some() || self.metadata_service)
        {
            note(
                "api_key_env",
                "a provider takes either a key or its cloud's credentials. Remove one.".into(),
            );
        }
    }
}
