//! The sandbox that needs no container engine.

mod bubblewrap;
mod fallback;
mod remedy;

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{io, process};

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::bubblewrap::Bubblewrap;
use super::forward::forward;
use super::helper::{Confinement, KernelSupport, MountStep, NamespaceSetup, Role};
use super::plan::{Access, Mount, Mounts, PORTS, Plan, Ports, System, mounts, with_link_mounts};
use crate::{
    Command, Error, GitSync, HELPER_ARG, Host, Isolation, Mechanism, Mode, Process, Sandbox, Spec,
};

/// A trial takes milliseconds. This only bounds one that hangs.
const TRIAL: Duration = Duration::from_secs(20);

/// Makes the strongest sandbox that works on this machine, unless that is weaker than
/// [`Spec::weakest`]. Show the user its gaps.
///
/// Without namespaces this process is made non-dumpable, so that commands cannot read the keys
/// in its environment and memory.
pub async fn native(spec: Spec) -> Result<Box<dyn Sandbox>, Error> {
    native_on(spec, Host::current()).await
}

/// Like [`native`], on the given host.
pub async fn native_on(spec: Spec, host: Host) -> Result<Box<dyn Sandbox>, Error> {
    if spec.commands.is_some()
        && (host.mode == Mode::Bare || !KernelSupport::probe().limits_files())
    {
        return Err(Error::CommandAllowlist);
    }
    let (plan_host, weakest) = (host.clone(), spec.weakest);
    let plan =
        tokio::task::spawn_blocking(move || Plan::new(&spec, &plan_host, System::Host)).await;
    let plan = Arc::new(plan.map_err(|error| Error::Start(io::Error::other(error)))??);
    let cause = match Native::with_namespaces(&plan, &host).await? {
        Ok(sandbox) => return Ok(Box::new(sandbox)),
        Err(cause) => cause,
    };
    let kernel =
        if host.mode == Mode::Bare { KernelSupport::default() } else { KernelSupport::probe() };
    let mode = if kernel.limits_files() { Mode::Landlock } else { Mode::Bare };
    if mode > weakest {
        return Err(Error::NoIsolation {
            cause,
            remedy: remedy::here(),
            fallback: Mechanism::Native(mode).name(),
        });
    }
    Ok(Box::new(Native::fallback(plan, kernel, mode, format!("{cause} {}", remedy::here())).await?))
}

/// Mounts, as a helper makes them.
fn steps(mounts: &Mounts) -> Vec<(OsString, MountStep)> {
    let step = |(path, mount): (&PathBuf, &Mount)| {
        let step = match mount {
            Mount::Read(source) => MountStep::Read(source.into()),
            Mount::ReadIfThere(source) => MountStep::ReadIfThere(source.into()),
            Mount::Write(source) => MountStep::Write(source.into()),
            Mount::Pin => MountStep::Write(path.into()),
            Mount::Link(text) => MountStep::Link(text.into()),
            Mount::Empty => MountStep::Empty,
            Mount::Proc => MountStep::Proc,
            Mount::Dev => MountStep::Dev,
        };
        (path.into(), step)
    };
    mounts.iter().map(step).collect()
}

enum Enforcer {
    Bubblewrap(Bubblewrap),
    Helper(NamespaceSetup),
    /// The commands share the host's network, so one forwarder here serves them all.
    Kernel {
        confinement: Confinement,
        _forwarder: JoinSet<()>,
    },
}

struct Native {
    plan: Arc<Plan>,
    enforcer: Enforcer,
    isolation: Isolation,
    ports: Ports,
}

impl Native {
    /// The inner error says why neither bubblewrap nor the helper can make namespaces.
    async fn with_namespaces(plan: &Arc<Plan>, host: &Host) -> Result<Result<Self, String>, Error> {
        if host.mode > Mode::Namespaces {
            return Ok(Err("Namespaces were not asked for.".into()));
        }
        let plain = mounts(plan).map_err(Error::RunFolder)?;
        let linked = with_link_mounts(plain.clone(), plan).map_err(Error::RunFolder)?;
        let mut causes = Vec::new();
        let bwrap = host
            .trusted_program("bwrap", &plan.workspace)
            .filter(|_| host.mode == Mode::Bubblewrap);
        if let Some(program) = bwrap {
            let enforcer =
                Enforcer::Bubblewrap(Bubblewrap::with_helper(&program, plan, linked.clone()));
            if let Ok(sandbox) = Self::after_trial(plan, enforcer, Mode::Bubblewrap).await {
                return Ok(Ok(sandbox));
            }
            // Some systems let bubblewrap mount, but not the programs that it starts.
            match Self::after_trial(
                plan,
                Enforcer::Bubblewrap(Bubblewrap::alone(&program, plain)),
                Mode::Bubblewrap,
            )
            .await
            {
                Ok(sandbox) => {
                    plan.do_without_link_mounts();
                    return Ok(Ok(sandbox));
                }
                Err(cause) => causes.push(format!("Bubblewrap does not work ({cause}).")),
            }
        }
        let sockets = plan
            .forwards(PORTS)
            .into_iter()
            .map(|(_, it)| (it.clone(), MountStep::ReadIfThere(it)));
        let steps = steps(&linked).into_iter().chain(sockets).collect();
        let setup = NamespaceSetup::Whole { root: plan.folder.new_root.clone().into(), steps };
        Ok(Self::after_trial(plan, Enforcer::Helper(setup), Mode::Namespaces).await.map_err(
            |cause| {
                causes.push(format!("The kernel gives no namespaces ({cause})."));
                causes.join(" ")
            },
        ))
    }

