//! Reading more of the trail than fits in one page.

use checkrein_store::{AuditEntry, Store, StoreError, TrailQuery};

/// All that a query selects, `limit` entries at a time.
pub struct Pages<'a> {
    store: &'a dyn Store,
    /// None after the last page.
    query: Option<TrailQuery>,
}

impl<'a> Pages<'a> {
    pub fn new(store: &'a dyn Store, query: TrailQuery) -> Self {
        Self { store, query: Some(query) }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<AuditEntry>>, StoreError> {
        let Some(query) = self.query.take() else { return Ok(None) };
        let page = self.store.trail(query.clone()).await?;
        self.query = page.next.map(|after| TrailQuery { after: Some(after), ..query });
        Ok(Some(page.entries))
    }
}
