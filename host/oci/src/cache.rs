//! Local copies of pinned components, so that a host starts while its registry is down.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use checkrein_config::{folders, read_bounded, write_atomically};
use checkrein_model::Digest;
use checkrein_runtime::Runtime;

use crate::{OciError, artifact, file_name, pull, reference};

/// The path of a copy of a component that is named by its digest. A copy is checked at every use.
pub async fn pinned(written: &str) -> Result<PathBuf, OciError> {
    let reference = reference(written)?;
    let digest: Digest =
        reference.digest().and_then(|it| it.parse().ok()).ok_or(OciError::Unpinned)?;
    let unusable = |cause: String| {
        OciError::Local(
            "the cache",
            format!("{cause}. Set XDG_CACHE_HOME to a folder that can be written"),
        )
    };
    let folder = folders::cache().ok_or_else(|| unusable("there is no home folder".into()))?;
    let folder = folder.join("oci").join(digest.hex());
    let (manifest, component) = (folder.join("manifest.json"), folder.join(file_name(&reference)));
    if is_whole(&manifest, &component, digest).is_none() {
        let pulled = pull(written).await?;
        let kept = write_private(&folder, &manifest, &pulled.manifest)
            .and_then(|()| write_private(&folder, &component, &pulled.component));
        kept.map_err(|error| unusable(error.to_string()))?;
    }
    Ok(component)
}

fn is_whole(manifest: &Path, component: &Path, digest: Digest) -> Option<()> {
    let read = |path| read_bounded(path, Runtime::MAX_COMPONENT_BYTES).ok();
    let manifest = read(manifest).filter(|bytes| Digest::of(bytes) == digest)?;
    artifact::verify(&read(component)?, &artifact::layer(&manifest).ok()?.digest).ok()
}

fn write_private(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    write_atomically(path, bytes, None)
}
