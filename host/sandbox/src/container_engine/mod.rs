//! An engine that answers, and an image that it has.

pub(crate) mod limits;
mod locate;
mod service;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bollard::errors::Error as ApiError;
use bollard::{API_DEFAULT_VERSION, Docker};
use tokio::task::JoinSet;

pub(crate) use self::locate::sockets as engine_sockets;
pub use self::locate::{EngineKind, EngineLocation};
use self::service::{Service, keep_alive};
use crate::Host;

/// How long an engine has to accept a connection and say what it is.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long it has to begin its answer to any later request.
const REQUEST_TIMEOUT_SECONDS: u64 = 120;

/// Why an engine or an image cannot be used, and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// Nothing is in the usual places.
    #[error("no {name} engine was found. Install and start it, or set {variable} to its socket")]
    NotFound {
        /// The engine.
        name: &'static str,
        /// The variable that names its socket.
        variable: &'static str,
    },
    /// This variable names an engine that could not mount our files.
    #[error("{0} is not a unix:// address. Set it to the socket of an engine on this machine")]
    Remote(&'static str),
    /// The socket is missing, forbidden or not an engine's.
    #[error("no engine answers at {} ({cause}). Start it, and check that you may use the socket", socket.display())]
    NoAnswer {
        /// The socket.
        socket: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// It took too long.
    #[error("the engine did not answer in {} seconds. Restart it", HANDSHAKE_TIMEOUT.as_secs())]
    TimedOut,
    /// Podman is installed, and would not serve.
    #[error("`podman system service` failed ({0}). Check that `podman info` works")]
    Service(String),
    /// Images are never pulled.
    #[error(
        "{engine} has no image `{image}`. Build it with `{engine} build -t {image} deploy` in \
         Checkrein's source, or pull it, or name another as `agent.sandbox.image`"
    )]
    NoImage {
        /// The engine.
        engine: &'static str,
        /// The image.
        image: String,
    },
}

impl EngineError {
    /// The cause alone, to follow the engine's name.
    pub fn in_short(&self) -> String {
        match self {
            Self::NotFound { .. } => "was not found".into(),
            Self::Remote(_) => "is not on this machine".into(),
            Self::NoAnswer { .. } | Self::TimedOut | Self::Service(_) => "does not answer".into(),
            Self::NoImage { image, .. } => format!("lacks {image}"),
        }
    }
}

/// A container engine that has answered.
pub struct Engine {
    /// Which engine it reports itself to be.
    pub kind: EngineKind,
    /// Its release.
    pub version: String,
    /// Where it listens.
    pub socket: PathBuf,
    /// Whether it runs without root.
    pub rootless: bool,
    /// Plain sentences on the limits that it cannot enforce.
    pub gaps: Vec<String>,
    /// The resources for which it must be sent no limit.
    pub(crate) undelegated: Vec<limits::Resource>,
    pub(crate) client: Docker,
    _service: Option<(Service, JoinSet<()>)>,
}

/// An image that an engine has.
#[derive(Clone)]
pub struct Image {
    /// The engine.
    pub engine: Arc<Engine>,
    /// The name that it was asked for by.
    pub name: String,
    /// The image's id. The whole run uses it, even if the name is meanwhile given to another image.
    pub(crate) id: String,
    /// Its environment, as `NAME=value` lines.
    pub(crate) env: Vec<String>,
}

impl Engine {
    /// Finds an engine and agrees on a version of the API. No program in `workspace` is run.
    pub async fn connect(
        place: &EngineLocation,
        host: &Host,
        workspace: &Path,
    ) -> Result<Arc<Self>, EngineError> {
        Self::connect_for(place, host, workspace, None).await
    }

    /// Finds an engine and an image in it. No service is started for an image that is not there.
    pub async fn find_image(
        place: &EngineLocation,
        host: &Host,
        workspace: &Path,
        name: &str,
    ) -> Result<Image, EngineError> {
        Self::connect_for(place, host, workspace, Some(name)).await?.image(name).await
    }

    async fn connect_for(
        place: &EngineLocation,
        host: &Host,
        workspace: &Path,
        image: Option<&str>,
    ) -> Result<Arc<Self>, EngineError> {
        let connect = async {
            let (socket, service) = place.socket(host, workspace, image).await?;
            let engine = Self::handshake(socket.clone(), service).await;
            engine
                .map(Arc::new)
                .map_err(|error| EngineError::NoAnswer { socket, cause: innermost_cause(&error) })
        };
        tokio::time::timeout(HANDSHAKE_TIMEOUT, connect).await.map_err(|_| EngineError::TimedOut)?
    }

    async fn handshake(socket: PathBuf, service: Option<Service>) -> Result<Self, ApiError> {
        let client = Docker::connect_with_unix(
            &socket.to_string_lossy(),
            REQUEST_TIMEOUT_SECONDS,
            API_DEFAULT_VERSION,
        )?
        .negotiate_version()
        .await?;
        let (version, info) = tokio::try_join!(client.version(), client.info())?;
        let is_podman = version.components.iter().flatten().any(|it| it.name.contains("Podman"));
        let rootless = info.security_options.iter().flatten().any(|it| it == "name=rootless");
        let delegated = (is_podman && rootless).then(limits::delegated_controllers).flatten();
        let undelegated = delegated.as_deref().map(limits::undelegated);
        Ok(Self {
            kind: if is_podman { EngineKind::Podman } else { EngineKind::Docker },
            version: version.version.unwrap_or_default(),
            socket,
            rootless,
            gaps: limits::gaps(&undelegated.clone().unwrap_or_else(|| limits::reported(&info))),
            undelegated: undelegated.unwrap_or_default(),
            _service: service.map(|service| (service, keep_alive(client.clone()))),
            client,
        })
    }

    /// Looks an image up. It is never pulled.
    pub async fn image(self: &Arc<Self>, name: &str) -> Result<Image, EngineError> {
        let found = self.client.inspect_image(name).await.map_err(|error| match error {
            ApiError::DockerResponseServerError { status_code: 404, .. } => {
                EngineError::NoImage { engine: self.kind.name(), image: name.into() }
            }
            other => EngineError::NoAnswer {
                socket: self.socket.clone(),
                cause: innermost_cause(&other),
            },
        })?;
        Ok(Image {
            engine: Arc::clone(self),
            name: name.into(),
            id: found.id.unwrap_or(name.into()),
            env: found.config.and_then(|config| config.env).unwrap_or_default(),
        })
    }
}

/// The innermost cause of an error, since the library's own message often says only that a request failed.
pub(crate) fn innermost_cause(error: &ApiError) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
