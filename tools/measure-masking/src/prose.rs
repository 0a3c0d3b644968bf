//! Recall and false positives on texts labelled in the format of presidio-research.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use checkrein_detect::{Kind, find};
use serde::Deserialize;

use crate::share;

/// The labels of the kinds that are masked.
const LABELS: [&str; 6] =
    ["CREDIT_CARD", "EMAIL_ADDRESS", "IBAN_CODE", "IP_ADDRESS", "PHONE_NUMBER", "US_SSN"];

#[derive(Deserialize)]
struct Sample {
    full_text: String,
    spans: Vec<Label>,
    template_id: u32,
}

#[derive(Deserialize)]
struct Label {
    entity_type: String,
    entity_value: String,
}

/// Measures the samples whose template's number has one of these remainders by 2. A value counts
/// only if the whole of it is masked. `list` prints each mistake.
pub fn measure(file: &str, remainders: &[u32], list: bool) -> Result<()> {
    let json = fs::read_to_string(file).with_context(|| format!("reading {file}"))?;
    let samples: Vec<Sample> =
        serde_json::from_str(&json).with_context(|| format!("{file} is not a list of samples"))?;
    let mut recall: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let (mut changed, mut others) = (0, 0);
    for sample in samples.iter().filter(|sample| remainders.contains(&(sample.template_id % 2))) {
        let text = &sample.full_text;
        let masked: Vec<_> = find(text, &Kind::ALL).into_iter().map(|f| &text[f.span]).collect();
        let labels = sample.spans.iter().filter(|label| LABELS.contains(&&*label.entity_type));
        for label in labels.clone() {
            let is_masked = masked.iter().any(|value| value.contains(&label.entity_value));
            for row in [&label.entity_type, "all values"] {
                let (found, total) = recall.entry(row).or_default();
                *found += usize::from(is_masked);
                *total += 1;
            }
            if list && !is_masked {
                println!("missed\t{:?}\t{text:?}", label.entity_value);
            }
        }
        if labels.count() == 0 {
            others += 1;
            changed += usize::from(!masked.is_empty());
            if list && !masked.is_empty() {
                println!("changed\t{masked:?}\t{text:?}");
            }
        }
    }
    for (label, (found, total)) in recall {
        println!("{label}: {}", share(found, total));
    }
    println!("other texts changed: {}", share(changed, others));
    Ok(())
}
