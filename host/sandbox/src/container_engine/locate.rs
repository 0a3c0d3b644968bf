//! Finds an engine's socket.

use std::path::{Path, PathBuf};

use tokio::net::UnixStream;

use super::EngineError;
use super::service::{Service, lacks_image, serve};
use crate::Host;

/// A container engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    /// Docker, or another engine that speaks its API.
    Docker,
    /// Podman.
    Podman,
}

/// Where to look for an engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EngineLocation {
    /// Where its own client would.
    Usual(EngineKind),
    /// At this socket and nowhere else.
    Socket(PathBuf),
}

impl EngineKind {
    /// Its name, which is also its client's.
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
        }
    }

    /// Whether its variable, such as `DOCKER_HOST`, is set.
    pub fn is_named_in(self, host: &Host) -> bool {
        self.named_socket(host).is_some()
    }

    fn variable(self) -> &'static str {
        match self {
            Self::Docker => "DOCKER_HOST",
            Self::Podman => "CONTAINER_HOST",
        }
    }

    fn named_socket(self, host: &Host) -> Option<Result<PathBuf, EngineError>> {
        let address = host.var(self.variable())?.to_string_lossy();
        let socket = address.strip_prefix("unix://").map(PathBuf::from);
        Some(socket.ok_or(EngineError::Remote(self.variable())))
    }

    /// The default places of its socket, best first.
    fn usual_sockets(self, host: &Host) -> Vec<PathBuf> {
        let under = |variable, name| host.folder(variable).map(|folder| folder.join(name));
        match self {
            Self::Docker => (under("XDG_RUNTIME_DIR", "docker.sock").into_iter())
                .chain(["/var/run/docker.sock".into()])
                .chain(under("HOME", ".docker/desktop/docker.sock"))
                .collect(),
            Self::Podman => {
                vec![
                    under("XDG_RUNTIME_DIR", "podman/podman.sock")
                        .unwrap_or(ROOT_PODMAN_SOCKET.into()),
                ]
            }
        }
    }
}

const ROOT_PODMAN_SOCKET: &str = "/run/podman/podman.sock";

/// Every place where an engine may listen. A process that can reach one can escape the sandbox.
pub(crate) fn sockets(host: &Host) -> impl Iterator<Item = PathBuf> {
    let own = [EngineKind::Docker, EngineKind::Podman].into_iter().flat_map(|kind| {
        kind.usual_sockets(host).into_iter().chain(kind.named_socket(host).and_then(Result::ok))
    });
    own.chain([ROOT_PODMAN_SOCKET, "/run/containerd", "/run/docker"].map(PathBuf::from))
}

impl EngineLocation {
    pub(super) async fn socket(
        &self,
        host: &Host,
        workspace: &Path,
        image: Option<&str>,
    ) -> Result<(PathBuf, Option<Service>), EngineError> {
        let kind = match self {
            Self::Socket(socket) => return Ok((socket.clone(), None)),
            Self::Usual(kind) => *kind,
        };
        if let Some(socket) = kind.named_socket(host) {
            return Ok((socket?, None));
        }
        let mut refusal = EngineError::NotFound { name: kind.name(), variable: kind.variable() };
        for socket in kind.usual_sockets(host).into_iter().filter(|socket| socket.exists()) {
            match UnixStream::connect(&socket).await {
                Ok(_) => return Ok((socket, None)),
                Err(error) => refusal = EngineError::NoAnswer { socket, cause: error.to_string() },
            }
        }
        match host.trusted_program("podman", workspace).filter(|_| kind == EngineKind::Podman) {
            Some(podman) => match image {
                Some(image) if lacks_image(&podman, host, image).await => {
                    Err(EngineError::NoImage { engine: kind.name(), image: image.into() })
                }
                _ => serve(&podman, host).await.map_err(EngineError::Service),
            },
            None => Err(refusal),
        }
    }
}
