//! The interfaces through which a policy reads.

use serde::Deserialize;
use serde_json::Value;

use super::with;
use crate::path::normalise;

/// What `checkrein policy event` prints.
#[derive(Deserialize)]
pub struct Presented {
    phase: String,
    origin: String,
    data: Value,
    texts: Vec<String>,
    pub call: Option<tools::Call>,
    #[serde(default)]
    turn_final: Option<bool>,
    #[serde(default)]
    files: Value,
}

/// A method that gives a copy of each field.
macro_rules! getters {
    ($($field:ident: $type:ty),+) => {
        $(pub fn $field(&self) -> $type { Clone::clone(&self.$field) })+
    };
}

pub mod event {
    use super::tools::Call;
    use super::with;
    use crate::Origin;

    pub fn phase() -> String {
        with(|it| it.event.phase.clone())
    }

    pub fn origin() -> Origin {
        with(|it| if it.event.origin == "user" { Origin::User } else { Origin::Agent })
    }

    pub fn data() -> String {
        with(|it| it.event.data.to_string())
    }

    pub fn texts() -> Vec<String> {
        with(|it| it.event.texts.clone())
    }

    pub fn tool_call() -> Option<Call> {
        with(|it| it.event.call.clone())
    }

    pub fn is_system_prompt() -> bool {
        with(|it| it.event.data["system"] == true)
    }

    pub fn turn_final() -> Option<bool> {
        with(|it| it.event.turn_final)
    }

    pub fn destination() -> Option<(String, u16)> {
        with(|it| {
            Some((it.event.data["host"].as_str()?.into(), it.event.data["port"].as_u64()? as u16))
        })
    }

    pub fn file_before(path: &str) -> Option<String> {
        file_text(path, "before")
    }

    pub fn file_after(path: &str) -> Option<String> {
        file_text(path, "after")
    }

    pub fn file_diff(path: &str) -> Option<String> {
        file_text(path, "diff")
    }

    fn file_text(path: &str, which: &str) -> Option<String> {
        with(|it| it.event.files[path][which].as_str().map(Into::into))
    }

    pub fn restored() -> Vec<(String, String)> {
        Vec::new()
    }
}

pub mod tools {
    use super::{Deserialize, Value};
    use crate::ToolKind;
    use crate::shell::Command;

    /// One call of a tool.
    #[derive(Clone, Debug, Deserialize)]
    pub struct Call {
        name: String,
        arguments: Value,
        kind: ToolKind,
        is_described: bool,
        scripts: Vec<String>,
        commands: Vec<Command>,
        unknowns: Vec<String>,
        paths: Vec<String>,
        urls: Vec<String>,
        provider_side: bool,
        digest: String,
    }

    impl Call {
        getters!(name: String, scripts: Vec<String>, commands: Vec<Command>, unknowns: Vec<String>);
        getters!(paths: Vec<String>, urls: Vec<String>, provider_side: bool, digest: String);
        getters!(kind: ToolKind, is_described: bool);

        pub fn arguments(&self) -> String {
            self.arguments.to_string()
        }
    }
}

pub mod context {
    use super::tools::Call;
    use super::{normalise, with};
    use crate::Account;
    pub use crate::bindings::checkrein::plugin::context::Usage;

    macro_rules! of_the_world {
        ($($field:ident: $type:ty),+) => {
            $(pub fn $field() -> $type { with(|it| Clone::clone(&it.world.$field)) })+
        };
    }

    of_the_world!(session: String, user: String, agent: Option<String>, model: Option<String>);
    of_the_world!(workspace: Option<String>, now: i64, depth: u32, is_allowed: bool);

    of_the_world!(teams: Vec<String>);

    pub fn team() -> Option<String> {
        teams().into_iter().next()
    }

    pub fn attached_to() -> String {
        session()
    }

    pub fn is_hidden(text: &str) -> bool {
        let path = std::path::PathBuf::from(path(text));
        with(|it| it.world.hidden.iter().any(|hidden| path.starts_with(hidden)))
    }

    pub fn can_restore(text: &str) -> bool {
        let path = std::path::PathBuf::from(path(text));
        with(|it| it.world.restorable.iter().any(|saved| path.starts_with(saved)))
    }

    pub fn writable_paths() -> Option<Vec<String>> {
        with(|it| it.world.writable.clone())
    }

    pub fn time_waited() -> u64 {
        with(|it| it.world.time_waited)
    }

    pub fn path(text: &str) -> String {
        normalise(text, workspace().as_deref())
    }

    pub fn labels() -> Vec<(String, String)> {
        with(|it| it.world.labels.clone().into_iter().collect())
    }

    pub fn spent(_: Account) -> Usage {
        with(|it| it.world.spent)
    }

    pub fn recent_calls(limit: u32) -> Vec<(Call, bool)> {
        with(|it| it.world.calls[it.world.calls.len().saturating_sub(limit as usize)..].to_vec())
    }
}

/// No model is known in a trial.
pub mod catalog {
    pub fn context_window(_model: &str) -> Option<u64> {
        None
    }

    pub fn price(_model: &str, _input_tokens: u64, _output_tokens: u64) -> Option<u64> {
        None
    }

    pub use price as charge;
}
