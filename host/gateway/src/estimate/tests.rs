use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

/// `counts` are those of `text` written 100 times, by o200k_base, cl100k_base, and the tokenizers
/// of Claude 2, DeepSeek and SmolLM2.
#[derive(Deserialize)]
struct Sample {
    kind: String,
    text: String,
    counts: [u64; 5],
}

fn input_tokens(body: &str) -> u64 {
    Estimator::default().input_tokens(Node::own(body))
}

fn likely_input_tokens(body: &str) -> u64 {
    Estimator::default().likely_input_tokens(Node::own(body))
}

fn saying(content: Value) -> String {
    json!({"messages": [{"role": "user", "content": content}]}).to_string()
}

/// What the content adds to an empty message.
fn added(estimate: fn(&str) -> u64, content: Value) -> u64 {
    estimate(&saying(content)) - estimate(&saying("".into()))
}

#[test]
#[allow(clippy::print_stdout, reason = "the manual's table comes from here")]
fn the_estimate_is_never_below_a_real_tokenizers_count() {
    let samples: Vec<Sample> = serde_json::from_str(include_str!("counts.json")).unwrap();
    for Sample { kind, text, counts } in samples {
        let [high, likely] =
            [input_tokens, likely_input_tokens].map(|f| added(f, text.repeat(100).into()) as f64);
        let ratios = counts.map(|count| high / count as f64);
        println!("{kind}: {ratios:.2?}, best guess {:.2}", likely / counts[0] as f64);
        assert!(ratios.iter().all(|ratio| *ratio >= 1.0), "{kind}: {ratios:?}");
        if matches!(kind.as_str(), "English" | "Rust") {
            assert!(ratios.iter().all(|ratio| *ratio < 2.2), "{kind}: {ratios:?}");
            assert!((0.7..1.3).contains(&(likely / counts[0] as f64)), "{kind}");
        }
    }
}

#[test]
fn files_count_by_what_they_show_and_not_by_their_bytes() {
    let png = format!("iVBORw0KGg{}", "Qz7x".repeat(50_000));
    let url = format!("data:image/png;base64,{png}");
    let pdf = |body: &str| STANDARD.encode(format!("%PDF-1.7 {body}{}", " ".repeat(100_000)));
    let (plain, packed) = (pdf("/Pages /Page /Page /Page"), pdf("/ObjStm endstream endstream"));
    for (block, tokens) in [
        (json!({"type": "image", "source": {"type": "base64", "data": png}}), 5000),
        (json!({"type": "image_url", "image_url": {"url": url}}), 5000),
        (json!({"type": "input_image", "image_url": url}), 5000),
        (json!({"type": "document", "source": {"data": plain}}), 15_000),
        (json!({"file_data": format!("data:application/pdf;base64,{packed}")}), 10_000),
        (json!({"type": "input_file", "file_id": "f"}), 100_000),
    ] {
        let found = added(input_tokens, json!([block]));
        assert!((tokens..tokens + 60).contains(&found), "{found} for {tokens}");
    }
}

#[test]
fn text_that_looks_like_a_file_counts_as_text() {
    let url = format!("data:image/png;base64,iVBORw0KGg{}", "Qz7x".repeat(50_000));
    for block in [
        json!({"type": "text", "text": url}),
        json!({"type": "tool_use", "input": {"nested": {"image_url": url}}}),
        json!({"type": "document", "source": {"type": "text", "data": url}}),
    ] {
        assert!(added(input_tokens, json!([block])) > 150_000);
    }
}

#[test]
fn escapes_count_as_what_they_stand_for_and_broken_json_as_text() {
    let body = |text: &str| input_tokens(&format!(r#"{{"input": "{text}"}}"#));
    assert_eq!(body(r"\u4f60\u597d"), body("你好"));
    assert_eq!(body(r"\ud83d"), body("\u{383d}"));
    assert!(input_tokens(&"[".repeat(10_000)) >= 10_000);
}

#[test]
fn what_is_remembered_changes_no_estimate() {
    let image = json!({"image_url": "Qz7x".repeat(200)});
    let (a, b) = (json!("a ".repeat(200)), json!("b,".repeat(200)));
    let estimator = Estimator::default();
    for request in [
        json!({"messages": [a]}),
        json!({"messages": [a, b, a]}),
        json!({"messages": [b, image]}),
        json!({"tools": [b, image]}),
    ] {
        let body = request.to_string();
        assert_eq!(estimator.input_tokens(Node::own(&body)), input_tokens(&body), "{body}");
    }
    assert_eq!(estimator.weights.len(), 5);
}
