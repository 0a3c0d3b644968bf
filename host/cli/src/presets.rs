//! The presets: ordinary configurations, kept in the binary.

use std::path::Path;

use checkrein_model::config::{Config, Preset};
use checkrein_model::{Document, Mistakes};

pub fn text(preset: Preset) -> &'static str {
    match preset {
        Preset::Observe => include_str!("../../../presets/observe.yaml"),
        Preset::Balanced => include_str!("../../../presets/balanced.yaml"),
        Preset::LockedDown => include_str!("../../../presets/locked-down.yaml"),
        Preset::None => "policies: {}\n",
    }
}

/// Puts the preset's policies before the configuration's own, which replace any of the same name.
pub fn apply(preset: Preset, config: &mut Config, mistakes: &mut Mistakes) {
    match Document::parse(Path::new(&format!("preset {}", preset.name())), text(preset).as_bytes())
    {
        Ok(document) => {
            let own =
                std::mem::replace(&mut config.policies, Config::read(&document, mistakes).policies);
            config.policies.overlay(&own);
        }
        Err(mistake) => mistakes.push(mistake),
    }
}
