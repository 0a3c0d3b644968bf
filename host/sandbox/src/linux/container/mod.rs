//! The sandbox that Docker or Podman enforces. Each command gets a container of its own.

mod attach;
mod binds;
mod helper_bundle;
mod spec;
mod sweep;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::io::AsyncReadExt;

use self::spec::ContainerSpec;
use super::helper::{FIND_ARG, NamespaceSetup, Role};
use super::plan::{PORTS, Plan, System};
use crate::container_engine::Image;
use crate::{Command, Error, GitSync, Host, Isolation, Limits, Mechanism, Process, Sandbox, Spec};

/// Makes a sandbox of an image. [`Spec::program`] is looked up in the image.
pub async fn container(
    mut spec: Spec,
    host: Host,
    image: Image,
    limits: Limits,
) -> Result<Box<dyn Sandbox>, Error> {
    sweep::sweep(&image.engine).await;
    spec.hidden.push(image.engine.socket.clone());
    let program = spec.program.clone();
    let own_shell = spec.env.iter().find(|(name, _)| name == "SHELL").map(|(_, it)| it.clone());
    let planning = tokio::task::spawn_blocking(move || {
        let plan = Plan::new(&spec, &host, System::Image(&image.env))?;
        ContainerSpec::new(plan, image, limits)
    });
    let container_spec =
        Arc::new(planning.await.map_err(|error| Error::Start(io::Error::other(error)))??);

    // This also tries the container out, so that an engine that cannot start it says so now.
    let wanted: Vec<_> = [Path::new(BASH)].into_iter().chain(program.as_deref()).collect();
    let found = find(&container_spec, &wanted).await?;
    let ContainerSpec { image, plan, .. } = &*container_spec;
    let agent = found.get(1).cloned().flatten();
    if let (Some(program), None) = (program, &agent) {
        return Err(Error::NotInImage { program, image: image.name.clone() });
    }
    let shell = if found.first().is_some_and(Option::is_some) { BASH } else { "/bin/sh" };
    let shell = own_shell.unwrap_or(shell.into());
    let gaps = [image.engine.gaps.clone(), plan.gaps.clone()].concat();
    let isolation = Isolation {
        mechanism: Mechanism::Container(image.engine.kind),
        gaps,
        hidden: plan.hidden(),
        writable: Some(plan.writable()),
    };
    Ok(Box::new(Container { container_spec, isolation, shell, agent }))
}

impl Image {
    /// Where each program is in the image, by its `PATH`. It starts a container to look.
    pub async fn find_programs(
        self,
        names: &[&Path],
        helper: PathBuf,
        limits: Limits,
    ) -> Result<Vec<Option<PathBuf>>, Error> {
        let empty = tempfile::tempdir().map_err(Error::RunFolder)?;
        let spec = Spec { workspace: empty.path().into(), helper, ..Spec::default() };
        let plan = Plan::new(&spec, &Host::current(), System::Image(&self.env))?;
        find(&Arc::new(ContainerSpec::new(plan, self, limits)?), names).await
    }
}

const BASH: &str = "/bin/bash";

async fn find(
    container_spec: &Arc<ContainerSpec>,
    names: &[&Path],
) -> Result<Vec<Option<PathBuf>>, Error> {
    let names = names.iter().map(|name| name.to_string_lossy().into_owned());
    let arguments = [FIND_ARG.into()].into_iter().chain(names).collect();
    let Process { mut stdout, mut stderr, mut tree } =
        attach::start(container_spec, arguments, Vec::new()).map_err(Error::Start)?;
    let (mut found, mut said) = (String::new(), String::new());
    let (code, ..) = tokio::try_join!(
        tree.wait(),
        stdout.read_to_string(&mut found),
        stderr.read_to_string(&mut said)
    )
    .map_err(Error::Start)?;
    serde_json::from_str(&found).map_err(|_| Error::Container {
        image: container_spec.image.name.clone(),
        cause: format!("status {code}: {}", said.trim()),
    })
}

struct Container {
    container_spec: Arc<ContainerSpec>,
    isolation: Isolation,
    shell: String,
    /// Where the agent is in the image.
    agent: Option<PathBuf>,
}

impl Sandbox for Container {
    fn isolation(&self) -> &Isolation {
        &self.isolation
    }

    fn home(&self) -> &Path {
        &self.container_spec.plan.folder.home
    }

    fn gateway_socket(&self) -> &Path {
        &self.container_spec.plan.folder.socket
    }

    fn proxy_socket(&self) -> &Path {
        &self.container_spec.plan.folder.proxy_socket
    }

    fn inbound_socket(&self) -> &Path {
        &self.container_spec.plan.folder.inbound_socket
    }

    fn gateway_url(&self) -> String {
        format!("http://127.0.0.1:{}", PORTS.gateway)
    }

    fn git_sync(&self) -> GitSync {
        self.container_spec.plan.git_sync()
    }

    fn spawn(&self, mut command: Command) -> Result<Process, Error> {
        if command.argv.is_empty() {
            return Err(Error::EmptyCommand);
        }
        command.env.insert(0, ("SHELL".into(), self.shell.clone()));
        let plan = &self.container_spec.plan;
        let mut request = plan.helper_request(
            &command,
            Role::Init { forwards: plan.forwards(PORTS), setup: NamespaceSetup::Done },
            PORTS,
        );
        if let Some(commands) = &mut request.commands {
            commands.agent = self.agent.clone().map(Into::into);
        }
        let request = request.encode(&command.stdin).map_err(Error::Start)?;
        // `Jobs` finds the helper by this argument.
        attach::start(&self.container_spec, vec![self.home().to_string_lossy().into()], request)
            .map_err(Error::Start)
    }
}
