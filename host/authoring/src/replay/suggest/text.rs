//! Suggestions as a configuration, with what is known of them in its comments.

use checkrein_model::escape_block;
use serde_json::json;

use super::super::report::counted;
use super::{Addition, Suggestions};

impl Suggestions {
    /// Escaped lines of YAML.
    pub fn text(&self) -> Result<String, serde_yaml::Error> {
        let asked = counted(self.questions as u64, "question");
        if self.additions.is_empty() {
            return Ok(format!(
                "# Nothing to suggest. Of {asked}, none was repeated, always approved, and safe to remove with an entry."
            ));
        }
        let mut lines =
            vec![format!("# Of {asked}, {} would go with these new entries:", self.removed)];
        lines.extend(
            self.additions.iter().map(|Addition { policy, list, entry }| {
                format!("#   {policy}, in {list}: {entry}")
            }),
        );
        lines.push(format!(
            "# In a replay, no past denial or refusal would pass ({} checked).",
            self.refusals
        ));
        lines.push("# `$` ends a command, so that no further word is covered. An entry for a folder covers all that is in it.".into());
        lines.push("# Nothing was changed. To use them, put these policies in your configuration, in place of any of the same name.".into());
        lines.extend(self.preset.map(|it| format!("preset: {}", it.name())));
        lines.push(serde_yaml::to_string(&json!({"policies": self.policies}))?);
        Ok(escape_block(lines.join("\n").trim_end()))
    }
}
