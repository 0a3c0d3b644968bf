//! Models' limits and prices.

mod assumed;
mod feed;
mod names;
mod table;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock, Weak};

use checkrein_config::{Llm, Provider};
use checkrein_model::{ModelFacts, http_url};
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

/// Those who sell others' models at prices of their own, each with how its hosts' names begin.
const RESELLERS: [(&str, &str); 3] =
    [("amazon-bedrock", "bedrock-"), ("groq", "api.groq.com"), ("cerebras", "api.cerebras.ai")];
const OLDER: &str = "older";

/// The resellers' prices, and those of models that are no longer offered. Most runs never read them.
static RARER: LazyLock<[Table; 2]> = LazyLock::new(|| {
    let vendors = Vec::from_iter(RESELLERS.iter().map(|it| it.0).chain([OLDER]).map(String::from));
    [include_str!("resellers.json"), include_str!("older.json")]
        .map(|text| Table::read(text, &vendors).expect("the embedded catalog is valid"))
});

/// The configured facts, over the refreshed ones, over the built-in ones.
pub struct Catalog {
    overrides: IndexMap<String, ModelFacts>,
    feed: Option<Arc<Feed>>,
    /// By the provider's id.
    resellers: HashMap<String, &'static str>,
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
        let resellers: HashMap<_, _> =
            llm.providers.iter().filter_map(|it| Some((it.id.clone(), reseller(it)?))).collect();
        let ids = llm
            .providers
            .iter()
            .flat_map(|it| [Some(it.id.clone()), resellers.get(&it.id).map(|it| (*it).into())]);
        let ids = ids.flatten().collect();
        Self {
            overrides: llm.model_catalog.overrides.clone(),
            resellers,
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
        let names = names::of(model);
        let configured = names
            .iter()
            .flat_map(|name| [format!("{provider}/{name}"), (*name).to_owned()])
            .filter_map(|name| self.overrides.get(&name).copied())
            .fold(ModelFacts::default(), ModelFacts::or);
        let configured = ModelFacts { is_configured: configured.price().is_some(), ..configured };
        if kind.is_free() {
            let (cost_input_per_mtok, cost_output_per_mtok) = (Some(0.0), Some(0.0));
            let free =
                ModelFacts { cost_input_per_mtok, cost_output_per_mtok, ..Default::default() };
            return configured.or(free);
        }
        let fresh = self.refreshed();
        let rarer = |vendor: &str| {
            names
                .iter()
                .flat_map(|name| RARER.iter().filter_map(move |it| it.at(vendor, name)))
                .reduce(ModelFacts::or)
        };
        let resold = self.resellers.get(provider).into_iter().flat_map(|seller| {
            names.iter().filter_map(|name| fresh.at(seller, name)).chain(rarer(seller))
        });
        let listed =
            |name| [fresh.at(provider, name), fresh.at_maker(name), BUILT_IN.at_maker(name)];
        // The gateway adds the premium for a region to Claude's own price, so a reseller's must not hold it too.
        let resold = resold.filter(|_| !model.contains("claude"));
        let mut known = resold
            .chain(names.into_iter().flat_map(listed).flatten())
            .fold(configured, ModelFacts::or);
        if known.price().is_none() {
            known = rarer(OLDER).into_iter().fold(known, ModelFacts::or);
        }
        if known.price().is_some() {
            return known;
        }
        let elsewhere = RESELLERS.iter().filter_map(|(seller, _)| rarer(seller));
        let assumed =
            assumed::dearest(elsewhere).unwrap_or_else(|| self.assume(provider, kind, names[5]));
        ModelFacts { is_assumed: true, ..known.or(assumed) }
    }

    fn assume(&self, provider: &str, kind: ProviderKind, model: &str) -> ModelFacts {
        let vendor = match kind.vendor() {
            _ if MAKERS.contains(&provider) => provider,
            Some(vendor) if !MAKERS.contains(&vendor) => MAKERS[0],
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

fn reseller(provider: &Provider) -> Option<&'static str> {
    let address = provider.base_url.as_deref().and_then(http_url);
    let host = address.as_ref().and_then(|url| url.host_str()).unwrap_or_default();
    let is_it = |(id, start): &(&str, &str)| {
        provider.id == *id || provider.kind.vendor() == Some(id) || host.starts_with(start)
    };
    RESELLERS.into_iter().find(is_it).map(|(id, _)| id)
}
