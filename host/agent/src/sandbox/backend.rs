//! Chooses what a run's sandbox is made with.

use std::path::Path;

use checkrein_config::{
    ContainerEngine, ContainerLimits, NativeMode, SandboxKind, SandboxSettings,
};
use checkrein_sandbox::{
    Engine, EngineKind, EngineLocation, Host, Image, Limits, Mode, Sandbox, Spec,
};

use crate::RunError;

/// Where a socket is usually mounted, whichever engine is behind it.
const MOUNTED_SOCKET: &str = "/var/run/docker.sock";

/// What a sandbox is made with, and why.
#[derive(Clone)]
pub struct BackendChoice {
    /// The image, unless the sandbox is native.
    pub image: Option<Image>,
    /// What bounds a container.
    pub limits: Limits,
    /// Why this back end was chosen, in a few words.
    pub why: String,
}

impl BackendChoice {
    /// Takes the first engine that answers and has the image. Without one, the sandbox is native
    /// only if no kind is named.
    pub async fn choose(settings: &SandboxSettings, workspace: &Path) -> Result<Self, RunError> {
        if let Some(refusal) = settings.kind.and_then(SandboxKind::refusal) {
            return Err(RunError::Backend(refusal));
        }
        let (host, limits) = (Host::current(), Self::limits(settings));
        let mut passed = Vec::new();
        for (label, place) in Self::candidates(settings, &host) {
            match Engine::find_image(&place, &host, workspace, settings.image()).await {
                Ok(image) => {
                    let how = match settings.kind {
                        Some(SandboxKind::DockerSocket) => "as configured",
                        _ if settings.socket.is_some() => {
                            "`socket` is only for the kind docker_socket"
                        }
                        Some(_) => "as configured",
                        None => "the first engine that has the image",
                    };
                    let why = format!("{}; {how}", image.name);
                    return Ok(Self { image: Some(image), limits, why });
                }
                Err(cause) if settings.kind.is_some() => {
                    return Err(RunError::Backend(format!(
                        "the sandbox must be a container, as `agent.sandbox.kind` says, but {cause}."
                    )));
                }
                Err(cause) => passed.push(format!("{label} {}", cause.in_short())),
            }
        }
        let why = if passed.is_empty() { "as configured".into() } else { passed.join(", ") };
        let unlimited = if settings.limits == ContainerLimits::default() {
            ""
        } else {
            "; `agent.sandbox.limits` do not apply"
        };
        Ok(Self { image: None, limits, why: format!("native; {why}{unlimited}") })
    }

    /// Where these settings look for an engine, in order, each with its name.
    pub fn candidates(
        settings: &SandboxSettings,
        host: &Host,
    ) -> Vec<(&'static str, EngineLocation)> {
        let engine_kinds: &[EngineKind] = match (settings.kind, settings.engine) {
            (Some(SandboxKind::Native | SandboxKind::K8sPod | SandboxKind::Firecracker), _) => &[],
            (Some(SandboxKind::DockerSocket), engine) => {
                let is_podman = engine == Some(ContainerEngine::Podman);
                let engine_kind = if is_podman { EngineKind::Podman } else { EngineKind::Docker };
                let socket = settings.socket.clone().map(EngineLocation::Socket);
                let named =
                    engine_kind.is_named_in(host).then_some(EngineLocation::Usual(engine_kind));
                let place =
                    socket.or(named).unwrap_or(EngineLocation::Socket(MOUNTED_SOCKET.into()));
                return vec![("docker_socket", place)];
            }
            (_, Some(ContainerEngine::Docker)) => &[EngineKind::Docker],
            (_, Some(ContainerEngine::Podman)) | (Some(SandboxKind::Podman), _) => {
                &[EngineKind::Podman]
            }
            (Some(SandboxKind::Docker), _) => &[EngineKind::Docker],
            (None, _) => &[EngineKind::Docker, EngineKind::Podman],
        };
        engine_kinds
            .iter()
            .map(|engine_kind| (engine_kind.name(), EngineLocation::Usual(*engine_kind)))
            .collect()
    }

    /// The weakest mode that these settings accept.
    pub fn weakest(settings: &SandboxSettings) -> Mode {
        match settings.weakest.unwrap_or_default() {
            NativeMode::Namespaces => Mode::Namespaces,
            NativeMode::Landlock => Mode::Landlock,
            NativeMode::None => Mode::Bare,
        }
    }

    fn limits(settings: &SandboxSettings) -> Limits {
        let ContainerLimits { memory_mb, cpus, processes } = settings.limits;
        Limits {
            memory_mb: memory_mb.unwrap_or(4096),
            cpus: cpus.unwrap_or(2.0),
            processes: processes.unwrap_or(1024),
        }
    }

    /// Makes a sandbox.
    pub async fn make(&self, spec: Spec) -> Result<Box<dyn Sandbox>, RunError> {
        Ok(match self.image.clone() {
            Some(image) => {
                checkrein_sandbox::container(spec, Host::current(), image, self.limits).await?
            }
            None => checkrein_sandbox::native(spec).await?,
        })
    }
}
