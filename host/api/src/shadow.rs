//! What policies in shadow mode would have blocked.

use std::time::Duration;

use checkrein_engine::{Report, ShadowReporter};
use checkrein_model::Timestamp;
use checkrein_store::{Store, StoreError, TrailQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Pages;

const USUAL_SPAN: Duration = Duration::from_secs(7 * 86_400);
const USUAL_EXAMPLES: u8 = 3;
const PAGE: u32 = 500;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ShadowQuery {
    /// From this RFC 3339 time on, or from the start of this day in UTC. The default is a week ago.
    pub since: Option<String>,
    /// The most examples of each change. The default is 3.
    pub examples: Option<u8>,
}

impl ShadowQuery {
    /// The report on a store. `since` is the query's own, once it has been read.
    pub async fn report(
        &self,
        store: &dyn Store,
        since: Option<Timestamp>,
    ) -> Result<Report, StoreError> {
        let since = since.or(store.clock().now().checked_sub(USUAL_SPAN).ok());
        let query = TrailQuery { since, shadowed: true, limit: PAGE, ..TrailQuery::default() };
        let mut pages = Pages::new(store, query);
        let names = store.policies(None).await?.into_iter().map(|it| (it.id, it.name)).collect();
        let mut shadows =
            ShadowReporter::new(self.examples.unwrap_or(USUAL_EXAMPLES).into(), names);
        while let Some(entries) = pages.next().await? {
            entries.iter().for_each(|entry| shadows.take(&entry.record));
        }
        Ok(shadows.finish())
    }
}
