//! Personal data in what is sent to the model.

use checkrein_detect::{Kind, has_usual_form};
use checkrein_sdk::prelude::*;

/// Denies a message or a model call that holds personal data.
///
/// It reads each message with its attachments, system prompts included, and the previews of each
/// model call. It does not read tool calls or their results, and it masks nothing. The reason names
/// the kind of data and never quotes it.
///
/// - `ssn`: a US social security number, written as 3, 2 and 4 digits with hyphens.
/// - `credit_card`: 13 to 19 digits, with or without spaces and hyphens, that pass the Luhn check
///   and have a card network's prefix and length. A millisecond timestamp is not one.
/// - `email`: an address, but not a login such as `git@github.com`, `ssh://ci@example.com` or
///   `ci@example.com:/srv`, a `noreply` address, or a file such as `logo@2x.png`.
/// - `phone`: `+` and 8 to 15 digits; 3, 3 and 4 digits with separators; or 9 to 13 digits that
///   start with a single `0`.
///
/// Digits that are part of a longer word, a decimal number or a UUID do not count. These are
/// patterns: names, street addresses and encoded data pass. Several megabytes of short
/// numbers can take longer than the default time limit, and are then denied.
///
/// ```yaml
/// pii_types: [ssn, credit_card]
/// action: ASK
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DenyPii {
    /// Which of `ssn`, `credit_card`, `email` and `phone` to look for; all of them if missing or
    /// empty. Other names are ignored, but a list of nothing else is refused.
    #[schemars(extend("x-choices" = ["ssn", "credit_card", "email", "phone"]))]
    pii_types: Option<Vec<String>>,
    /// `ASK`, in capitals, asks a person. Any other value denies.
    #[schemars(extend("x-choices" = ["DENY", "ASK"]))]
    action: String,
}

impl Default for DenyPii {
    fn default() -> Self {
        Self { pii_types: None, action: "DENY".into() }
    }
}

struct Category {
    name: &'static str,
    phrase: &'static str,
    kind: Kind,
}

const CATEGORIES: &[Category] = &[
    Category { name: "ssn", phrase: "a social security number", kind: Kind::Ssn },
    Category { name: "credit_card", phrase: "a credit card number", kind: Kind::Card },
    Category { name: "email", phrase: "an email address", kind: Kind::Email },
    Category { name: "phone", phrase: "a phone number", kind: Kind::Phone },
];

impl Policy for DenyPii {
    const NAME: &str = "safety.deny_pii_in_llm_request";
    const PHASES: &[Phase] = &[Phase::Request, Phase::LlmRequest];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        match self.categories().next() {
            Some(_) => Ok(()),
            None => Err("pii_types names none of ssn, credit_card, email and phone".into()),
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let texts = event.texts();
        let found: Vec<&str> = self
            .categories()
            .filter(|category| texts.iter().any(|text| has_usual_form(text, category.kind)))
            .map(|category| category.phrase)
            .collect();
        if found.is_empty() {
            return Ok(Verdict::Abstain);
        }
        let finding = format!("The text for the model seems to hold {}.", found.join(" and "));
        Ok(match self.action.as_str() {
            "ASK" => Verdict::ask(format!("{finding} Sending it needs approval.")),
            _ => Verdict::deny(format!("{finding} Remove that and send the text again.")),
        })
    }
}

impl DenyPii {
    fn categories(&self) -> impl Iterator<Item = &Category> {
        let names = self.pii_types.as_deref().unwrap_or_default();
        CATEGORIES.iter().filter(move |category| {
            names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(category.name))
        })
    }
}
