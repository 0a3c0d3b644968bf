//! Finds an engine's socket, or has Podman serve one.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

use super::Unusable;
use crate::Host;

/// How long a private service waits for a request before it exits. So it ends even if we are
/// killed, and only after it has cleared up.
pub(super) const IDLE: Duration = Duration::from_secs(30);

/// A container engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brand {
    /// Docker, or another engine that speaks its API.
    Docker,
    /// Podman.
    Podman,
}

/// Where to look for an engine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// Where its own client would.
    Usual(Brand),
    /// At this socket and nowhere else.
    Socket(PathBuf),
}

/// A `podman system service` for us alone. It is killed when dropped.
pub(super) struct Service {
    _process: Child,
    _folder: TempDir,
}

impl Brand {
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

    fn named_socket(self, host: &Host) -> Option<Result<PathBuf, Unusable>> {
        let address = host.var(self.variable())?.to_string_lossy();
        let socket = address.strip_prefix("unix://").map(PathBuf::from);
        Some(socket.ok_or(Unusable::Remote(self.variable())))
    }

    /// Best first.
    fn usual_sockets(self, host: &Host) -> Vec<PathBuf> {
        let under = |variable, name| host.folder(variable).map(|folder| folder.join(name));
        match self {
            Self::Docker => (under("XDG_RUNTIME_DIR", "docker.sock").into_iter())
                .chain(["/var/run/docker.sock".into()])
                .chain(under("HOME", ".docker/desktop/docker.sock"))
                .collect(),
            Self::Podman => {
                vec![under("XDG_RUNTIME_DIR", "podman/podman.sock").unwrap_or(ROOTS_PODMAN.into())]
            }
        }
    }
}

const ROOTS_PODMAN: &str = "/run/podman/podman.sock";

/// Every place where an engine may listen. Whoever reaches one is out of the sandbox.
pub(crate) fn sockets(host: &Host) -> impl Iterator<Item = PathBuf> {
    let own = [Brand::Docker, Brand::Podman].into_iter().flat_map(|brand| {
        brand.usual_sockets(host).into_iter().chain(brand.named_socket(host).and_then(Result::ok))
    });
    own.chain([ROOTS_PODMAN, "/run/containerd", "/run/docker"].map(PathBuf::from))
}

impl Whereabouts {
    pub(super) async fn socket(
        &self,
        host: &Host,
        workspace: &Path,
    ) -> Result<(PathBuf, Option<Service>), Unusable> {
        let brand = match self {
            Self::Socket(socket) => return Ok((socket.clone(), None)),
            Self::Usual(brand) => *brand,
        };
        if let Some(socket) = brand.named_socket(host) {
            return Ok((socket?, None));
        }
        let mut refusal = Unusable::Absent { name: brand.name(), variable: brand.variable() };
        for socket in brand.usual_sockets(host).into_iter().filter(|socket| socket.exists()) {
            match UnixStream::connect(&socket).await {
                Ok(_) => return Ok((socket, None)),
                Err(error) => refusal = Unusable::Silent { socket, cause: error.to_string() },
            }
        }
        match host.trusted_program("podman", workspace).filter(|_| brand == Brand::Podman) {
            Some(podman) => serve(&podman, host).await.map_err(Unusable::Service),
            None => Err(refusal),
        }
    }
}

async fn serve(podman: &Path, host: &Host) -> Result<(PathBuf, Option<Service>), String> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new()
        .prefix("checkrein-podman-")
        .permissions(private)
        .tempdir_in("/tmp");
    let folder = folder.map_err(|error| error.to_string())?;
    let socket = folder.path().join("podman.sock");
    let mut command = std::process::Command::new(podman);
    command.args(["system", "service", "--time", &IDLE.as_secs().to_string()]);
    command.arg(format!("unix://{}", socket.display())).env_clear().envs(&host.env);
    // In a group of its own it misses Ctrl-C, and is still there to remove the container.
    command.process_group(0).current_dir("/").stdin(Stdio::null()).stdout(Stdio::null());
    let log = folder.path().join("log");
    command.stderr(std::fs::File::create(&log).map_err(|error| error.to_string())?);
    let process = Command::from(command).kill_on_drop(true).spawn();
    let mut process = process.map_err(|error| error.to_string())?;
    while UnixStream::connect(&socket).await.is_err() {
        if let Ok(status) = tokio::time::timeout(Duration::from_millis(10), process.wait()).await {
            let mut said = String::new();
            if let Ok(file) = tokio::fs::File::open(log).await {
                let _ = file.take(2000).read_to_string(&mut said).await;
            }
            let status = status.map_err(|error| error.to_string())?;
            return Err(format!("{status}: {}", said.trim()));
        }
    }
    Ok((socket, Some(Service { _process: process, _folder: folder })))
}
