//! The presets: ordinary configurations, kept in the binary.

use std::path::Path;

use checkrein_model::config::{Config, Preset};
use checkrein_model::{Document, Mistakes, Place};

/// The name of the presets' policy that masks.
pub const MASKING: &str = "mask_secrets";

/// What stands for a file's name in a preset's places.
fn title(preset: Preset) -> String {
    format!("preset {}", preset.name())
}

pub fn wrote(preset: Preset, place: &Place) -> bool {
    place.position().split(':').next() == Some(&title(preset))
}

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
    match Document::parse(Path::new(&title(preset)), text(preset).as_bytes()) {
        Ok(document) => {
            let own =
                std::mem::replace(&mut config.policies, Config::read(&document, mistakes).policies);
            config.policies.overlay(&own);
        }
        Err(mistake) => mistakes.push(mistake),
    }
}
