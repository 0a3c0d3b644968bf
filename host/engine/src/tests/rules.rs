//! What the model of the rules leaves out: context, labels, effects and the audit record.

use checkrein_model::{Decision, Digest, LlmRequest, Money, Timestamp, Usage};

use super::*;
use crate::ContextOverrides;

#[tokio::test]
async fn a_policy_sees_the_normalised_call_and_its_context() {
    let viewer =
        ("p", "{when: 'a.txt', verdict: deny, reason: '{view}'}, {when: rm, verdict: deny}", "");
    let test_engine =
        TestEngine::new(&format!("labels: {{tier: free}}\n{}", puppets(&[viewer]))).await;
    let parent = test_engine.session(Person::always(false)).await;
    let stranger = test_engine.session(Person::always(false)).await;
    let session = open(&test_engine, Some(&parent), "", Person::always(false)).await;
    let child = open(&test_engine, Some(&session), "", Person::always(false)).await;
    for (spender, cost) in [(&session, 1), (&child, 20), (&parent, 300), (&stranger, 4000)] {
        spender
            .pending_charge(Usage { cost: Money(cost), ..Usage::default() }, "m", None)
            .post()
            .await
            .unwrap();
    }
    for name in ["first", "second", "rm"] {
        judge(&session, call(name, json!({}))).await;
    }

    let overrides =
        ContextOverrides { at: Timestamp::from_second(86_400).ok(), ..ContextOverrides::default() };
    let event_context = EventContext { overrides, ..EventContext::for_model("m") };
    let decided =
        session.judge(call("Write", json!({"file_path": "x/../a.txt"})), &event_context).await;
    let view: Value = serde_json::from_str(&decided.denial.unwrap().reason).unwrap();
    let call = json!({
        "name": "Write", "arguments": r#"{"file_path":"x/../a.txt"}"#, "kind": "ToolKind::Write",
        "scripts": [], "paths": ["/work/a.txt"], "urls": [], "provider_side": false,
    });
    let expected = json!({
        "from_user": false, "texts": ["x/../a.txt"], "call": call, "system": false, "turn_final": null,
        "destination": null, "depth": 1, "user": "dev", "agent": null, "model": "m", "workspace": "/work",
        "now": 86_400_000, "wasi_now": 86_400, "labels": [["tier", "free"]],
        "recent": [["second", true], ["rm", false]], "cost": [1, 21, 321, 4321],
    });
    assert_eq!(view, expected);
}

#[tokio::test]
async fn a_label_switches_on_a_condition_for_later_events_and_for_children() {
    let guard = ("guard", "{verdict: deny, reason: tainted}", "condition: {source: [web, mail]}");
    let (test_engine, session) =
        session_under(&puppets(&[("taint", "{when: fetch, label: [source, web]}", ""), guard]))
            .await;
    assert_eq!(decision(&session, shell("fetch")).await, "ALLOW");
    assert_eq!(decision(&session, shell("ls")).await, "guard: tainted");

    let child = open(&test_engine, Some(&session), "", Person::always(false)).await;
    assert_eq!(decision(&child, shell("ls")).await, "guard: tainted");
    assert_eq!(
        decision(&test_engine.session(Person::always(false)).await, shell("ls")).await,
        "ALLOW"
    );
}

#[tokio::test]
async fn a_label_cannot_be_used_to_lift_a_rule() {
    let labels = "labels: {tier: {initial: free, values: [free, paid]}}\n";
    let guard = ("guard", "{when: deploy, verdict: deny, reason: free}", "condition: {tier: free}");

    let (_engine, session) = session_under(
        &(labels.to_owned() + &puppets(&[("p", "{label: [tier, gold]}", ""), guard])),
    )
    .await;
    assert!(decision(&session, shell("ls")).await.contains("can only be `free` or `paid`"));

    let unlisted = ("p", "{label: [tier, paid]}", "set_labels: [other]");
    let (test_engine, session) =
        session_under(&(labels.to_owned() + &puppets(&[unlisted, guard]))).await;
    judge(&session, shell("ls")).await;
    assert_eq!(decision(&session, shell("deploy")).await, "guard: free");

    let session = open(
        &test_engine,
        None,
        &puppets(&[("mine", "{label: [tier, paid]}", "")]),
        Person::always(false),
    )
    .await;
    assert!(decision(&session, shell("ls")).await.contains("another level's condition"));
}

