//! The builtins and presets, through `eval`, from the scenario files in `tests/policies`.

use std::fs;

use checkrein_model::Document;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{Site, repository};

/// A configuration, given whole, as a preset or as one handler, and what must come of it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scenario {
    name: String,
    config: Option<Value>,
    preset: Option<String>,
    handler: Option<String>,
    params: Option<Value>,
    /// The scripted model's texts. With them, `handler` is granted `llm`.
    replies: Option<Vec<Value>>,
    /// Words of the error with which the configuration is refused.
    refused: Option<String>,
    #[serde(default)]
    steps: Vec<Step>,
}

/// An event, written as `shell`, `tool`, `result`, `request` or in full, and its answer.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    shell: Option<Value>,
    tool: Option<String>,
    arguments: Option<Value>,
    result: Option<Value>,
    request: Option<Value>,
    event: Option<Value>,
    #[serde(default)]
    context: serde_json::Map<String, Value>,
    session: Option<Value>,
    parent: Option<Value>,
    policies: Option<Value>,
    at: Option<String>,
    approve: Option<bool>,
    expect: String,
    /// Words that the reason holds. Only with them may a policy fail.
    reason: Option<String>,
    /// Words that it must not hold.
    lacks: Option<String>,
    data: Option<Value>,
    /// Exactly which of `reminders`, `another_turn`, `stop` and `permit` the answer has.
    effects: Option<Vec<String>>,
    /// The model that an `llm_request` ends up with.
    model: Option<String>,
}

impl Scenario {
    fn site(&self) -> Site {
        let mut config = self.config.clone().unwrap_or_else(|| json!({"preset": self.preset}));
        if let Some(handler) = &self.handler {
            let grants = self.replies.as_ref().map(|_| json!({"llm": true}));
            config["policies"] =
                json!({"p": {"handler": handler, "factory_params": self.params, "grants": grants}});
        }
        if self.replies.is_some() {
            config["llm"] = json!({"providers": [{"id": "s", "kind": "script", "script": "replies.yaml"}], "default_model": "s/m"});
        }
        let site = Site::new(&config.to_string());
        let reply = |reply: &Value| json!({"text": reply.as_str().map_or_else(|| reply.to_string(), String::from)});
        site.write(
            "replies.yaml",
            json!({"replies": self.replies.iter().flatten().map(reply).collect::<Value>()})
                .to_string(),
        );
        site
    }

    fn failures(&self) -> Vec<String> {
        if let Some(words) = &self.refused {
            self.site().invoke("check", &[], "").refused(words);
            return Vec::new();
        }
        let answers = self.site().eval(&self.steps.iter().map(Step::line).collect::<Vec<_>>());
        assert!(!answers.is_empty() && answers.len() == self.steps.len(), "{}", self.name);
        let wrong = self.steps.iter().zip(answers).filter(|(step, answer)| !step.accepts(answer));
        wrong
            .map(|(step, answer)| {
                format!("{}: {} should be {}: {answer}", self.name, step.line(), step.expect)
            })
            .collect()
    }
}

impl Step {
    fn line(&self) -> Value {
        let arguments = self
            .shell
            .as_ref()
            .map(|command| json!({"command": command}))
            .or(self.arguments.clone());
        let call = json!({"name": self.tool.as_deref().unwrap_or("Bash"), "arguments": arguments});
        let mut event = match (&self.event, &self.request, &self.result) {
            (Some(event), ..) => event.clone(),
            (_, Some(request), _) => json!({"type": "request", "data": request}),
            (.., Some(result)) => {
                json!({"type": "tool_result", "data": {"result": result}, "request_data": call})
            }
            _ => json!({"type": "tool_call", "data": call}),
        };
        let mut context = serde_json::Map::from_iter([("workspace".into(), "/work".into())]);
        context.extend(
            event["context"]
                .as_object()
                .cloned()
                .unwrap_or_default()
                .into_iter()
                .chain(self.context.clone()),
        );
        event["context"] = context.into();
        json!({"event": event, "session": self.session, "parent": self.parent, "policies": self.policies, "at": self.at, "approve": self.approve})
    }

    fn accepts(&self, answer: &Value) -> bool {
        let reason = answer["reason"].as_str().unwrap_or_default();
        let effects = ["reminders", "another_turn", "stop", "permit"].into_iter();
        let effects: Vec<_> = effects.filter(|key| answer.get(key).is_some()).collect();
        answer["decision"] == self.expect
            && self.effects.as_ref().is_none_or(|expected| *expected == effects)
            && self
                .reason
                .as_ref()
                .map_or(!reason.contains("The policy failed"), |words| reason.contains(words))
            && self.lacks.as_ref().is_none_or(|words| !reason.contains(words))
            && self.data.as_ref().is_none_or(|data| answer["data"] == *data)
            && self.model.as_ref().is_none_or(|model| {
                let sent = self.line();
                answer.get("data").unwrap_or(&sent["event"]["data"])["model"] == *model
            })
    }
}

#[test]
fn every_scenario_gets_its_answers() {
    let mut failures = Vec::new();
    for file in
        fs::read_dir(repository("tests/policies")).unwrap().map(|entry| entry.unwrap().path())
    {
        let document = Document::parse(&file, &fs::read(&file).unwrap()).unwrap();
        let scenarios = Vec::<Scenario>::deserialize(document.value())
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        failures.extend(scenarios.iter().flat_map(Scenario::failures));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn observe_is_balanced_in_shadow_mode() {
    let policies = |name: &str| {
        let text = fs::read_to_string(repository(&format!("presets/{name}.yaml"))).unwrap();
        serde_yaml::from_str::<Value>(&text).unwrap()["policies"].take()
    };
    let mut shadowed = policies("balanced");
    shadowed
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|entry| entry["mode"] = "shadow".into());
    assert_eq!(policies("observe"), shadowed);
}
