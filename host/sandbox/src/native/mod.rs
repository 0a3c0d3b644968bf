//! The sandbox that needs no container engine.

mod bubblewrap;
mod fallback;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{io, process};

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::bubblewrap::Bubblewrap;
use crate::forward::forward;
use crate::helper::{Confinement, Kernel, Role};
use crate::plan::{PORTS, Plan, Ports, System};
use crate::{Command, Error, HELPER_ARG, Host, Isolation, Mode, Process, Sandbox, Spec};

/// A trial takes milliseconds. This only bounds one that hangs.
const TRIAL: Duration = Duration::from_secs(20);

/// Makes the strongest sandbox that works on this machine. Show the user its gaps.
///
/// Without bubblewrap this process is made non-dumpable, so that commands cannot read the keys
/// in its environment and memory.
pub async fn native(spec: Spec) -> Result<Box<dyn Sandbox>, Error> {
    native_on(spec, Host::current()).await
}

/// Like [`native`], in the given surroundings.
pub async fn native_on(spec: Spec, host: Host) -> Result<Box<dyn Sandbox>, Error> {
    if spec.commands.is_some() && (host.mode == Mode::Bare || !Kernel::probe().limits_files()) {
        return Err(Error::Commands);
    }
    let surroundings = host.clone();
    let plan =
        tokio::task::spawn_blocking(move || Plan::new(&spec, &surroundings, System::Host)).await;
    let plan = Arc::new(plan.map_err(|error| Error::Start(io::Error::other(error)))??);
    Ok(Box::new(match Native::bubblewrap(&plan, &host).await {
        Ok(sandbox) => sandbox,
        Err(why) => Native::fallback(plan, host.mode, why).await?,
    }))
}

/// Why bubblewrap is not in use.
#[derive(Debug, thiserror::Error)]
enum Unavailable {
    #[error("Bubblewrap was not asked for.")]
    NotWanted,
    #[error("Bubblewrap is not installed. Install the package `bubblewrap` for full isolation.")]
    Missing,
    #[error(
        "Bubblewrap does not work here ({0}). For full isolation, let it create user namespaces."
    )]
    Broken(String),
}

enum Enforcer {
    Bubblewrap(Bubblewrap),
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
    async fn bubblewrap(plan: &Arc<Plan>, host: &Host) -> Result<Self, Unavailable> {
        if host.mode != Mode::Bubblewrap {
            return Err(Unavailable::NotWanted);
        }
        let program = host.trusted_program("bwrap", &plan.workspace);
        let bubblewrap = Bubblewrap::new(program.ok_or(Unavailable::Missing)?, plan);
        let sandbox = Self {
            plan: Arc::clone(plan),
            enforcer: Enforcer::Bubblewrap(bubblewrap.map_err(Unavailable::broken)?),
            isolation: Isolation { name: "bubblewrap", gaps: plan.gaps.clone() },
            ports: PORTS,
        };
        tokio::time::timeout(TRIAL, sandbox.trial()).await.map_err(Unavailable::broken)??;
        Ok(sandbox)
    }

    /// Builds the whole sandbox once, since an installed bubblewrap is often denied namespaces.
    async fn trial(&self) -> Result<(), Unavailable> {
        let mut process = self.start(Command::default()).map_err(Unavailable::broken)?;
        let mut said = String::new();
        let _ = process.stderr.read_to_string(&mut said).await;
        match (process.tree.wait().await.map_err(Unavailable::broken)?, said.trim()) {
            (0, _) => Ok(()),
            (code, "") => Err(Unavailable::broken(format_args!("it exited with {code}"))),
            (_, said) => Err(Unavailable::broken(said)),
        }
    }

    async fn fallback(plan: Arc<Plan>, mode: Mode, why: Unavailable) -> Result<Self, Error> {
        set_dumpable_behavior(DumpableBehavior::NotDumpable)
            .map_err(|it| Error::Start(it.into()))?;
        let mut forwarder = JoinSet::new();
        let folder = &plan.folder;
        let ports = Ports {
            gateway: listen(&mut forwarder, plan.gateway.then_some(&folder.socket)).await?,
            proxy: listen(&mut forwarder, plan.proxy.then_some(&folder.proxy_socket)).await?,
        };
        let kernel = if mode == Mode::Bare { Kernel::default() } else { Kernel::probe() };
        let isolation = Isolation {
            name: if kernel.limits_files() { "landlock" } else { "none" },
            gaps: [vec![why.to_string()], fallback::gaps(&plan, kernel), plan.gaps.clone()]
                .concat(),
        };
        let confinement = fallback::confinement(&plan, kernel, ports);
        let enforcer = Enforcer::Kernel { confinement, _forwarder: forwarder };
        Ok(Self { plan, enforcer, isolation, ports })
    }

    fn start(&self, command: Command) -> io::Result<Process> {
        let plan = &self.plan;
        let (helper, role) = match &self.enforcer {
            Enforcer::Bubblewrap(bubblewrap) => {
                (bubblewrap.command(plan), Role::Init { forwards: plan.forwards(self.ports) })
            }
            Enforcer::Kernel { confinement, .. } => {
                let mut helper = process::Command::new(&plan.helper);
                helper.arg(HELPER_ARG);
                (helper, Role::Subreaper(confinement.clone()))
            }
        };
        let orders = plan.orders(&command, role, self.ports);
        Process::start(helper, orders.encode(&command.stdin)?, Arc::clone(plan) as _)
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

impl Unavailable {
    fn broken(cause: impl ToString) -> Self {
        Self::Broken(cause.to_string())
    }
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

    fn gateway_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports.gateway)
    }

    fn spawn(&self, command: Command) -> Result<Process, Error> {
        if command.argv.is_empty() {
            return Err(Error::EmptyCommand);
        }
        self.start(command).map_err(Error::Start)
    }
}
