//! The packs that come with Checkrein, and the renderer that interprets packs.

use std::path::Path;

use checkrein_config::Trust;
use checkrein_runtime::{Adapter, Runtime};

use super::{failed, source};
use crate::RunError;

static RENDERER: &[u8] = include_bytes!("../../../../components/renderer.wasm");

macro_rules! packs {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../../adapters/", $name, "/pack.yaml")))),*]
    };
}

pub static PACKS: &[(&str, &[u8])] = packs![
    "kilo",
    "opencode",
    "zoo",
    "copilot-cli",
    "claude-code",
    "pi",
    "oh-my-pi",
    "codex",
    "gemini-cli",
    "dsh"
];

/// Loads the renderer: the one adapter that interprets every pack.
pub async fn renderer(runtime: &Runtime) -> Result<Adapter, RunError> {
    Adapter::load(&runtime.trusting(&Trust::default()), RENDERER)
        .await
        .map_err(|error| failed("packs", error))
}

/// A pack's folder as one component.
pub fn pack_component(folder: &Path) -> Result<Vec<u8>, String> {
    checkrein_runtime::with_pack(RENDERER, &source::pack(folder)?.to_string())
        .map_err(|it| it.to_string())
}
