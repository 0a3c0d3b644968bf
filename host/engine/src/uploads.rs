//! The modules that admins have uploaded to a store.

use checkrein_model::Digest;
use checkrein_runtime::LoadError;
use checkrein_store::{Store, StoreError};

use crate::{AddError, Registry};

/// Why a store's uploads cannot be put in force.
#[derive(Debug, thiserror::Error)]
pub enum UploadError {
    /// One can no longer be loaded.
    #[error(
        "the uploaded module {0} cannot be loaded: {1}. To delete it, first start with the configuration that it was uploaded under."
    )]
    Unloadable(Digest, LoadError),
    /// One cannot be added beside the other modules.
    #[error("the module cannot be loaded: {0}.")]
    Add(#[from] AddError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Registry {
    /// The same registry with a store's active uploads in the place of its own. Only new ones are compiled.
    pub async fn with_stored_uploads(&self, store: &dyn Store) -> Result<Self, UploadError> {
        let mut modules = Vec::new();
        for record in store.modules().await?.into_iter().filter(|record| record.active) {
            if let Some(known) = self.uploads().into_iter().find(|it| it.digest() == record.digest)
            {
                modules.push(known);
                continue;
            }
            let module = self.compile(&store.module_bytes(record.digest).await?).await;
            modules.push(module.map_err(|error| UploadError::Unloadable(record.digest, error))?);
        }
        Ok(self.with_uploads(&modules).await?)
    }
}
