use serde_json::json;

use super::*;

const KEY: &str = "line one\n\"line\" two";

fn vault_of(key: &str, values: &[(&str, &str)]) -> Vault {
    let vault = Vault::new(Secret::new(key));
    for (original, kind) in values {
        let value = Masked::new((*original).into(), (*kind).into()).unwrap();
        vault.add(vault.unknown(vec![value]).unwrap());
    }
    vault
}

fn vault() -> Vault {
    vault_of("k", &[("é@x.org", "EMAIL"), ("né@x.org", "EMAIL"), (KEY, "API_KEY"), ("MAIL", "KEY")])
}

#[test]
fn a_placeholder_depends_on_the_key_and_not_on_the_order() {
    let (a, b) = (("a@x.org", "EMAIL"), ("b@x.org", "EMAIL"));
    let placeholder = |key, values: &[_]| vault_of(key, values).conceal(a.0).into_owned();
    assert_eq!(placeholder("k", &[a, b]), placeholder("k", &[b, a]));
    assert_ne!(placeholder("k", &[a, b]), placeholder("other", &[a, b]));
}

#[test]
fn concealing_is_reversible_and_happens_once() {
    let (vault, text) = (vault(), format!("to né@x.org, [é@x.org] MAIL {KEY}"));
    let concealed = vault.conceal(&text);
    assert!(!concealed.contains("x.org") && !concealed.contains("line"), "{concealed}");
    assert!(matches!(vault.conceal(&concealed), Cow::Borrowed(_)));
    assert_eq!(vault.restore(&concealed), text);
}

#[test]
fn any_two_cuts_of_a_stream_give_the_same_text() {
    let vault = vault();
    let [email, key] = ["é@x.org", KEY].map(|original| vault.conceal(original).into_owned());
    let bare = email.trim_matches(['[', ']']);
    let text = format!("é[{email}{key}{bare}{bare}] [EMAIL_0123456789ab] [{bare} API_ [{bare}");
    let expected =
        format!("é[é@x.org{KEY}é@x.orgé@x.org] [EMAIL_0123456789ab] [é@x.org API_ [é@x.org");
    let cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    for (index, first) in cuts.iter().enumerate() {
        for second in &cuts[index..] {
            let mut stream = Unmasker::new(Setting::Prose);
            let pieces = [&text[..*first], &text[*first..*second], &text[*second..]];
            let shown = pieces.map(|piece| stream.push(&vault, piece)).concat();
            assert_eq!(shown + &stream.finish(&vault), expected, "{pieces:?}");
        }
    }
}

#[test]
fn ordinary_text_is_not_held_back() {
    assert_eq!(
        Unmasker::new(Setting::Prose).push(&vault(), "a [list] of EMAILS."),
        "a [list] of EMAILS."
    );
}

#[test]
fn an_original_is_seen_through_json_escapes() {
    assert!(vault().is_exposed_by(json!({"a": [KEY]}).to_string().as_bytes()));
    assert!(!vault().is_exposed_by(br#"{"a": "line one"}"#));
}

#[test]
fn a_full_vault_takes_no_more() {
    let values = (0..=MAX_VALUES).map(|n| Masked::new(n.to_string(), "N".into()).unwrap());
    assert!(vault().unknown(values.collect()).unwrap_err().contains("at most"));
}

#[test]
fn a_number_is_left_inside_a_longer_one() {
    let vault = vault_of("k", &[("5551234", "PHONE"), ("8.8.8.8", "IP"), ("pass1", "PASSWORD")]);
    let concealed = vault.conceal("1735551234000 18.8.8.88 x5551234 8.8.8.8:53 pass12");
    assert_eq!(concealed.matches('[').count(), 3, "{concealed}");
    assert!(concealed.starts_with("1735551234000 18.8.8.88 x[PHONE_"), "{concealed}");
}

#[test]
fn an_original_that_was_restored_into_json_is_concealed_again() {
    let (vault, document) = (vault(), json!({"key": KEY}).to_string());
    let concealed = vault.conceal(&document);
    assert!(!concealed.contains("line"), "{concealed}");
    assert_eq!(vault.restore_in(&concealed, Setting::Json), document);
}

#[test]
fn values_that_come_one_by_one_are_all_found_however_long() {
    let mut originals: Vec<String> = (0..3000).map(|n| format!("u{n}@x.org")).collect();
    originals.insert(0, "aB3d".repeat(4000));
    let values: Vec<_> = originals.iter().map(|original| (original.as_str(), "A")).collect();
    let (vault, text) = (vault_of("k", &values), originals.join(" "));
    let concealed = vault.conceal(&text);
    assert_eq!(
        (concealed.matches("[A_").count(), vault.restore(&concealed)),
        (3001, text.as_str().into())
    );
}
