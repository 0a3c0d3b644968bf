//! The keys of `agent` that say how it works: its shell, its memory and its time zone.

use std::path::PathBuf;

use checkrein_model::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{AgentSettings, Mistakes, Place};

/// The `agent.shell` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    /// The absolute path of a POSIX shell in the sandbox. It becomes `SHELL`, and runs a loop's test command.
    /// The default is bash, or else `sh`.
    pub program: Option<PathBuf>,
    /// How long a command may take, unless the model asks for another limit. The default is 60, or an agent
    /// CLI's own. Claude Code then moves the command to the background.
    #[schemars(range(min = 1, max = 86_400))]
    pub timeout_seconds: Option<u64>,
}

/// What an agent remembers between runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Memory {
    /// Nothing.
    #[default]
    None,
    /// Files of its own, kept for each workspace.
    Files,
}

impl AgentSettings {
    /// The day at `moment` in the agent's time zone, if it has one.
    pub fn date_at(&self, moment: Timestamp) -> Option<String> {
        Some(moment.in_tz(self.timezone.as_deref()?).ok()?.date().to_string())
    }

    pub(super) fn check_shell_and_timezone(&self, place: &Place, mistakes: &mut Mistakes) {
        if self.shell.program.as_ref().is_some_and(|program| program.is_relative()) {
            let remedy = "give the shell's absolute path, such as `/bin/bash`.";
            mistakes.push(place.under(&["shell", "program"]).mistake(remedy));
        }
        let Some(name) = &self.timezone else { return };
        // Programs find a zone by a file's name, in which letter case counts.
        let remedy = match TimeZone::get(name).as_ref().map(TimeZone::iana_name) {
            Ok(Some(exact)) if exact == name => return,
            Ok(Some(exact)) => format!("Did you mean `{exact}`?"),
            _ => "Use an IANA name, such as `Europe/Paris`.".into(),
        };
        let message = format!("{name:?} is not a time zone. {remedy}");
        mistakes.push(place.under(&["timezone"]).mistake(message));
    }
}
