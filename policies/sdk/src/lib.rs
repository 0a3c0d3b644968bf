//! Write a Checkrein policy in Rust.
//!
//! A policy is a struct of parameters that implements [`Policy`]. The struct's doc comment
//! becomes its description, and its fields become its JSON Schema.
//!
//! ```
//! use checkrein_sdk::prelude::*;
//!
//! /// Asks before every shell command after the first few.
//! #[derive(Deserialize, JsonSchema)]
//! #[serde(deny_unknown_fields)]
//! struct ShellAllowance {
//!     /// How many commands run without asking.
//!     free: u64,
//! }
//!
//! const USED: State<u64> = State::new(Scope::Session, "used");
//!
//! impl Policy for ShellAllowance {
//!     const NAME: &str = "acme.shell_allowance";
//!     const PHASES: &[Phase] = &[Phase::ToolCall];
//!
//!     fn evaluate(&self, event: &Event) -> Result<Verdict> {
//!         if event.tool_call().is_none_or(|call| call.kind() != ToolKind::Shell) {
//!             return Ok(Verdict::Abstain);
//!         }
//!         let used = USED.get()? + 1;
//!         USED.set(&used)?;
//!         if used > self.free {
//!             return Ok(Verdict::ask("The free shell commands are used up."));
//!         }
//!         Ok(Verdict::Abstain)
//!     }
//! }
//!
//! export_policies!(ShellAllowance);
//! ```

mod call;
mod change;
mod event;
#[doc(hidden)]
pub mod export;
mod money;
#[cfg(not(target_arch = "wasm32"))]
mod native;
mod outside;
pub mod path;
mod policy;
mod rights;
pub mod shell;
mod state;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod text;
mod tool_kind;
#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(not(target_arch = "wasm32"))]
use native as host;
#[cfg(target_arch = "wasm32")]
use wasm as host;

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated glue for the component ABI")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "migrating-policy",
        pub_export_macro: true,
        default_bindings_module: "checkrein_sdk::bindings",
        additional_derives: [PartialEq, Eq],
    });
}

pub use bindings::checkrein::plugin::event::Source as Origin;
pub use bindings::checkrein::plugin::types::ToolKind;
pub use bindings::exports::checkrein::plugin::judge::Verdict;
pub use change::{ChangeKind, ChangedFile};
pub use event::{Event, ModelCall, Phase, Turn};
pub use host::tools::Call;
pub use host::{catalog, context, effects, http, llm, log};
pub use money::{Account, Usd};
pub use outside::{OutgoingRequest, RefChange, RefUpdate, ToolDefinition, ToolDefinitions};
pub use policy::{Error, Policy, Result};
pub use state::{Scope, State};

/// All that a typical policy uses.
pub mod prelude {
    pub use schemars::{self, JsonSchema};
    pub use serde::{Deserialize, Serialize};

    pub use crate::{
        Account, Call, Event, Origin, Phase, Policy, Result, Scope, State, ToolKind, Usd, Verdict,
        catalog, context, effects, export_policies,
    };
}
