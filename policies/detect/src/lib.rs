//! Finds personal data and secrets in text, for the builtin policies.
//!
//! [`find`] weighs each candidate's form, its checksum and the words near it, so that source code
//! passes. [`has_usual_form`] goes by form alone. Both take time linear in the text.

mod context;
mod email;
mod iban;
mod ip;
mod kind;
mod marks;
mod number;
mod reading;
mod scanning;
mod secret;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use kind::Kind;
use reading::Reading;
pub use scanning::splits_digits;

/// A value in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What it is.
    pub kind: Kind,
    /// Its bytes.
    pub span: Range<usize>,
}

/// The values of the wanted kinds, in order. Values that overlap are joined, and count as a secret
/// if either is one.
pub fn find(text: &str, wanted: &[Kind]) -> Vec<Finding> {
    type Scanner = fn(&str, &mut dyn FnMut(Kind, Range<usize>));
    const SCANNERS: [(Scanner, &[Kind]); 10] = [
        (secret::private_key::scan, &[Kind::PrivateKey]),
        (secret::prefixed::scan, &[Kind::ApiKey, Kind::Token]),
        (secret::url::scan, &[Kind::Password]),
        (secret::named::scan, &[Kind::ApiKey, Kind::Token, Kind::Password, Kind::PrivateKey]),
        (secret::placed::scan, &[Kind::ApiKey, Kind::Token, Kind::Password]),
        (secret::beside::scan, &[Kind::ApiKey, Kind::Token, Kind::Password]),
        (email::scan, &[Kind::Email]),
        (iban::scan, &[Kind::Iban]),
        (ip::scan, &[Kind::Ip]),
        (number::scan, &[Kind::Card, Kind::Phone, Kind::Ssn, Kind::ChineseId]),
    ];
    let mut found = Vec::new();
    for reading in Reading::all(text) {
        for (scan, kinds) in SCANNERS {
            if kinds.iter().any(|kind| wanted.contains(kind)) {
                scan(&reading.text, &mut |kind, span| {
                    found.push(Finding { kind, span: reading.place(span) })
                });
            }
        }
    }
    found.retain(|finding| wanted.contains(&finding.kind));
    found.sort_by_key(|finding| finding.span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
            if next.kind.is_secret() && !kept.kind.is_secret() {
                kept.kind = next.kind;
            }
        }
        overlaps
    });
    found
}

/// Whether the text holds an e-mail address, a phone number, a card number or a social security
/// number in its usual form, whatever stands near it. No other kind has such a form.
pub fn has_usual_form(text: &str, kind: Kind) -> bool {
    let holds = |text: &str| match kind {
        Kind::Email => email::occurs_in(text),
        Kind::Phone => number::any(text, number::phone::has_usual_form),
        Kind::Card => number::any(text, number::card::has_usual_form),
        Kind::Ssn => number::any(text, number::identity::has_ssn_form),
        _ => false,
    };
    Reading::all(text).any(|reading| holds(&reading.text))
}
