use serde_json::json;

use super::*;

on_both!(
    ending_a_session_ends_its_tree_with_its_policies_and_tokens,
    a_change_that_was_built_on_an_old_revision_is_refused,
    an_approval_is_answered_once_and_ended_by_one_process,
    a_sign_in_lasts_until_it_expires_or_is_ended,
);

fn change() -> AuditRecord {
    AuditRecord::change("admin", None, "test", json!({}))
}

fn page(after: Option<&str>) -> Page {
    Page { after: after.map(String::from), limit: 1 }
}

async fn ending_a_session_ends_its_tree_with_its_policies_and_tokens(database: TestDatabase) {
    let (store, policy) =
        (database.open().await, PolicyRecord::new("p", json!({"handler": "h"}), "ann"));
    let named = |id| SessionRecord { alias: Some("work".into()), ..session(id, None, "ann") };
    assert!(store.create_session(named("root"), Vec::new()).await.unwrap());
    assert!(!store.create_session(named("twin"), Vec::new()).await.unwrap());
    store
        .create_session(session("child", Some("root"), "ann"), vec![policy.clone()])
        .await
        .unwrap();
    store.add_token(Digest::of("t"), token("t", Some("child")), None).await.unwrap();

    assert_eq!(store.session_policies().await.unwrap(), [("child".into(), policy)]);
    assert_eq!(
        store
            .sessions(
                crate::SessionFilter { user: Some("ann".into()), ..Default::default() },
                page(Some("child"))
            )
            .await
            .unwrap()[0]
            .id
            .as_str(),
        "root"
    );
    assert!(
        store.token(Digest::of("t")).await.unwrap().is_some()
            && store.keys(page(None)).await.unwrap().is_empty()
    );
    assert_eq!(store.end_session("root".into(), change()).await.unwrap().len(), 2);
    assert!(store.token(Digest::of("t")).await.unwrap().is_none());
    assert_eq!(store.policies(Some("child".into())).await.unwrap(), []);
    assert_eq!(
        store.session_named("ann".into(), "work".into()).await.unwrap(),
        Some("root".into())
    );
}

async fn a_change_that_was_built_on_an_old_revision_is_refused(database: TestDatabase) {
    let (store, on) = (database.open().await, |seen| RuleChange { seen, change: change() });
    let policies = vec![PolicyRecord::new("p", json!({}), "admin")];
    store.set_policies(None, policies.clone(), on(0)).await.unwrap();
    assert!(matches!(
        store.set_policies(None, Vec::new(), on(0)).await,
        Err(StoreError::Overtaken)
    ));
    store.set_setting("a".into(), Some(json!({"b": 1})), on(1)).await.unwrap();
    let (bytes, digest) = (vec![7; 3 << 19], Digest::of("m"));
    store.keep_module_bytes(digest, &bytes).await.unwrap();
    let module = ModuleRecord {
        digest,
        size: 1,
        handlers: Vec::new(),
        active: true,
        created_by: "admin".into(),
        at: at(0),
    };
    store.set_modules(vec![module], on(2)).await.unwrap();

    assert_eq!(store.revision(Subject::Rules).await.unwrap(), 3);
    assert_eq!(
        (store.policies(None).await.unwrap(), &store.settings().await.unwrap()["a"]),
        (policies, &json!({"b": 1}))
    );
    assert!(store.module_bytes(store.modules().await.unwrap()[0].digest).await.unwrap() == bytes);
}

async fn an_approval_is_answered_once_and_ended_by_one_process(database: TestDatabase) {
    let (asker, other) = (database.open().await, database.open().await);
    let shown = ShownQuestion {
        event: Json::of("e"),
        asks: Vec::new(),
        can_last: true,
        scope: None,
        allows_always: false,
        answer_rule: Default::default(),
        held: true,
    };
    let record = ApprovalRecord {
        id: "a".into(),
        session: "s".into(),
        user: "ann".into(),
        team: None,
        model: None,
        shown,
        private: Some(b"case".into()),
        at: at(0),
        expires: at(9),
        answer: None,
        outcome: None,
    };
    asker.add_approval(record, None).await.unwrap();
    let pending = ApprovalFilter {
        oldest_first: false,
        viewer: Some(crate::Viewer::of("ann")),
        session: None,
        pending: Some(true),
    };
    assert_eq!(other.approvals(pending, page(None)).await.unwrap().records.len(), 1);
    assert_eq!(
        (
            other.approval_backlog(None).await.unwrap().count,
            other.due_approvals(at(8)).await.unwrap().len()
        ),
        (1, 0)
    );

    let answer = || {
        other.answer_approval(
            "a".into(),
            ApprovalAnswer {
                by_agent: false,
                status: ApprovalStatus::Accepted,
                by: None,
                lasting: false,
                always: false,
                message: None,
                at: at(1),
            },
            None,
        )
    };
    assert!(answer().await.unwrap() && !answer().await.unwrap());
    assert!(
        asker.claim_approval("a".into()).await.unwrap()
            && !other.claim_approval("a".into()).await.unwrap()
    );
    database.kill(asker, &other);
    assert!(other.claim_approval("a".into()).await.unwrap());
    assert_eq!(other.approval("a".into()).await.unwrap().unwrap().private, Some(b"case".into()));
    other.conclude_approval("a".into(), Json::of("done"), None).await.unwrap();
    assert_eq!(other.approval("a".into()).await.unwrap().unwrap().private, None);
}

async fn a_sign_in_lasts_until_it_expires_or_is_ended(database: TestDatabase) {
    let (store, [old, new, key]) = (database.open().await, ["old", "new", "key"].map(Digest::of));
    store.sign_in(new, key, Timestamp::from_second(1 << 33).unwrap()).await.unwrap();
    store.sign_in(old, key, at(0)).await.unwrap();
    assert_eq!(
        (store.signed_in(old).await.unwrap(), store.signed_in(new).await.unwrap()),
        (None, Some(key))
    );
    store.sign_out(new).await.unwrap();
    assert_eq!(store.signed_in(new).await.unwrap(), None);
}
