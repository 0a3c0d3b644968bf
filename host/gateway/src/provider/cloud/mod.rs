//! The credentials of a cloud, with which a provider that has no key signs its requests.

mod services;

use std::env;

use axum::http::{HeaderMap, Request};
use checkrein_config::Provider;
use checkrein_model::{Digest, Secret, with_causes};
use checkrein_wire::{ProviderKind, Site};
use reqsign_aws_v4::{self as aws, PayloadHash, PercentEncodingMode};
use reqsign_core::{Context, ProvideCredential, Signer};
use reqsign_google as google;
use reqwest::Url;

use crate::error::{ExchangeError, Outage};

const GOOGLE_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// The headers in which a signed request carries a secret.
const TOKEN_HEADERS: [&str; 2] = ["authorization", "x-amz-security-token"];

/// Finds credentials as the cloud's own tools do, and keeps them until they expire.
pub struct CloudSigner {
    provider: String,
    cloud: Cloud,
}

enum Cloud {
    Aws(Signer<aws::Credential>),
    Google(Signer<google::Credential>),
}

/// A provider's place in its cloud, with what is missing if neither its entry nor the environment gives it.
pub fn site(provider: &Provider) -> (Site, Option<String>) {
    let (regions, projects) = provider.kind.site_variables();
    let given = |own: &Option<String>, variables: &[&str]| {
        let all = own.clone().into_iter().chain(variables.iter().flat_map(env::var));
        all.map(|it| it.trim().to_owned()).find(|it| !it.is_empty())
    };
    let (region, project) = (given(&provider.region, regions), given(&provider.project, projects));
    let needs = |key, variables: &[&str]| {
        Some(format!(
            "the provider `{}` needs a {key}. Give it `{key}`, or set {}.",
            provider.id, variables[0]
        ))
    };
    let is_plain = |name: &String| name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    let signs = provider.api_key_env.is_none();
    let lack = match provider.kind {
        // The region becomes part of a host's name.
        _ if !region.iter().all(is_plain) => {
            needs("region", regions).map(|it| it + " Use a name such as `eu-west-1`.")
        }
        ProviderKind::Bedrock if region.is_none() && (signs || provider.base_url.is_none()) => {
            needs("region", regions)
        }
        ProviderKind::Vertex if project.is_none() && signs => needs("project", projects),
        _ => None,
    };
    (Site { kind: provider.kind, region, project, api_version: provider.api_version.clone() }, lack)
}

impl CloudSigner {
    /// None for a provider that has a key, or that is in no cloud.
    pub fn new(provider: &Provider, site: &Site) -> Option<Self> {
        let cloud = match provider.kind {
            _ if provider.api_key_env.is_some() => return None,
            ProviderKind::Bedrock => Cloud::Aws(aws_signer(provider, site.region.as_ref()?)),
            ProviderKind::Vertex => Cloud::Google(google_signer(provider)),
            _ => return None,
        };
        Some(Self { provider: provider.id.clone(), cloud })
    }

    /// Signs a POST. Returns the secrets that its headers then hold.
    pub async fn sign(
        &self,
        url: &Url,
        headers: &mut HeaderMap,
        body: &[u8],
    ) -> Result<Vec<Secret>, ExchangeError> {
        let request = Request::post(url.as_str()).body(()).map_err(ExchangeError::bad_request)?;
        // Only the headers that signing adds are signed, so a proxy on the way may change the others.
        let (mut head, ()) = request.into_parts();
        let signing = async {
            match &self.cloud {
                Cloud::Aws(signer) => {
                    head.extensions.insert(PayloadHash::new(Digest::of(body).hex())?);
                    signer.sign(&mut head, None).await
                }
                Cloud::Google(signer) => signer.sign(&mut head, None).await,
            }
        };
        signing.await.map_err(|error| self.failure(&error))?;
        let tokens = TOKEN_HEADERS.iter().filter_map(|name| head.headers.get(*name)?.to_str().ok());
        let secrets = tokens.map(|it| Secret::new(it.trim_start_matches("Bearer "))).collect();
        headers.extend(head.headers);
        Ok(secrets)
    }

    fn failure(&self, error: &reqsign_core::Error) -> ExchangeError {
        let remedy = match self.cloud {
            Cloud::Aws(_) => "Run `aws sso login`, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            Cloud::Google(_) => "Run `gcloud auth application-default login`",
        };
        let message = format!(
            "the provider `{}` has no credentials ({}). {remedy}, or give it `api_key_env`. For a machine's own \
             identity, set `metadata_service: true`.",
            self.provider,
            with_causes(error)
        );
        if error.is_retryable() {
            ExchangeError::Outage(Outage::Unreachable, message)
        } else {
            ExchangeError::no_key(message)
        }
    }
}

fn aws_signer(provider: &Provider, region: &str) -> Signer<aws::Credential> {
    let mut sources = aws::DefaultCredentialProvider::builder();
    if let Some(profile) = &provider.profile {
        sources = sources.with_profile(profile).no_env();
    }
    if !provider.metadata_service {
        sources = sources.no_imds().no_ecs();
    }
    let signing = aws::RequestSigner::new("bedrock", region)
        .with_percent_encoding_mode(PercentEncodingMode::Double);
    Signer::new(services::context(provider.metadata_service), sources.build(), signing)
}

fn google_signer(provider: &Provider) -> Signer<google::Credential> {
    let (context, usual) = (
        services::context(provider.metadata_service),
        google::DefaultCredentialProvider::builder(),
    );
    let signing = google::RequestSigner::new("aiplatform").with_scope(GOOGLE_SCOPE);
    match &provider.credentials_file {
        Some(file) => Signer::new(
            context,
            GoogleTokens(google::FileCredentialProvider::new(file.to_string_lossy())),
            signing,
        ),
        None if provider.metadata_service => {
            Signer::new(context, GoogleTokens(usual.build()), signing)
        }
        None => Signer::new(context, GoogleTokens(usual.no_vm_metadata().build()), signing),
    }
}

/// Exchanges a service account's key at the address that its file gives, as Google's own libraries do.
#[derive(Debug)]
struct GoogleTokens<P>(P);

impl<P: ProvideCredential<Credential = google::Credential>> ProvideCredential for GoogleTokens<P> {
    type Credential = google::Credential;

    async fn provide_credential(
        &self,
        context: &Context,
    ) -> reqsign_core::Result<Option<Self::Credential>> {
        let found = self.0.provide_credential(context).await?;
        let account = found.as_ref().and_then(google::Credential::service_account);
        let Some((account, address)) = account.and_then(|it| Some((it, it.token_uri()?))) else {
            return Ok(found);
        };
        let tokens = google::ServiceAccountTokenCredentialProvider::new(account.clone())
            .with_scope(GOOGLE_SCOPE);
        tokens.with_token_uri(address)?.provide_credential(context).await
    }
}
