//! The presets: ordinary configurations, kept in the binary.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::defaults::DEFAULTS;
use crate::{Config, Document, Mistakes, Place};

/// A ready-made set of policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Records what would be questioned or refused, and enforces nothing.
    Observe,
    /// Lets everyday work through, and questions what is risky.
    Balanced,
    /// Questions or refuses most of what has an effect.
    LockedDown,
    /// No policies but the configuration's own.
    None,
}

impl Preset {
    /// Every preset.
    pub const ALL: [Self; 4] = [Self::Observe, Self::Balanced, Self::LockedDown, Self::None];

    /// Its name in a configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Observe => "observe",
            Self::Balanced => "balanced",
            Self::LockedDown => "locked-down",
            Self::None => "none",
        }
    }

    /// Its YAML.
    pub fn text(self) -> &'static str {
        match self {
            Self::Observe => include_str!("../../../presets/observe.yaml"),
            Self::Balanced => include_str!("../../../presets/balanced.yaml"),
            Self::LockedDown => include_str!("../../../presets/locked-down.yaml"),
            Self::None => "policies: {}\n",
        }
    }

    /// Puts its policies before the configuration's own, which replace any of the same name.
    pub fn apply(self, config: &mut Config, mistakes: &mut Mistakes) {
        match Document::parse(Path::new(&self.display_name()), self.text().as_bytes()) {
            Ok(document) => {
                let own = std::mem::replace(
                    &mut config.policies,
                    Config::read(&document, mistakes).policies,
                );
                config.policies.overlay(&own);
            }
            Err(mistake) => mistakes.push(mistake),
        }
    }

    /// Whether this is one of its own entries that only an admin may attach at a server.
    pub fn is_for_admins(self, name: &str, place: &Place) -> bool {
        DEFAULTS.admin_only_entries.iter().any(|it| it == name)
            && place.file() == Path::new(&self.display_name())
    }

    /// What is shown in the place of a file name, for the preset's entries and mistakes.
    fn display_name(self) -> String {
        format!("preset {}", self.name())
    }
}
