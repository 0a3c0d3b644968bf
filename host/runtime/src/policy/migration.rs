//! The optional `migration` export.

use checkrein_config::Limits;
use wasmtime::component::{Component, ComponentExportIndex, TypedFunc};

use super::{PolicyInstance, PolicyModule};
use crate::GuestError;
use crate::guest::{finish_call, start_call};

type Migrate = TypedFunc<(String, String, String, Vec<u8>), (Result<Option<Vec<u8>>, String>,)>;

/// Where a component exports `migrate`, if it does.
pub fn export(component: &Component) -> Option<ComponentExportIndex> {
    let interface = component.get_export_index(None, "checkrein:plugin/migration@1.0.0")?;
    component.get_export_index(Some(&interface), "migrate")
}

impl PolicyInstance {
    pub(super) fn migrate(&mut self, export: &ComponentExportIndex) -> wasmtime::Result<Migrate> {
        self.instance.get_typed_func(&mut self.store, export)
    }
}

impl PolicyModule {
    /// Has a policy convert a value that another version stored. None means that it is kept, as it
    /// always is by a component without the export.
    pub async fn migrate(
        &self,
        (handler, params, limits): (&str, &str, Limits),
        from_version: &str,
        key: &str,
        value: &[u8],
    ) -> Result<Option<Vec<u8>>, GuestError> {
        let Some(export) = &self.migration else { return Ok(None) };
        let mut instance = self.instantiate(handler, params, limits).await?;
        let migrate =
            instance.migrate(export).map_err(|error| GuestError::malformed(error.to_string()))?;
        let store = &mut instance.store;
        let arguments = (handler.into(), from_version.into(), key.into(), value.into());
        let result = start_call(store).run(migrate.call_async(&mut *store, arguments)).await;
        match finish_call(store, result.map(|(returned,)| returned))? {
            Some(new) if key.len() + new.len() > (limits.state_kb as usize) << 10 => {
                Err(GuestError::State(limits.state_kb))
            }
            converted => Ok(converted),
        }
    }
}
