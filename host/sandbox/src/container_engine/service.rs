//! Has Podman serve a socket, where none is served already.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use bollard::Docker;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::task::JoinSet;

use crate::Host;
use crate::private_folder::private_folder;

/// How long a private service waits for a request before it exits. So it ends even if we are
/// killed, and only after it has cleared up.
const IDLE: Duration = Duration::from_secs(30);

/// A `podman system service` for us alone. It is killed when dropped.
pub(super) struct Service {
    _process: Child,
    _folder: TempDir,
}

/// Whether Podman says that it has no such image. That takes a twentieth of the time of asking a new service.
pub(super) async fn lacks_image(podman: &Path, host: &Host, image: &str) -> bool {
    let mut command = Command::new(podman);
    command.args(["image", "exists", "--", image]).env_clear().envs(&host.env).current_dir("/");
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    output
        .is_ok_and(|it| it.status.code() == Some(1) && it.stdout.is_empty() && it.stderr.is_empty())
}

pub(super) async fn serve(
    podman: &Path,
    host: &Host,
) -> Result<(PathBuf, Option<Service>), String> {
    let folder = private_folder("checkrein-podman-", "/tmp".as_ref());
    let folder = folder.map_err(|error| error.to_string())?;
    let socket = folder.path().join("podman.sock");
    let mut command = std::process::Command::new(podman);
    command.args(["system", "service", "--time", &IDLE.as_secs().to_string()]);
    command.arg(format!("unix://{}", socket.display())).env_clear().envs(&host.env);
    // In a process group of its own it does not get Ctrl-C, and so is still there to remove the container.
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

/// Keeps the service from going idle, until the result is dropped.
pub(super) fn keep_alive(client: Docker) -> JoinSet<()> {
    let mut task = JoinSet::new();
    task.spawn(async move {
        loop {
            tokio::time::sleep(IDLE / 6).await;
            let _ = client.ping().await;
        }
    });
    task
}
