//! In Wasm, the host's interfaces are the generated ones, apart from a call's commands. Those are
//! fetched at once, since each call of the host costs more than reading a word.

#![allow(missing_docs, reason = "these mirror the WIT")]

use crate::bindings::checkrein::plugin as generated;
pub use generated::{catalog, effects, http, llm, log, state};

pub mod tools {
    use std::sync::OnceLock;

    use crate::ToolKind;
    use crate::shell::Command;

    /// One call of a tool.
    #[derive(Debug)]
    pub struct Call {
        handle: super::generated::tools::Call,
        commands: OnceLock<Vec<Command>>,
    }

    macro_rules! of_the_handle {
        ($($method:ident: $type:ty),+) => {
            $(pub fn $method(&self) -> $type { self.handle.$method() })+
        };
    }

    impl Call {
        of_the_handle!(name: String, arguments: String, kind: ToolKind, is_described: bool);
        of_the_handle!(scripts: Vec<String>, unknowns: Vec<String>, paths: Vec<String>);
        of_the_handle!(urls: Vec<String>, provider_side: bool, digest: String);

        pub(super) fn new(handle: super::generated::tools::Call) -> Self {
            Self { handle, commands: OnceLock::new() }
        }

        pub fn commands(&self) -> Vec<Command> {
            let fetch = || {
                serde_json::from_str(&self.handle.commands_json()).expect("the WIT gives its form")
            };
            self.commands.get_or_init(fetch).clone()
        }
    }
}

pub mod event {
    pub use super::generated::event::*;
    use super::tools::Call;

    pub fn tool_call() -> Option<Call> {
        super::generated::event::tool_call().map(Call::new)
    }
}

pub mod context {
    pub use super::generated::context::*;
    pub use super::tools::Call;

    /// The session's last tool calls, oldest first, each with whether it was allowed.
    pub fn recent_calls(limit: u32) -> Vec<(Call, bool)> {
        let calls = super::generated::context::recent_calls(limit).into_iter();
        calls.map(|(handle, allowed)| (Call::new(handle), allowed)).collect()
    }
}
