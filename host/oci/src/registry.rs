//! Pushing and pulling.

use checkrein_config::authorities;
use checkrein_config::connection::{CA_FILE, CALL_TIMEOUT, CONNECT_TIMEOUT, ca_file};
use checkrein_model::{Digest, is_loopback};
use checkrein_runtime::Outline;
use docker_credential::DockerCredential;
use futures_util::TryStreamExt;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::errors::{DigestError, OciDistributionError, OciErrorCode};
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use reqwest::header::HeaderValue;

use crate::{OciError, SCHEME, artifact, file_name, reference};

/// A component that has the digest which its manifest gives.
pub struct Pulled {
    /// The entry that names exactly this.
    pub pinned: String,
    /// The name for a local copy.
    pub file_name: String,
    /// The manifest, as the registry sent it.
    pub manifest: Vec<u8>,
    /// The component.
    pub component: Vec<u8>,
}

struct Registry {
    client: Client,
    login: RegistryAuth,
    reference: Reference,
}

/// Pushes to what follows `oci://`, and returns the entry that names exactly this component.
pub async fn push(written: &str, component: &[u8], outline: &Outline) -> Result<String, OciError> {
    let registry = Registry::of(written)?;
    let Registry { client, login, reference } = &registry;
    let (manifest, config) = artifact::describe(component, outline, &file_name(reference));
    let pushing = async {
        client.auth(reference, login, RegistryOperation::Push).await?;
        for blob in [component, config.as_bytes()] {
            client.push_blob(reference, blob.to_vec(), &Digest::of(blob).to_string()).await?;
        }
        client
            .push_manifest_raw(
                reference,
                manifest.clone(),
                HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE),
            )
            .await
    };
    pushing.await.map_err(|error| registry.explain(error))?;
    Ok(registry.pinned(manifest.as_bytes()))
}

/// Pulls what follows `oci://`.
pub async fn pull(written: &str) -> Result<Pulled, OciError> {
    let registry = Registry::of(written)?;
    let Registry { client, login, reference } = &registry;
    let manifest = client.pull_manifest_raw(reference, login, &[OCI_IMAGE_MEDIA_TYPE]).await;
    let (manifest, _) = manifest.map_err(|error| registry.explain(error))?;
    reference.digest().map(|digest| artifact::verify(&manifest, digest)).transpose()?;

    let (layer, mut component) = (artifact::layer(&manifest)?, Vec::new());
    let chunks = client.pull_blob_stream(reference, &layer).await;
    let mut chunks = chunks.map_err(|error| registry.explain(error))?.stream;
    while let Some(chunk) =
        chunks.try_next().await.map_err(|error| registry.explain(error.into()))?
    {
        component.extend(chunk);
        if component.len() as i64 > layer.size {
            break;
        }
    }
    artifact::verify(&component, &layer.digest)?;
    let (pinned, file_name) = (registry.pinned(&manifest), file_name(reference));
    Ok(Pulled { pinned, file_name, manifest: manifest.into(), component })
}

impl Registry {
    /// Makes a client for a reference's registry. Plain HTTP is used only on loopback.
    fn of(written: &str) -> Result<Self, OciError> {
        let reference = reference(written)?;
        let host = reference.resolve_registry();
        let is_local = format!("http://{host}").parse().is_ok_and(|url| is_loopback(&url));
        let unusable =
            |cause: String| OciError::Local(CA_FILE, format!("{cause}. Give a PEM file"));
        let authority = ca_file().map(std::fs::read);
        let authority = authority.transpose().map_err(|error| unusable(error.to_string()))?;
        let authority =
            authority.map(|data| Certificate { encoding: CertificateEncoding::Pem, data });
        let named = (authorities::named().into_iter())
            .map(|it| Certificate { encoding: CertificateEncoding::Der, data: it.to_vec() });
        let config = ClientConfig {
            protocol: ClientProtocol::HttpsExcept(
                is_local.then(|| host.into()).into_iter().collect(),
            ),
            extra_root_certificates: named.chain(authority).collect(),
            // The library heeds the environment's proxies unless it is given one, so it gets one that no host uses.
            http_proxy: is_local.then(|| format!("http://{host}")),
            no_proxy: is_local.then(|| "*, 0.0.0.0/0, ::/0".into()),
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(CALL_TIMEOUT),
            ..ClientConfig::default()
        };
        let client = Client::try_from(config).map_err(|error| unusable(error.to_string()))?;
        Ok(Self { client, login: login(reference.registry()), reference })
    }

    fn pinned(&self, manifest: &[u8]) -> String {
        let Self { reference, .. } = self;
        format!(
            "{SCHEME}{}/{}@{}",
            reference.registry(),
            reference.repository(),
            Digest::of(manifest)
        )
    }

    fn explain(&self, error: OciDistributionError) -> OciError {
        use OciDistributionError as Cause;
        let (host, missing) =
            (self.reference.registry().into(), OciError::Missing(self.reference.whole()));
        match error {
            Cause::AuthenticationFailure(_)
            | Cause::UnauthorizedError { .. }
            | Cause::ServerError { code: 401 | 403, .. } => OciError::Unauthorized(host),
            Cause::ImageManifestNotFoundError(_) | Cause::ServerError { code: 404, .. } => missing,
            Cause::RegistryError { envelope, .. } => {
                match envelope.errors.first().map(|it| &it.code) {
                    Some(
                        OciErrorCode::ManifestUnknown
                        | OciErrorCode::NameUnknown
                        | OciErrorCode::BlobUnknown,
                    ) => missing,
                    Some(OciErrorCode::Denied | OciErrorCode::Unauthorized) => {
                        OciError::Unauthorized(host)
                    }
                    _ => OciError::BadResponse(envelope.to_string()),
                }
            }
            Cause::DigestError(_) => OciError::WrongDigest,
            Cause::IoError(error)
                if error.get_ref().is_some_and(|inner| inner.is::<DigestError>()) =>
            {
                OciError::WrongDigest
            }
            Cause::IoError(error) => OciError::Unreachable(host, error.to_string()),
            Cause::RequestError(error) => {
                OciError::Unreachable(host, checkrein_model::with_causes(&error.without_url()))
            }
            other => OciError::BadResponse(other.to_string()),
        }
    }
}

/// What `docker login` or `podman login` has kept for this one registry.
fn login(host: &str) -> RegistryAuth {
    let kept = docker_credential::get_credential(host)
        .or_else(|_| docker_credential::get_podman_credential(host));
    match kept {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            RegistryAuth::Basic(user, password)
        }
        Ok(DockerCredential::IdentityToken(_)) | Err(_) => RegistryAuth::Anonymous,
    }
}
