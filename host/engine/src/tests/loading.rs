//! What is refused when it is added, so that it cannot fail at first use.

use checkrein_runtime::Runtime;

use super::*;
use crate::Registry;
use crate::testing::registry;

#[tokio::test]
async fn a_bad_entry_is_refused_with_its_line_and_a_remedy() {
    let calls = "handler: safety.max_tool_calls_per_session";
    let cases = [
        (format!("{calls}\n    factory_params:\n      limt: 5"), "5: policy `p`: unknown key `limt`. Did you mean `limit`?"),
        (format!("{calls}\n    factory_params:\n      limit: five"), "5: policy `p`: `limit` is \"five\". Use a whole number."),
        (format!("{calls}\n    factory_params:\n      limit: -1"), "5: policy `p`: `limit` is -1. Use 0 or more."),
        (format!("{calls}\n    on_error: abstain"), "4: policy `p`: only an admin can set `on_error`."),
        (format!("{calls}\n    limits: {{time_ms: 99}}"), "4: policy `p`: only an admin can set `limits`."),
        ("handler: cost.budget".into(), "3: policy `p`: there is no handler `cost.budget`. Did you mean `cost.cost_budget`?"),
        ("handler: cost.cost_budget".into(), "2: policy `p`: give max_cost_usd, ask_thresholds_usd or both."),
        ("function:\n      path: cost.cost_budget\n      arguments: {max_cost_usd: 1, ask_thresholds_usd: [2]}".into(), "5: policy `p`: ask_thresholds_usd holds $2.00"),
        ("handler: test.hostile\n    factory_params: {a: 1}".into(), "4: policy `p`: "),
        ("mode: shadow".into(), "2: policy `p`: this policy names no handler."),
    ];
    for (entry, expected) in cases {
        let refusal = attach(Level::Session, &format!("policies:\n  p:\n    {entry}\n"))
            .await
            .err()
            .unwrap()
            .to_string();
        assert!(refusal.starts_with(&format!("test.yaml:{expected}")), "{refusal}");
    }
}

#[tokio::test]
async fn a_file_that_is_no_policy_component_gets_its_own_message() {
    let probe = include_bytes!("../../../../tests/guests/probe.wasm");
    let renamed_section = [&probe[..], b"\0\x02\x01x"].concat();
    let cases: [(&[u8], &str); 5] = [
        (b"policies: {}", "not WebAssembly"),
        (b"\0asm\x01\0\0\0", "a core module"),
        (&probe[..probe.len() / 2], "cut short"),
        (b"\0asm\x0d\0\x01\0", "another world, which exports nothing"),
        (&renamed_section, "`test.puppet` is already taken"),
    ];
    for (bytes, expected) in cases {
        let refusal = registry().await.clone().add(bytes).await.unwrap_err().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[tokio::test]
async fn the_compile_cache_is_reused_and_a_damaged_entry_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let load = async || {
        let mut registry = Registry::new(&Runtime::new(Some(&cache)).unwrap());
        registry.add(include_bytes!("../../../../tests/guests/probe.wasm")).await.unwrap();
        let mut entries: Vec<_> =
            std::fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()).collect();
        entries.sort();
        (entries[0].clone(), entries[0].metadata().unwrap().modified().unwrap())
    };
    let (entry, written) = load().await;
    assert_eq!(load().await.1, written);

    let mut damaged = std::fs::read(&entry).unwrap();
    damaged[5000] ^= 1;
    std::fs::write(&entry, &damaged).unwrap();
    load().await;
    assert_ne!(std::fs::read(&entry).unwrap(), damaged);
}

#[tokio::test]
async fn every_builtin_is_found_by_its_name_and_none_can_be_taken_over() {
    let modules = Registry::new(&crate::testing::runtime()).modules().await.unwrap();
    for (module, builtin) in modules.iter().zip(crate::builtins::BUILTINS) {
        for description in module.descriptions() {
            let family = description.name.split('.').next().unwrap();
            assert!(builtin.families.contains(&family), "{}", description.name);
        }
        let refusal = registry().await.clone().add(builtin.bytes).await.unwrap_err();
        assert!(refusal.to_string().contains("already taken"), "{refusal}");
    }
}
