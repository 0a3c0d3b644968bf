//! Models' limits and prices.

mod assumed;
mod feed;
mod table;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock, Weak};

use checkrein_config::Llm;
use checkrein_model::ModelFacts;
use checkrein_wire::ProviderKind;
use indexmap::IndexMap;
use lru::LruCache;
use parking_lot::Mutex;

use self::assumed::Priced;
use self::feed::Feed;
use self::table::{MAKERS, Table};

/// A client can make up names, so only this many are remembered, of at most this many bytes.
const MAX_CACHED_NAMES: NonZeroUsize = NonZeroUsize::new(1024).expect("not zero");
const MAX_CACHED_NAME_BYTES: usize = 256;

/// Written by `tools/catalog`.
static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    Table::read(include_str!("models.json"), &[]).expect("the embedded catalog is valid")
});

/// The configured facts, over the refreshed ones, over the built-in ones.
pub struct Catalog {
    overrides: IndexMap<String, ModelFacts>,
    feed: Option<Arc<Feed>>,
    /// By provider and model. Every request, and several policies on it, look the same one up.
    found: Mutex<LruCache<String, CachedFacts>>,
}

struct CachedFacts {
    facts: ModelFacts,
    /// The refreshed table that the facts came from. They are stale once it is replaced.
    table: Option<Weak<Table>>,
}

impl Catalog {
    pub fn new(llm: &Llm) -> Self {
        let ids = llm.providers.iter().map(|provider| provider.id.clone()).collect();
        Self {
            overrides: llm.model_catalog.overrides.clone(),
            found: LruCache::sparse(MAX_CACHED_NAMES).into(),
            feed: llm.model_catalog.source().map(|url| Arc::new(Feed::new(url, ids))),
        }
    }

    /// Takes over the earlier catalog's downloaded table, if the address and the providers are the
    /// same.
    pub fn carry_over_from(&mut self, earlier: &Self) {
        if let (Some(feed), Some(earlier)) = (&mut self.feed, &earlier.feed)
            && feed.is_like(earlier)
        {
            *feed = Arc::clone(earlier);
        }
    }

    pub async fn refresh(&self, folder: Option<&Path>) {
        if let Some(feed) = &self.feed {
            Arc::clone(feed).refresh(folder).await;
        }
    }

    /// Takes each fact from the most specific entry that has it. A price that none has is assumed.
    pub fn facts(&self, provider: &str, kind: ProviderKind, model: &str) -> ModelFacts {
        let name = [provider, "/", model].concat();
        let table = self.feed.as_ref().map(|feed| Arc::downgrade(&feed.table()));
        let is_current = |it: &&CachedFacts| {
            it.table.as_ref().map(Weak::as_ptr) == table.as_ref().map(Weak::as_ptr)
        };
        if let Some(found) = self.found.lock().get(&name).filter(is_current) {
            return found.facts;
        }
        let facts = self.find(provider, kind, model);
        if name.len() <= MAX_CACHED_NAME_BYTES {
            self.found.lock().put(name, CachedFacts { facts, table });
        }
        facts
    }

    fn find(&self, provider: &str, kind: ProviderKind, model: &str) -> ModelFacts {
        let unprefixed = model.rsplit('/').next().unwrap_or(model);
        let names = [model, undated(model), unprefixed, undated(unprefixed)];
        let configured = names
            .iter()
            .flat_map(|name| [format!("{provider}/{name}"), (*name).to_owned()])
            .filter_map(|name| self.overrides.get(&name).copied())
            .fold(ModelFacts::default(), ModelFacts::or);
        if kind.is_free() {
            let (cost_input_per_mtok, cost_output_per_mtok) = (Some(0.0), Some(0.0));
            let free =
                ModelFacts { cost_input_per_mtok, cost_output_per_mtok, ..Default::default() };
            return configured.or(free);
        }
        let fresh = self.refreshed();
        let listed =
            |name| [fresh.at(provider, name), fresh.at_maker(name), BUILT_IN.at_maker(name)];
        let known = names.into_iter().flat_map(listed).flatten().fold(configured, ModelFacts::or);
        if known.price().is_some() {
            return known;
        }
        ModelFacts { is_assumed: true, ..known.or(self.assume(provider, kind, unprefixed)) }
    }

    fn assume(&self, provider: &str, kind: ProviderKind, model: &str) -> ModelFacts {
        let vendor = match kind.vendor() {
            _ if MAKERS.contains(&provider) => provider,
            vendor => vendor.or(ProviderKind::default().vendor()).unwrap_or_default(),
        };
        let configured = self.overrides.iter().filter_map(|(name, facts)| {
            let bare = name.strip_prefix(&format!("{provider}/")).unwrap_or(name);
            (!bare.contains('/')).then(|| (bare.to_owned(), *facts))
        });
        let fresh = self.refreshed();
        let sold_by = |vendors: &[&str]| -> Vec<Priced> {
            let listed = vendors.iter().flat_map(|it| BUILT_IN.models(it).chain(fresh.models(it)));
            let is_paid = |(_, facts): &Priced| facts.price().is_some_and(|it| !it.is_free());
            listed.cloned().chain(configured.clone()).filter(is_paid).collect()
        };
        assumed::facts(model, &sold_by(&MAKERS), &sold_by(&[vendor, provider]))
    }

    /// The models that a vendor sells. A name may come twice.
    pub fn names(&self, vendor: &str) -> Vec<String> {
        let fresh = self.refreshed();
        BUILT_IN.models(vendor).chain(fresh.models(vendor)).map(|(name, _)| name.clone()).collect()
    }

    fn refreshed(&self) -> Arc<Table> {
        self.feed.as_ref().map(|feed| feed.table()).unwrap_or_default()
    }
}

/// A name without a trailing `-20251001`, `@20251001` or `-2025-10-01`.
fn undated(model: &str) -> &str {
    let strip = |shape: &str| {
        let (name, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(c, like): (u8, u8)| if like == b'0' { c.is_ascii_digit() } else { c == like };
        date.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    ["-00000000", "@00000000", "-0000-00-00"].into_iter().find_map(strip).unwrap_or(model)
}
