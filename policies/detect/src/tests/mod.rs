mod personal;
mod readings;
mod secrets;
mod written;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Kind, find, has_usual_form};

fn values(text: &str) -> Vec<(Kind, &str)> {
    find(text, &Kind::ALL).into_iter().map(|found| (found.kind, &text[found.span])).collect()
}

/// Each case marks the values that must be found, and no others, with `«` and `»`.
#[track_caller]
fn assert_finds(kind: Kind, cases: &[impl AsRef<str>]) {
    let wrong = cases.iter().map(AsRef::as_ref).filter_map(|case| {
        let text = case.replace(['«', '»'], "");
        let marked = case.split(['«', '»']).skip(1).step_by(2).map(|value| (kind, value));
        let found = values(&text);
        (found != marked.collect::<Vec<_>>()).then(|| format!("{case:?} gave {found:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn only_the_wanted_kinds_are_found() {
    let found = find("kim@example.org, 415-555-0199, 219-09-9999", &[Kind::Ssn]);
    assert_eq!(found.into_iter().map(|found| found.kind).collect::<Vec<_>>(), [Kind::Ssn]);
}

#[test]
fn thousands_of_values_are_all_found() {
    let row = |n| format!("{n},user{n}@example.org,415-555-{n:04}\n");
    assert_eq!(values(&(0..5000).map(row).collect::<String>()).len(), 10_000);
}

/// These would take hours if the rest of a word were read again for each mark in it.
#[test]
fn a_long_word_full_of_marks_is_read_in_one_pass() {
    for piece in
        ["Authorization", "authorization-", "password", "auth", "%41", "token==%41", "key_", "eyJ"]
    {
        assert_eq!(values(&piece.repeat(50_000)), [], "{piece}");
    }
}

const PIECES: &str = "0|1|42|415|0199|4242|13812345678|2001|db8|.|:|::|-|+|(|)| |\n|\\|\\n|/|=|\"|@|x|X|\
    é|电|😀|kim|.com|://|GB82|WEST|phone|card|ip|password|api_key|Bearer |sk-|SG.|eyJ|AKIA|-----|\
    %20|%40|%|\x1b[32m|\\033[K|\u{a0}|–|\u{200b}|_|'| is |\"--|getConnection(|telegram.org/bot|--password-stdin|echo |>-|,| -u |curl|</|>|value|name|auth|密码|machine |\
    -----BEGIN |-----END |PRIVATE KEY|PRIVATE KEY-----|aB3dE6gH9jK2mN5pQ8sT1|[EMAIL_0123456789ab]";

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn findings_are_whole_characters_in_order_and_apart(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..60)
    ) {
        let (text, mut end) = (pieces.concat(), 0);
        for found in find(&text, &Kind::ALL) {
            prop_assert!(found.span.start >= end);
            end = found.span.end;
            // The host would not replace a number that goes on.
            let splits_digits = |at: usize| {
                at > 0 && text.as_bytes().get(at - 1..=at).is_some_and(|pair| pair.iter().all(u8::is_ascii_digit))
            };
            let has_letter = text[found.span.clone()].bytes().any(|b| b.is_ascii_alphabetic());
            prop_assert!(has_letter || !splits_digits(found.span.start) && !splits_digits(end));
            prop_assert!(text.get(found.span).is_some_and(|value| value.len() >= 3));
        }
        let has_address = !find(&text, &[Kind::Email]).is_empty();
        prop_assert!(has_usual_form(&text, Kind::Email) || !has_address);
    }
}