#[tokio::test]
async fn state_is_private_to_each_attached_policy_and_shared_by_its_scope() {
    let counter =
        |scope| format!("{{when: {scope}, count: {scope}, verdict: deny, reason: '{{count}}'}}");
    let rules = ["session", "tree", "user", "server"].map(counter).join(", ");
    let (test_engine, first) =
        session_under(&puppets(&[("twin", "{count: server}", ""), ("p", &rules, "")])).await;
    let child = open(&test_engine, Some(&first), "", Person::always(false)).await;
    let same_user = test_engine.session(Person::always(false)).await;
    let other_user = SessionSpec { user: "other".into(), ..test_engine.spec.clone() };
    let other_user = test_engine.engine.open(other_user, Person::always(false)).await.unwrap();

    for (scope, expected) in
        [("session", "0000"), ("tree", "0100"), ("user", "0120"), ("server", "0123")]
    {
        let mut counts = String::new();
        for session in [&first, &child, &same_user, &other_user] {
            counts += &judge(session, shell(scope)).await.denial.unwrap().reason;
        }
        assert_eq!(counts, expected, "{scope}");
    }
}

#[tokio::test]
async fn effects_reach_the_caller() {
    let rules = "{on: LlmRequest, model: small, cap: 0.5, remind: careful}, {on: Response, another_turn: go on, stop: enough}";
    let (_engine, session) = session_under(&puppets(&[("p", rules, "")])).await;
    let request = || {
        Event::from_agent(EventData::LlmRequest(LlmRequest {
            model: "big".into(),
            ..LlmRequest::default()
        }))
    };

    let decided = judge(&session, request()).await;
    assert_eq!(
        (decided.event.model(), decided.directives.reminders),
        (Some("small"), vec!["careful".into()])
    );

    let directives = judge(
        &session,
        Event::from_agent(EventData::Response { text: "done".into(), turn_final: None }),
    )
    .await
    .directives;
    assert_eq!(
        (directives.another_turn.unwrap(), directives.stop.unwrap().reason),
        ("go on".into(), "enough".into())
    );

    session
        .pending_charge(Usage { cost: Money::from_usd(0.5), ..Usage::default() }, "m", None)
        .post()
        .await
        .unwrap();
    assert_eq!(
        decision(&session, request()).await,
        "p: The spend cap of $0.50 is reached ($0.50 spent)."
    );
}

#[tokio::test]
async fn the_audit_record_says_who_what_which_policy_and_why() {
    let (test_engine, session) = session_under(&puppets(&[
        ("watch", "{verdict: ask, reason: hm}", "mode: shadow"),
        ("p", "{verdict: deny, reason: never}", ""),
    ]))
    .await;
    let decided = judge(&session, shell("rm x")).await;

    let [record] = test_engine.audit(&session).await.try_into().unwrap();
    assert_eq!(
        (record.user.as_str(), &record.event, &record.digest),
        ("dev", &shell("rm x").to_json(), &decided.event.digest().to_string())
    );
    assert_eq!(
        (record.decision, record.policy.as_deref(), record.reason.as_deref()),
        (Decision::Deny, Some("p"), Some("never"))
    );
    let steps: Vec<_> = record
        .steps
        .iter()
        .map(|step| (step.policy.as_str(), step.verdict.name(), step.shadow))
        .collect();
    assert_eq!(steps, [("watch", "ask", true), ("p", "deny", false)]);
    assert_eq!(
        record.steps[1].module,
        Digest::of(include_bytes!("../../../../tests/guests/probe.wasm")).to_string()
    );
    assert!(record.micros >= record.steps[1].micros && record.steps[1].micros > 0);
}

#[tokio::test]
async fn a_malformed_call_is_denied_whatever_the_policies_say() {
    let (_engine, session) = session_under(&puppets(&[("p", "{verdict: allow}", "")])).await;
    assert!(
        decision(&session, call("shell", json!("ls")))
            .await
            .starts_with("host: The tool call is malformed")
    );
}

#[tokio::test]
async fn a_budget_on_a_session_counts_all_its_descendants_and_none_of_its_siblings() {
    let budget =
        "policies: {b: {handler: cost.subagent_cost_budget, factory_params: {max_cost_usd: 3}}}";
    let (test_engine, root) = session_under("").await;
    let child = async |parent, policies| {
        open(&test_engine, Some(parent), policies, Person::always(false)).await
    };
    let (owner, sibling) = (child(&root, budget).await, child(&root, "").await);
    let (first, second) = (child(&owner, "").await, child(&owner, "").await);
    let usd = |dollars| Usage { cost: Money::from_usd(dollars), ..Usage::default() };

    sibling.pending_charge(usd(50.0), "m", None).post().await.unwrap();
    first.pending_charge(usd(2.0), "m", None).post().await.unwrap();
    assert_eq!(decision(&second, shell("ls")).await, "ALLOW");
    owner.pending_charge(usd(1.0), "m", None).post().await.unwrap();
    assert!(decision(&second, shell("ls")).await.contains("budget of $3.00 is used up"));
}
