//! The `agent.web_search` block.

use checkrein_model::{has_login, hint, http_url};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place, is_variable_name};

/// The keys of `agent.web_search.credentials`.
pub const SEARCH_CREDENTIALS: [&str; 16] = [
    "tavily",
    "brave",
    "exa",
    "jina",
    "kagi",
    "parallel",
    "kimi",
    "perplexity",
    "zai",
    "xai",
    "anthropic",
    "tinyfish",
    "firecrawl",
    "searxng_token",
    "searxng_basic_username",
    "searxng_basic_password",
];

/// The `agent.web_search` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebSearch {
    /// Whether the agent has tools to search and fetch. It is off by default, since queries can carry your code
    /// to the search provider.
    pub enabled: Option<bool>,
    /// The search providers to try, in order. Kilo has only `exa`, and opencode takes the first of `exa` and
    /// `parallel`. Both use `exa` if they know none in the list.
    pub providers: Option<Vec<String>>,
    /// The search providers never to use.
    pub exclude: Option<Vec<String>>,
    /// How long one provider may take. The default is the agent's own.
    #[schemars(range(min = 1, max = 300))]
    pub timeout_seconds: Option<u16>,
    /// For each credential, the host's variable that holds it. The credentials are `tavily`, `brave`, `exa`,
    /// `jina`, `kagi`, `parallel`, `kimi`, `perplexity`, `zai`, `xai`, `anthropic`, `tinyfish`, `firecrawl`,
    /// `searxng_token`, `searxng_basic_username` and `searxng_basic_password`.
    pub credentials: IndexMap<String, String>,
    /// A SearXNG server.
    pub searxng: Searxng,
}

/// The `agent.web_search.searxng` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Searxng {
    /// Its URL.
    pub endpoint: Option<String>,
    /// The categories to search, with commas between.
    pub categories: Option<String>,
    /// The engines to ask, with commas between.
    pub engines: Option<String>,
    /// The language of the results.
    pub language: Option<String>,
    /// The filter: 0 is off, 1 moderate and 2 strict.
    #[schemars(range(min = 0, max = 2))]
    pub safesearch: Option<u8>,
}

impl WebSearch {
    /// Checks the block. Values are never quoted, since a wrong one is often the secret itself.
    pub(super) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        for (key, variable) in &self.credentials {
            let message = if !SEARCH_CREDENTIALS.contains(&key.as_str()) {
                format!("there is no search credential `{key}`. {}", hint(key, SEARCH_CREDENTIALS))
            } else if !is_variable_name(variable) {
                format!(
                    "`{key}` takes the name of an environment variable, such as SEARCH_KEY. Put the secret in that variable."
                )
            } else {
                continue;
            };
            mistakes.push(place.under(&["credentials", key]).mistake(message));
        }
        let is_plain = |text: &String| http_url(text).is_some_and(|url| !has_login(&url));
        if !self.searxng.endpoint.iter().all(is_plain) {
            mistakes.push(place.under(&["searxng", "endpoint"]).mistake(
                "the endpoint must be an http or https URL with no user or password. Name those under `credentials`.",
            ));
        }
    }
}
