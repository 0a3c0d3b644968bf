//! What an engine is asked to make. Anyone who may use the engine can read it, so it holds
//! neither the command nor its variables: those reach the helper on its input.

use std::path::PathBuf;

use bollard::models::{
    ContainerCreateBody, HealthConfig, HostConfig, HostConfigLogConfig, MountBindOptions, MountType,
};
use rustix::process::{getgid, getuid};

use super::binds::{Bind, Binds, binds};
use super::{helper_bundle, sweep};
use crate::container_engine::limits::Resource;
use crate::container_engine::{EngineKind, Image};
use crate::linux::plan::{Mount, PORTS, Plan, mounts};
use crate::{Error, Limits};

const CPU_PERIOD_MICROSECONDS: i64 = 100_000;

pub(super) struct ContainerSpec {
    pub plan: Plan,
    pub image: Image,
    limits: Limits,
    entrypoint: Vec<String>,
    binds: Binds,
}

impl ContainerSpec {
    pub fn new(plan: Plan, image: Image, limits: Limits) -> Result<Self, Error> {
        let helper_bundle = plan.folder.root.join("kit");
        let entrypoint =
            helper_bundle::create(&plan.helper, &helper_bundle).map_err(Error::RunFolder)?;
        let mut mounts = mounts(&plan).map_err(Error::RunFolder)?;
        plan.do_without_link_mounts();
        mounts.insert(helper_bundle::INSIDE.into(), Mount::Read(helper_bundle));
        // A socket that nobody has bound is left out.
        let sockets = plan.forwards(PORTS).into_iter().map(|(_, socket)| PathBuf::from(socket));
        mounts.extend(sockets.map(|socket| (socket.clone(), Mount::ReadIfThere(socket))));
        let binds = binds(&plan, &mounts).map_err(Error::RunFolder)?;
        let is_podman = image.engine.kind == EngineKind::Podman;
        for path in binds.iter().flat_map(|(target, bind)| [target, &bind.source]) {
            // Podman splits a bind at colons, and would mount something else.
            if path.to_str().is_none_or(|text| is_podman && text.contains(':')) {
                return Err(Error::Unmountable(path.clone()));
            }
        }
        Ok(Self { plan, image, limits, entrypoint, binds })
    }

    /// A container in which the helper gets these further arguments.
    pub fn body(&self, arguments: Vec<String>) -> ContainerCreateBody {
        let engine = &self.image.engine;
        let user = match (engine.kind, engine.rootless) {
            // There the caller is the container's root.
            (EngineKind::Docker, true) => "0:0".into(),
            _ => format!("{}:{}", getuid().as_raw(), getgid().as_raw()),
        };
        ContainerCreateBody {
            image: Some(self.image.id.clone()),
            entrypoint: Some([self.entrypoint.clone(), arguments].concat()),
            hostname: Some("sandbox".into()),
            user: Some(user),
            working_dir: Some("/".into()),
            labels: Some(sweep::labels()),
            healthcheck: Some(HealthConfig { test: Some(vec!["NONE".into()]), ..<_>::default() }),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            open_stdin: Some(true),
            // The engine then closes the helper's input, which ends the process tree, whenever our
            // connection closes.
            stdin_once: Some(true),
            host_config: Some(self.with_binds(self.confinement())),
            ..<_>::default()
        }
    }

    fn confinement(&self) -> HostConfig {
        let (engine, limits) = (&self.image.engine, self.limits);
        let limit = |resource, most: i64| (!engine.undelegated.contains(&resource)).then_some(most);
        let memory = limit(Resource::Memory, i64::from(limits.memory_mb) << 20);
        HostConfig {
            auto_remove: Some(true),
            network_mode: Some("none".into()),
            ipc_mode: Some("private".into()),
            readonly_rootfs: Some(true),
            cap_drop: Some(vec!["ALL".into()]),
            // Labels are disabled since, under SELinux, the alternative is to relabel the user's files.
            security_opt: Some(vec!["no-new-privileges".into(), "label=disable".into()]),
            userns_mode: (engine.kind == EngineKind::Podman && engine.rootless)
                .then(|| "keep-id".into()),
            // The helper must be the first process, which no command can signal.
            init: Some(false),
            memory,
            memory_swap: memory,
            cpu_period: limit(Resource::Cpu, CPU_PERIOD_MICROSECONDS),
            cpu_quota: limit(Resource::Cpu, (limits.cpus * CPU_PERIOD_MICROSECONDS as f64) as i64),
            pids_limit: limit(Resource::Processes, limits.processes.into()),
            // What an agent prints may hold secrets.
            log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
            ..<_>::default()
        }
    }

    /// A read-only bind leaves out the mounts under it, which would stay writable.
    fn with_binds(&self, config: HostConfig) -> HostConfig {
        let binds = self.binds.iter().filter(|(_, bind)| !bind.is_optional || bind.source.exists());
        match self.image.engine.kind {
            EngineKind::Docker => {
                let mounts =
                    binds.map(|(target, Bind { source, writable, .. })| bollard::models::Mount {
                        typ: Some(MountType::BIND),
                        source: Some(source.display().to_string()),
                        target: Some(target.display().to_string()),
                        read_only: Some(!writable),
                        bind_options: Some(MountBindOptions {
                            non_recursive: Some(!writable),
                            ..<_>::default()
                        }),
                        ..<_>::default()
                    });
                HostConfig { mounts: Some(mounts.collect()), ..config }
            }
            // Podman gets `binds`, since it would also read `mounts` as text, split at commas and at
            // equals signs.
            EngineKind::Podman => {
                let binds = binds.map(|(target, Bind { source, writable, .. })| {
                    let options = if *writable { "rw,rbind" } else { "ro,bind" };
                    format!("{}:{}:{options}", source.display(), target.display())
                });
                HostConfig { binds: Some(binds.collect()), ..config }
            }
        }
    }
}
