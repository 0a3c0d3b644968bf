//! The CNCF's layout of a Wasm artifact: a manifest, a config, and the component as its one layer.

use checkrein_model::Digest;
use checkrein_runtime::{Outline, Runtime};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use serde_json::json;

use crate::OciError;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// The layout requires a time. With a fixed one, the same file always has the same digest.
const CREATED: &str = "1970-01-01T00:00:00Z";

/// The manifest and the config of a component.
pub fn describe(component: &[u8], outline: &Outline, file_name: &str) -> (String, String) {
    let descriptor = |kind: &str, bytes: &[u8]| json!({"mediaType": kind, "digest": Digest::of(bytes), "size": bytes.len()});
    let mut layer = descriptor(LAYER_TYPE, component);
    layer["annotations"] = json!({"org.opencontainers.image.title": file_name});
    let config = json!({
        "created": CREATED,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [layer["digest"]],
        "component": {"exports": outline.exports, "imports": outline.imports},
    })
    .to_string();
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": descriptor(CONFIG_TYPE, config.as_bytes()),
        "layers": [layer],
    });
    (manifest.to_string(), config)
}

/// The layer of a manifest.
pub fn layer(manifest: &[u8]) -> Result<OciDescriptor, OciError> {
    let manifest: OciImageManifest =
        serde_json::from_slice(manifest).map_err(|_| OciError::NotWasm)?;
    let [layer] = <[_; 1]>::try_from(manifest.layers).map_err(|_| OciError::NotWasm)?;
    let fits = (0..=Runtime::MAX_COMPONENT_BYTES as i64).contains(&layer.size);
    // A layer with addresses of its own would be fetched from a server that nobody named.
    let is_local = layer.urls.as_ref().is_none_or(Vec::is_empty);
    (layer.media_type == LAYER_TYPE && fits && is_local).then_some(layer).ok_or(OciError::NotWasm)
}

pub fn verify(bytes: &[u8], digest: &str) -> Result<(), OciError> {
    (Digest::of(bytes).to_string() == digest).then_some(()).ok_or(OciError::WrongDigest)
}
