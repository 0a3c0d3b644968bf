//! What can go wrong with a component, by stage.

use checkrein_model::prefix;
use wasmtime::Trap;

/// Why a component cannot be used at all.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The Wasm engine itself would not start.
    #[error("the Wasm engine cannot start: {0}")]
    Engine(String),
    /// The file is past the size limit.
    #[error("it is larger than {} MiB, the limit for a component", crate::Runtime::MAX_COMPONENT_BYTES >> 20)]
    TooLarge,
    /// The file has no Wasm header.
    #[error("it is not WebAssembly. Give the path of a built `.wasm` component")]
    NotWasm,
    /// The file is a core module.
    #[error(
        "it is a core module, not a component. Build it with `checkrein policy build`, or wrap it with `wasm-tools component new`"
    )]
    CoreModule,
    /// The file does not validate or compile.
    #[error("it is damaged or cut short ({0}). Build or copy it again")]
    Invalid(String),
    /// Its bytes are not those that were signed.
    #[error(
        "its signature is wrong, so it was changed after it was signed. Get it again from its author"
    )]
    BadSignature,
    /// The configuration does not trust its signer.
    #[error("{0}")]
    Untrusted(String),
    /// It was built for a later release.
    #[error(
        "it was built against version {0:?} of Checkrein's WIT, which is newer than this host's. Upgrade Checkrein, or build it with this release"
    )]
    NewerWit(String),
    /// It is neither a policy nor an adapter.
    #[error(
        "it is a component of another world, which exports {0}. Start a policy with `checkrein policy new`"
    )]
    ForeignWorld(String),
    /// It is a policy where an adapter is wanted, or the reverse.
    #[error("it is a component of the world `{}`. Policies go under `policy_modules`, and adapters under `adapters`", .0.name())]
    OtherWorld(crate::World),
    /// The imports or exports are not those of the world.
    #[error(
        "it does not fit this host's `{world}` world ({cause}). Build it against this release's WIT"
    )]
    WrongWorld {
        /// The world that was expected.
        world: &'static str,
        /// What does not fit.
        cause: String,
    },
    /// The component would not describe itself.
    #[error("it could not describe itself: {0}")]
    Describe(#[from] GuestError),
}

/// Why one call into a guest gave no answer. Each reads on from "the policy failed: ".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GuestError {
    /// It ran or slept too long.
    #[error("it passed its time limit of {0} ms")]
    Time(u32),
    /// It grew its memory too far.
    #[error("it passed its memory limit of {0} MiB")]
    Memory(u32),
    /// It and the other guests that are running passed a limit on their memory together.
    #[error(
        "the policies that are judging {whose} events passed their limit of {limit_mb} MiB of memory together. Try again"
    )]
    SharedMemory {
        /// Which guests share the limit.
        whose: &'static str,
        /// The limit.
        limit_mb: u32,
    },
    /// It stored too much.
    #[error("it passed its state limit of {0} KiB")]
    State(u32),
    /// It wrote too much.
    #[error("it passed its output limit of {0} KiB")]
    Output(u32),
    /// It recursed too deep.
    #[error("it overflowed its stack")]
    Stack,
    /// It asked WASI for the network.
    #[error("it tried to use a network socket, which a guest may not do")]
    Socket,
    /// It used a capability that its entry does not grant.
    #[error("it tried to use {0}, which its entry does not grant")]
    Ungranted(String),
    /// It asked WASI for folders, got none, and then failed.
    #[error("it tried to use files, which a guest may not do ({0})")]
    Files(Box<GuestError>),
    /// It trapped or panicked.
    #[error("it trapped: {0}")]
    Trap(String),
    /// It broke a rule of the WIT.
    #[error("its result is malformed: {0}")]
    Malformed(String),
    /// It could not take over a value from another version.
    #[error("it could not migrate the value `{key}` from version {from}: {cause}")]
    Migration {
        /// The value's key.
        key: String,
        /// The version that stored it.
        from: String,
        /// Why not.
        cause: Box<GuestError>,
    },
    /// It returned an error of its own.
    #[error("{0}")]
    Reported(String),
    /// The host could not fetch what it asked for.
    #[error("{0}")]
    Host(String),
}

impl GuestError {
    const MESSAGE_CHARS: usize = 1000;

    pub(crate) fn reported(message: &str) -> Self {
        Self::Reported(prefix(message, Self::MESSAGE_CHARS).into())
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }

    pub(crate) fn from_trap(error: &wasmtime::Error, panic: Option<&str>) -> Self {
        match (error.downcast_ref::<Self>(), error.downcast_ref::<Trap>(), panic) {
            (Some(failure), _, _) => failure.clone(),
            (_, Some(Trap::StackOverflow), _) => Self::Stack,
            (_, _, Some(panic)) => {
                Self::Trap(prefix(panic, Self::MESSAGE_CHARS).replace('\n', " "))
            }
            _ => Self::Trap(error.root_cause().to_string()),
        }
    }
}
