//! The keys of `agent.sandbox` that choose a back end and bound a container.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place, SandboxSettings};

/// What `deploy/Dockerfile` is to be built as. No registry can supply this name.
const DEFAULT_IMAGE: &str = "localhost/checkrein-agents";

/// A sandbox back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SandboxKind {
    /// The kernel's own isolation, with no container engine.
    Native,
    /// A container of the local Docker.
    Docker,
    /// A container of the local Podman.
    Podman,
    /// A container of whatever engine listens at `socket`.
    DockerSocket,
    /// Reserved.
    K8sPod,
    /// Reserved.
    Firecracker,
}

/// A mode of the native sandbox, strongest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NativeMode {
    /// Full isolation, with or without bubblewrap.
    #[default]
    Namespaces,
    /// Landlock and seccomp, which protect nothing inside a writable workspace.
    Landlock,
    /// No isolation of files or of the network.
    None,
}

/// Which engine makes containers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContainerEngine {
    /// The one that `kind` names, or else the first that will do.
    Auto,
    /// Only Docker.
    Docker,
    /// Only Podman.
    Podman,
}

/// The `agent.sandbox.limits` block. An absent key inherits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerLimits {
    /// Memory and swap together, in MiB. Past it the kernel kills a process. The default is 4,096.
    #[schemars(range(min = 32, max = 16_777_216))]
    pub memory_mb: Option<u32>,
    /// Processor time, in cores. The default is 2.
    #[schemars(range(min = 0.01, max = 4096))]
    pub cpus: Option<f64>,
    /// Processes and threads. The default is 1,024.
    #[schemars(range(min = 16, max = 4_194_304))]
    pub processes: Option<u32>,
}

impl SandboxKind {
    /// Why it cannot be used, if it is only reserved.
    pub fn refusal(self) -> Option<String> {
        let name = match self {
            Self::K8sPod => "k8s_pod",
            Self::Firecracker => "firecracker",
            Self::Native | Self::Docker | Self::Podman | Self::DockerSocket => return None,
        };
        Some(format!(
            "the sandbox `{name}` is reserved and not implemented. \
             Use native, docker, podman or docker_socket."
        ))
    }
}

impl SandboxSettings {
    /// The image that a container is made of.
    pub fn image(&self) -> &str {
        self.image.as_deref().unwrap_or(DEFAULT_IMAGE)
    }

    pub(super) fn check_container(&self, place: &Place, mistakes: &mut Mistakes) {
        if let Some(refusal) = self.kind.and_then(SandboxKind::refusal) {
            mistakes.push(place.under(&["kind"]).mistake(refusal));
        }
        if !is_image_name(self.image()) {
            let message = format!(
                "{:?} cannot name an image. Give NAME or NAME:TAG, with NAME in lower case.",
                self.image()
            );
            mistakes.push(place.under(&["image"]).mistake(message));
        }
        if self.socket.as_ref().is_some_and(|it| it.to_string_lossy().contains("://")) {
            let message = "this is an address. Give the path of a Unix socket.";
            mistakes.push(place.under(&["socket"]).mistake(message));
        }
    }
}

/// The name becomes part of a request's path, which it must not be able to leave.
fn is_image_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-:@".contains(c))
    };
    let repository = name.split([':', '@']).next().unwrap_or_default();
    name.len() <= 512 && !repository.contains(char::is_uppercase) && name.split('/').all(is_part)
}
