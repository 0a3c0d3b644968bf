//! The table of which agent supports which feature, found by rendering each adapter with every feature set.

use std::collections::BTreeMap;

use checkrein_config::{AgentSettings, CommandError, SEARCH_CREDENTIALS};
use checkrein_runtime::{Delivery, ManifestEntry};
use serde::Serialize;
use serde_json::json;

use crate::Agent;

/// The headings of [`Row::summary`].
pub const SUMMARY: [&str; 4] = ["Agent", "Wires", "Verified with", "Install"];

/// The columns of the table of features, and the setting behind each.
const FEATURES: [(&str, &str); 9] = [
    ("`auto_approve`", "auto_approve"),
    ("Compaction `auto`", "context_compaction.auto"),
    ("`threshold_percent`", "context_compaction.threshold_percent"),
    ("`prune`", "context_compaction.prune"),
    ("Search `enabled`", "web_search.enabled"),
    ("`providers`", "web_search.providers"),
    ("`exclude`", "web_search.exclude"),
    ("`timeout_seconds`", "web_search.timeout_seconds"),
    ("`searxng`", "web_search.searxng.endpoint"),
];

/// What one agent supports.
#[derive(Serialize)]
pub struct Row {
    name: String,
    program: String,
    install: String,
    wires: Vec<&'static str>,
    verified: bool,
    verified_with: Option<String>,
    features: BTreeMap<String, ManifestEntry>,
    search_credentials: Vec<&'static str>,
}

impl Row {
    /// None for an agent that has no adapter.
    pub async fn of(agent: &Agent) -> Result<Option<Self>, CommandError> {
        let Some(description) = agent.description() else { return Ok(None) };
        let (mut features, mut search_credentials) = (BTreeMap::new(), Vec::new());
        // The credentials are tried one at a time, since an agent may take only that of its first provider.
        for key in SEARCH_CREDENTIALS {
            features = agent.sample_manifest(&everything(key)?).await?;
            let entry = features.remove(&format!("web_search.credentials.{key}"));
            search_credentials
                .extend(entry.filter(|it| it.delivery == Delivery::Injected).map(|_| key));
        }
        Ok(Some(Self {
            name: agent.name().into(),
            program: description.program.clone(),
            install: description.install.clone(),
            wires: agent.wires().iter().map(|wire| wire.name()).collect(),
            verified: description.verified_with.is_some(),
            verified_with: description.verified_with.clone(),
            features,
            search_credentials,
        }))
    }

    /// Its cells in the short table.
    pub fn summary(&self) -> [String; 4] {
        let version = self.verified_with.as_deref().unwrap_or("unverified");
        [self.name.clone(), self.wires.join(", "), version.into(), self.install.clone()]
    }

    fn deliveries(&self) -> Vec<String> {
        let cell = |(_, key): (_, &str)| match self.features.get(key).map(|it| it.delivery) {
            Some(Delivery::Injected) => "injected".into(),
            Some(Delivery::Delegated) => "delegated".into(),
            Some(Delivery::NotApplicable) | None => "-".into(),
        };
        let credentials = match self.search_credentials.as_slice() {
            [] => "-".into(),
            all if all == SEARCH_CREDENTIALS => format!("all {}", all.len()),
            some => some.join(", "),
        };
        [self.name.clone()].into_iter().chain(FEATURES.map(cell)).chain([credentials]).collect()
    }
}

/// Settings in which every feature has a value, with this one search credential.
fn everything(credential: &str) -> serde_json::Result<AgentSettings> {
    serde_json::from_value(json!({
        "context_compaction": {"threshold_percent": 80},
        "web_search": {
            "enabled": true,
            "providers": [credential],
            "exclude": ["google"],
            "timeout_seconds": 30,
            "credentials": {credential: "KEY"},
            "searxng": {"endpoint": "https://search.example"},
        },
    }))
}

/// Both tables, as the manual has them.
pub fn markdown(rows: &[Row]) -> String {
    let features = FEATURES.map(|(heading, _)| heading);
    let summaries = table(&SUMMARY, rows.iter().map(|row| row.summary().into()));
    let headings = [&["Agent"][..], &features, &["`credentials`"]].concat();
    format!("{summaries}\n{}", table(&headings, rows.iter().map(Row::deliveries)))
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let cell = |text: &String| checkrein_model::escape_line(text).replace('|', "\\|");
    let line = |cells: Vec<String>| {
        format!("| {} |\n", Vec::from_iter(cells.iter().map(cell)).join(" | "))
    };
    let top = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len()));
    [top].into_iter().chain(rows.map(line)).collect()
}
