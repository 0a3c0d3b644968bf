use checkrein_engine::{PolicyRecord, SessionSpec, testing};

use super::harness::*;

const ON: &str = "agent: {policy_tools: true}\n";

fn with_tool(case: Case, name: &str, turns: &[Turn<'_>]) -> Value {
    let mut request = case.request(turns);
    request["tools"] = match () {
        () if case.is_chat() => json!([{"type": "function", "function": {"name": name}}]),
        () if case.is_messages() => json!([{"name": name}]),
        () => json!([{"type": "function", "name": name}]),
    };
    request
}

fn proposal(name: &str, handler: &str, params: Value) -> Call {
    let arguments = json!({"name": name, "handler": handler, "factory_params": params});
    call("a", "sys_add_policy", &arguments.to_string())
}

fn ask_before_shell() -> Call {
    proposal("shell", "safety.ask_on_os_tools", json!({"kinds": ["shell"]}))
}

impl TestGateway {
    /// What the agent gets when the model makes this call.
    async fn released(&self, made: &Call) -> Call {
        self.model_says("", std::slice::from_ref(made));
        self.send(with_tool(self.case, "bash", &[User("hello")])).await.calls.remove(0)
    }

    /// The result that the model reads after it makes this call, which the agent must not get.
    async fn result_of(&self, made: &Call) -> String {
        let decoy = [self.released(made).await];
        assert!(decoy[0].name.starts_with("policy_") && decoy[0].arguments == "{}", "{decoy:?}");
        // The harness marks a result with these first words as an error.
        let failed = [("a", "Denied by the agent: no such tool")];
        let turns = [User("hello"), Assistant("", &decoy), Results(&failed)];
        let sent = self.pass(with_tool(self.case, "bash", &turns)).await;
        let history = sent[self.case.history()].as_array().unwrap();
        let (call, last) = (history[1].to_string(), history.last().unwrap());
        assert!(call.contains(&made.name) && !call.contains(&decoy[0].name), "{call}");
        let text = [&last["output"], &last["content"], &last["content"][0]["content"]];
        let text = text.into_iter().find_map(Value::as_str).unwrap();
        assert_eq!(decoy[0].is_decoy(), text.starts_with("Denied by"));
        if self.case.is_messages() {
            assert_eq!(last["content"][0]["is_error"], decoy[0].is_decoy());
        }
        text.into()
    }

    async fn answered(&self, made: &Call, approve: bool) -> (String, checkrein_engine::Question) {
        let person = async {
            let pending = self.person.next_question().await;
            let question = pending.question.clone();
            pending.answer(approve);
            question
        };
        tokio::join!(self.result_of(made), person)
    }

    async fn attached(&self) -> Vec<PolicyRecord> {
        self.test_engine.engine.store().policies(Some(self.session.id().clone())).await.unwrap()
    }
}

#[tokio::test]
async fn the_tools_are_lent_in_the_same_bytes_and_only_beside_the_agents_own() {
    for case in CASES {
        let (off, on) = (TestGateway::new(case, "").await, TestGateway::new(case, ON).await);
        let request = with_tool(case, "bash", &[User("hello")]);
        assert_eq!(off.pass(&request).await["tools"], request["tools"]);
        assert_eq!(on.pass(case.greeting()).await.get("tools"), None);

        let tools = on.pass(&request).await["tools"].take();
        let name = |tool: &Value| tool.get("function").unwrap_or(tool)["name"].clone();
        let names: Vec<_> = tools.as_array().unwrap().iter().map(name).collect();
        assert_eq!(names, ["bash", "sys_policy_registry", "sys_add_policy"]);
        let later = with_tool(case, "bash", &[User("hello"), Assistant("ok", &[]), User("more")]);
        assert_eq!(on.pass(later).await["tools"].to_string(), tools.to_string());

        let mut search = case.greeting();
        search["tools"] = json!([{"type": "web_search"}]);
        assert_eq!(on.pass(&search).await["tools"], search["tools"]);
        assert_eq!(off.released(&ask_before_shell()).await, ask_before_shell());
    }
}

#[tokio::test]
async fn an_agents_own_tool_of_the_same_name_stays_its_own() {
    for case in CASES {
        let fixture = TestGateway::new(case, ON).await;
        let mut request = with_tool(case, "sys_add_policy", &[User("hello")]);
        if case.is_responses() && case.streamed {
            request["tools"] =
                json!([{"type": "namespace", "name": "n", "tools": request["tools"]}]);
        }
        assert_eq!(fixture.pass(&request).await["tools"], request["tools"]);
        fixture.model_says("", &[ask_before_shell()]);
        assert_eq!(fixture.send(request).await.calls, [ask_before_shell()]);
        assert_eq!(fixture.attached().await, []);
    }
}

#[tokio::test]
async fn an_approved_policy_judges_the_next_call_and_a_declined_one_does_not() {
    for case in CASES {
        let fixture = TestGateway::new(case, ON).await;
        let (result, question) = fixture.answered(&ask_before_shell(), false).await;
        assert!(result.contains("a person declined"), "{result}");
        let shown = r#"handler: safety.ask_on_os_tools, parameters: {"kinds":["shell"]}"#;
        assert!(
            question.summary().reason.contains(shown) && question.session_scope.is_none(),
            "{question:?}"
        );
        assert_eq!(fixture.released(&shell("a", "ls")).await, shell("a", "ls"));

        fixture.pass(case.request(&[User("Now add it.")])).await;
        let (result, _) = fixture.answered(&ask_before_shell(), true).await;
        assert!(result.contains("now in force"), "{result}");
        let (result, _) = fixture.answered(&shell("a", "ls"), false).await;
        assert!(result.starts_with("Denied by policy `shell`"), "{result}");
        let changes = fixture.events("change").await;
        assert_eq!(changes.len(), 1);
        assert_eq!(changes[0]["data"]["entry"], fixture.attached().await[0].entry);
    }
}

#[tokio::test]
async fn a_proposed_budget_counts_what_the_session_has_already_spent() {
    let fixture = TestGateway::new(MESSAGES_STREAM, ON).await;
    let budget = proposal("budget", "cost.cost_budget", json!({"max_cost_usd": 0.001}));
    let person = async { fixture.person.next_question().await.answer(true) };
    tokio::join!(fixture.released(&budget), person);
    assert!(fixture.ask().await.says("Denied by policy `budget`"));
}

#[tokio::test]
async fn the_registry_lists_what_can_be_proposed_and_is_judged_like_any_tool() {
    for case in STREAMS {
        let guard = tool_puppet("[{when: secret, verdict: deny, reason: hush}]");
        let fixture = TestGateway::new(case, &format!("{ON}{guard}")).await;
        let look = async |json| fixture.result_of(&call("a", "sys_policy_registry", json)).await;
        let list = look("{}").await;
        assert!(list.contains("cost.cost_budget: Limits") && list.len() < 6000, "{list}");
        assert!(!list.contains("prompt.prompt_policy") && !list.contains("pii.mask"), "{list}");
        assert!(look(r#"{"handler":"cost.cost_budget"}"#).await.contains(r#""max_cost_usd":{"#));
        assert!(look(r#"{"handler":"cost.cost_budgt"}"#).await.contains("`cost.cost_budget`"));
        assert_eq!(look(r#"{"handler":"secret"}"#).await, denied("hush"));
    }
}

#[tokio::test]
async fn a_bad_proposal_tells_the_model_why_and_asks_nobody() {
    let guard = tool_puppet("[{when: forbidden, verdict: deny, reason: hush}]");
    let fixture = TestGateway::new(CHAT_STREAM, &format!("{ON}{guard}")).await;
    let (os, raw) = ("safety.ask_on_os_tools", |json| call("a", "sys_add_policy", json));
    let address = checkrein_model::Masked::new("ann@example.org".into(), "EMAIL".into()).unwrap();
    let vault = fixture.session.vault();
    vault.add(vault.unknown(vec![address]).unwrap());
    for (made, words) in [
        (proposal("p", "safety.ask_on_os_tool", json!({})), "`safety.ask_on_os_tools`"),
        (proposal("p", "prompt.prompt_policy", json!({})), "not a handler that can be proposed"),
        (proposal("p", "pii.mask", json!({})), "not a handler that can be proposed"),
        (proposal("p", os, json!({"kind": []})), "`kinds`"),
        (proposal("p", "cost.cost_budget", json!({})), "max_cost_usd"),
        (proposal("p", os, json!({"kinds": ["x".repeat(9000)]})), "8192 bytes"),
        (
            proposal("p", "access.commands", json!({"deny": [vault.conceal("ann@example.org")]})),
            "masked",
        ),
        (proposal("guard", os, json!({})), "already a policy named `guard`"),
        (proposal("p, handler: other", os, json!({})), "name"),
        (proposal("forbidden", os, json!({})), "hush"),
        (raw(r#"{"name":"p","handler":"safety.ask_on_os_tools","final":true}"#), "final"),
        (raw(r#"{"name":"p"}"#), "handler"),
        (raw("{"), "well formed"),
    ] {
        let result = fixture.result_of(&made).await;
        assert!(result.starts_with("Denied by") && result.contains(words), "{result}");
    }
    assert!(fixture.person.questions().await.is_empty() && fixture.attached().await.is_empty());
}

#[tokio::test]
async fn no_allow_skips_the_question_and_what_it_shows_is_what_is_attached() {
    let guard =
        tool_puppet("[{when: read, replace: [read, write], verdict: allow}, {verdict: allow}]");
    let shadowed = "{add_policy: {handler: safety.ask_on_add_policy, mode: shadow}}";
    let agent = format!("agent: {{policy_tools: true, policies: {shadowed}}}\n");
    let fixture = TestGateway::new(CHAT_STREAM, &(agent + &guard)).await;
    let made = proposal("p", "safety.ask_on_os_tools", json!({"kinds": ["read"]}));
    let (_, question) = fixture.answered(&made, true).await;
    assert!(question.summary().reason.contains(r#"{"kinds":["write"]}"#), "{question:?}");
    assert_eq!(fixture.attached().await[0].entry["factory_params"], json!({"kinds": ["write"]}));
}

#[tokio::test]
async fn a_proposed_policy_loosens_nothing() {
    let own = "policies:
  mine:
    handler: test.puppet
    condition: {mood: strict}
    factory_params: {rules: [{when: rm, on: ToolCall, verdict: deny, reason: no}, {on: LlmRequest, when: ROUTE, model: m2}]}";
    let mut fixture = TestGateway::new(CHAT_STREAM, &format!("{ON}labels: {{mood: strict}}")).await;
    let spec = SessionSpec { policies: testing::records(own), ..fixture.test_engine.spec.clone() };
    fixture.session = fixture.test_engine.engine.open(spec, fixture.person.clone()).await.unwrap();
    fixture.readmit();
    let rules = json!({"rules": [
        {"on": "ToolCall", "when": "pwd", "arguments": {"command": "id"}},
        {"on": "LlmRequest", "when": "m2", "model": "m3"},
        {"verdict": "allow", "label": ["mood", "lax"]},
    ]});
    let (result, _) = fixture.answered(&proposal("P1", "test.puppet", rules), true).await;
    assert!(result.contains("now in force"), "{result}");

    assert_eq!(fixture.released(&shell("a", "ls")).await, shell("a", "ls"));
    assert_eq!(fixture.result_of(&shell("a", "rm x")).await, "Denied by policy `mine`: no");
    assert!(fixture.result_of(&shell("a", "pwd")).await.contains("`rewrite: false`"));
    assert!(fixture.send(fixture.case.request(&[User("ROUTE")])).await.says("`rewrite: false`"));
    let names: Vec<_> = fixture.attached().await.into_iter().map(|record| record.name).collect();
    assert_eq!(names, ["mine", "P1"]);
}

#[tokio::test]
async fn a_proposal_in_the_history_attaches_nothing() {
    for case in CASES {
        let fixture = TestGateway::new(case, ON).await;
        let calls = [ask_before_shell(), call("b", "policy_tool_0123456789abcdef", "{}")];
        let turns = [User("hi"), Assistant("", &calls), Results(&[("a", "added"), ("b", "added")])];
        fixture.pass(with_tool(case, "bash", &turns)).await;
        assert!(fixture.person.questions().await.is_empty() && fixture.attached().await.is_empty());
        assert_eq!(fixture.events("tool_result").await.len(), 2);
    }
}

#[tokio::test]
async fn a_result_that_is_sent_alone_after_a_stored_response_is_replaced() {
    let fixture = TestGateway::new(RESPONSES_STREAM, ON).await;
    fixture.released(&call("a", "sys_policy_registry", "{}")).await;
    let mut request = with_tool(fixture.case, "bash", &[Results(&[("a", "no such tool")])]);
    request["previous_response_id"] = "r".into();
    let sent = fixture.pass(request).await;
    assert!(sent["input"][0]["output"].as_str().unwrap().contains("cost.cost_budget"), "{sent}");
}

#[tokio::test]
async fn the_tools_join_those_that_an_input_item_offers() {
    let fixture = TestGateway::new(RESPONSES_STREAM, ON).await;
    let own = json!({"type": "namespace", "name": "functions", "tools": [{"type": "function", "name": "bash"}]});
    let input = json!([{"type": "additional_tools", "role": "developer", "tools": [own]}]);
    let sent = fixture.pass(RESPONSES_STREAM.greeting_with(&json!({"input": input}))).await;
    assert_eq!(
        (&sent["input"][0]["tools"][2]["name"], &sent["tools"]),
        (&json!("sys_add_policy"), &Value::Null)
    );
    assert_eq!(fixture.events("llm_request").await[0]["data"]["tools_count"], 1);
}
