//! Lists, one page at a time.

use checkrein_api::List;
use checkrein_store::Page;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ApiError;

const USUAL_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1000;

/// Which page of a list is wanted.
#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// How many items the page may hold. The default is 100.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<u32>,
    /// The `next` of the page before.
    after: Option<String>,
}

impl Paging {
    /// The page to ask of a source that itself reports whether more items follow.
    pub fn exact_page(&self) -> Result<Page, ApiError> {
        match self.limit.unwrap_or(USUAL_LIMIT) {
            limit @ 1..=MAX_LIMIT => Ok(Page { after: self.after.clone(), limit }),
            _ => Err(ApiError::invalid("limit", format!("use a number from 1 to {MAX_LIMIT}."))),
        }
    }

    /// The page to ask of a source that does not report whether more items follow: one item more
    /// than fits, to learn whether there are more.
    pub fn page(&self) -> Result<Page, ApiError> {
        self.exact_page().map(|page| Page { limit: page.limit + 1, ..page })
    }

    /// The page, from what the store gave for [`Self::page`].
    pub fn list<T>(&self, mut data: Vec<T>, id: impl Fn(&T) -> String) -> List<T> {
        let limit = self.limit.unwrap_or(USUAL_LIMIT) as usize;
        let has_more = data.len() > limit;
        data.truncate(limit);
        let next = data.last().filter(|_| has_more).map(id);
        List::new(data, next)
    }

    /// The page, from a whole list that is in memory.
    pub fn page_of<T>(&self, all: Vec<T>, id: impl Fn(&T) -> String) -> Result<List<T>, ApiError> {
        let Page { after, limit } = self.page()?;
        let place = |after| all.iter().position(|item| id(item) == after);
        let gone = || ApiError::invalid("after", "the list has no such item. Begin it again.");
        let before =
            after.map_or(Some(0), |after| place(after).map(|at| at + 1)).ok_or_else(gone)?;
        Ok(self.list(all.into_iter().skip(before).take(limit as usize).collect(), id))
    }
}
