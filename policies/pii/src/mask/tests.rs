use serde_json::{Value, json};

use super::*;

fn load(params: Value) -> Result<Mask> {
    let mask: Mask = serde_json::from_value(params)?;
    mask.check().map(|()| mask)
}

fn call_of(kind: ToolKind) -> Call {
    let call = json!({
        "name": "tool", "arguments": {}, "kind": kind.name(), "scripts": [], "commands": [],
        "unknowns": [], "paths": [], "urls": [], "provider_side": false, "is_described": true, "digest": "d".repeat(64),
    });
    serde_json::from_value(call).unwrap()
}

fn masked(params: Value, text: &str) -> Vec<String> {
    let texts = [text.to_owned()];
    let values = load(params).unwrap().values(&texts).unwrap();
    values.into_iter().map(|(value, kind)| format!("{kind} {value}")).collect()
}

#[test]
fn each_value_is_masked_once_unless_it_is_excepted_or_its_kind_is_off() {
    let text = "a@example.org, b@example.com, a@example.org, 219-09-9999";
    let (a, b, ssn) = ("EMAIL a@example.org", "EMAIL b@example.com", "SSN 219-09-9999");
    assert_eq!(masked(json!({}), text), [ssn, a, b]);
    assert_eq!(masked(json!({"kinds": ["ssn"]}), text), [ssn]);
    assert_eq!(masked(json!({"except": ["a@example.org"]}), text), [ssn, b]);
    assert_eq!(masked(json!({"except_patterns": ["com$", "^219"]}), text), [a]);
}

#[test]
fn a_pattern_masks_its_value_but_no_placeholder_or_short_match() {
    let cases = [
        (r"EMP-\d+", "EMP-123456 left", vec!["OWN EMP-123456"]),
        (r"\d{6}", "at 1735551234000, 123456", vec!["OWN 123456", "OWN 1735551234000"]),
        (r"55-\d\d", "é1255-1234é", vec!["OWN 1255-1234"]),
        (r"-\d{3}-", "1-234-5", vec!["OWN -234-"]),
        (r"pin (?<value>\d+)", "pin 1234, pin 12", vec!["OWN 1234"]),
        (r"[0-9a-f]{12}", "[[OWN_0123456789ab] ba9876543210", vec!["OWN ba9876543210"]),
    ];
    for (regex, text, expected) in cases {
        assert_eq!(masked(json!({"patterns": [{"name": "own", "regex": regex}]}), text), expected);
    }
}

#[test]
fn a_value_too_long_for_the_host_is_masked_in_pieces() {
    let texts = [(0..8000).map(|n| format!("é{n}")).collect::<String>()];
    let mask = load(json!({"kinds": [], "patterns": [{"name": "all", "regex": ".+"}]})).unwrap();
    let pieces = mask.values(&texts).unwrap();
    assert!(pieces.keys().all(|piece| (8000..=LONGEST).contains(&piece.len())));
    assert_eq!(pieces.keys().map(|piece| piece.len()).sum::<usize>(), texts[0].len());
    assert!(pieces.keys().all(|piece| !splits_digits(&texts[0], texts[0].find(piece).unwrap())));
    assert!(mask.values(&["7".repeat(2 * LONGEST)]).is_err());
}

#[test]
fn a_secret_is_held_only_in_calls_that_can_send_it_away() {
    let verdict = |params: Value, tool, kind: &str| {
        let restored = [(format!("[{kind}_0123456789ab]"), kind.to_owned())];
        load(params).unwrap().judge_use(&call_of(tool), &restored)
    };
    for tool in [ToolKind::Shell, ToolKind::Fetch, ToolKind::Search, ToolKind::Other] {
        for kind in ["API_KEY", "TOKEN", "PRIVATE_KEY", "PASSWORD"] {
            assert!(
                matches!(verdict(json!({}), tool, kind), Verdict::Ask(why) if why.contains(kind))
            );
        }
        assert_eq!(verdict(json!({}), tool, "EMAIL"), Verdict::Abstain);
    }
    for tool in [ToolKind::Read, ToolKind::Write, ToolKind::Spawn] {
        assert_eq!(verdict(json!({}), tool, "TOKEN"), Verdict::Abstain);
    }
    let with = |action| verdict(json!({"on_secret_use": action}), ToolKind::Shell, "TOKEN");
    assert!(matches!((with("deny"), with("allow")), (Verdict::Deny(_), Verdict::Abstain)));
    let own = |secret| {
        let params = json!({"patterns": [{"name": "own", "regex": "x+", "secret": secret}]});
        verdict(params, ToolKind::Shell, "OWN")
    };
    assert!(matches!((own(true), own(false)), (Verdict::Ask(_), Verdict::Abstain)));
}

#[test]
fn a_question_counts_the_secrets_that_it_does_not_name() {
    for (count, has_more) in [(NAMED, false), (NAMED + 1, true)] {
        let restored: Vec<_> =
            (0..count).map(|n| (format!("[TOKEN_{n:012}]"), "TOKEN".to_owned())).collect();
        let verdict = load(json!({})).unwrap().judge_use(&call_of(ToolKind::Shell), &restored);
        assert!(matches!(verdict, Verdict::Ask(why) if why.contains("and 1 more") == has_more));
    }
}
