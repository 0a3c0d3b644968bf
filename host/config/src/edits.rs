//! The layer of an agent's settings that an admin edits on a running server.

use std::path::Path;

use checkrein_model::choices;
use serde_json::Value;

use crate::schema::Schema;
use crate::{AgentSettings, Document, Mistakes};

impl AgentSettings {
    /// The keys that can be edited. None names a file, a secret or a right beyond the sandbox.
    pub const EDITABLE: [&str; 11] = [
        "approval_mode",
        "ask_timeout",
        "policy_tools",
        "auto_title",
        "loop",
        "loops",
        "shell",
        "timeout_seconds",
        "context_compaction",
        "language",
        "timezone",
    ];

    /// These settings with `edits` as their last layer. The mistakes have keys in the place of files.
    pub fn edited(&self, edits: &Value) -> Result<Self, Mistakes> {
        let document = Document::embedded(&Document::empty(Path::new("")).root(), edits.clone());
        let (root, mut mistakes) = (document.root(), Mistakes::default());
        let keys = edits.as_object().into_iter().flat_map(|it| it.keys());
        let remedy = format!("this cannot be edited here. Use {}.", choices(Self::EDITABLE));
        mistakes.extend(
            keys.filter(|key| !Self::EDITABLE.contains(&key.as_str()))
                .map(|key| root.under(&[key]).mistake(&remedy)),
        );
        mistakes.check()?;
        let mut layer: Self = document.read(&mut mistakes);
        layer.finish_reading(&root, "the server's admin", &mut mistakes);
        mistakes.check()?;
        let mut settings = self.clone();
        settings.overlay(&layer).map_err(|cause| root.mistake(cause))?;
        Ok(settings)
    }

    /// The values of those keys, as they were written.
    pub fn editable(&self) -> Value {
        let mut block = self.written.value();
        block
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|key, _| Self::EDITABLE.contains(&key.as_str())));
        block
    }

    /// The JSON Schema of the edits.
    pub fn editable_schema() -> Value {
        let mut schema = Schema::of::<Self>().source().clone();
        let all = schema["properties"].take();
        schema["properties"] =
            Self::EDITABLE.into_iter().map(|key| (key, all[key].clone())).collect();
        schema
    }
}