    /// Builds the whole sandbox once, since a system may refuse any step of it.
    async fn after_trial(plan: &Arc<Plan>, enforcer: Enforcer, mode: Mode) -> Result<Self, String> {
        let isolation = Isolation {
            mechanism: Mechanism::Native(mode),
            gaps: plan.gaps.clone(),
            hidden: plan.hidden(),
            writable: Some(plan.writable()),
        };
        let sandbox = Self { plan: Arc::clone(plan), enforcer, isolation, ports: PORTS };
        let trial = async {
            let (mut process, mut said) = (sandbox.start(Command::default())?, String::new());
            let _ = process.stderr.read_to_string(&mut said).await;
            match (process.tree.wait().await?, said.trim()) {
                (0, _) => Ok(()),
                (code, "") => Err(io::Error::other(format!("it exited with {code}"))),
                (_, said) => Err(io::Error::other(said)),
            }
        };
        let ended =
            tokio::time::timeout(TRIAL, trial).await.unwrap_or_else(|late| Err(late.into()));
        ended.map(|()| sandbox).map_err(|error| error.to_string())
    }

    async fn fallback(
        plan: Arc<Plan>,
        kernel: KernelSupport,
        mode: Mode,
        why: String,
    ) -> Result<Self, Error> {
        set_dumpable_behavior(DumpableBehavior::NotDumpable)
            .map_err(|it| Error::Start(it.into()))?;
        plan.do_without_mounts();
        let mut forwarder = JoinSet::new();
        let folder = &plan.folder;
        let ports = Ports {
            gateway: listen(&mut forwarder, plan.gateway.then_some(&folder.socket)).await?,
            proxy: listen(&mut forwarder, plan.proxy.then_some(&folder.proxy_socket)).await?,
        };
        let mut hidden = plan.hidden();
        hidden.retain(|path| {
            let real = path.canonicalize().unwrap_or_default();
            kernel.limits_files() && plan.view.inherited_access(&real) != Access::Write
        });
        let gaps = [vec![why], fallback::gaps(&plan, kernel), plan.gaps.clone()].concat();
        let isolation =
            Isolation { mechanism: Mechanism::Native(mode), gaps, hidden, writable: None };
        let confinement = fallback::confinement(&plan, kernel, ports);
        let enforcer = Enforcer::Kernel { confinement, _forwarder: forwarder };
        Ok(Self { plan, enforcer, isolation, ports })
    }

    fn start(&self, command: Command) -> io::Result<Process> {
        let plan = &self.plan;
        let init = |setup: &NamespaceSetup| Role::Init {
            forwards: plan.forwards(self.ports),
            setup: setup.clone(),
        };
        let mut helper = process::Command::new(&plan.helper);
        helper.arg(HELPER_ARG);
        let role = match &self.enforcer {
            Enforcer::Bubblewrap(bubblewrap) => {
                helper = bubblewrap.command(plan);
                init(&bubblewrap.setup)
            }
            Enforcer::Helper(setup) => {
                // In a process group of its own it does not get Ctrl-C, so the host decides what happens.
                helper.process_group(0);
                init(setup)
            }
            Enforcer::Kernel { confinement, .. } => Role::Subreaper(confinement.clone()),
        };
        // `Jobs` finds the helper by this argument.
        helper.arg(&plan.folder.home);
        let request = plan.helper_request(&command, role, self.ports);
        Process::start(
            helper,
            request.encode(&command.stdin)?,
            Arc::clone(plan) as _,
            plan.git_sync(),
        )
    }
}

/// Takes a free port of the host, which leads to `socket` if there is one.
async fn listen(forwarder: &mut JoinSet<()>, socket: Option<&PathBuf>) -> Result<u16, Error> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::Listen)?;
    let port = listener.local_addr().map_err(Error::Listen)?.port();
    if let Some(socket) = socket {
        forwarder.spawn(forward(listener, socket.clone()));
    }
    Ok(port)
}

impl Sandbox for Native {
    fn isolation(&self) -> &Isolation {
        &self.isolation
    }

    fn home(&self) -> &Path {
        &self.plan.folder.home
    }

    fn gateway_socket(&self) -> &Path {
        &self.plan.folder.socket
    }

    fn proxy_socket(&self) -> &Path {
        &self.plan.folder.proxy_socket
    }

    fn inbound_socket(&self) -> &Path {
        &self.plan.folder.inbound_socket
    }

    fn gateway_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports.gateway)
    }

    fn git_sync(&self) -> GitSync {
        self.plan.git_sync()
    }

    fn spawn(&self, command: Command) -> Result<Process, Error> {
        if command.argv.is_empty() {
            return Err(Error::EmptyCommand);
        }
        self.start(command).map_err(Error::Start)
    }
}
