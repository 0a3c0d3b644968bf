//! Jev and a reviewing LLM on loopback. Each refuses a request that is not in its published form.

use std::collections::VecDeque;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::loopback::serve;

pub const JEV_KEY: &str = "jev-key-81d0c4";
pub const LLM_KEY: &str = "llm-key-27aa9e";

/// A status and a body. The status 0 never answers.
pub type Reply = (u16, Value);

pub struct Reviewers {
    url: String,
    /// `jev` or `llm`, with the state that it was shown.
    asked: Arc<Mutex<Vec<(&'static str, Value)>>>,
    _runtime: Runtime,
}

impl Reviewers {
    /// The replies are given in turn, whichever of the two is asked.
    pub fn start(replies: Vec<Reply>) -> Self {
        let (asked, replies) =
            (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(VecDeque::from(replies))));
        let seen = Arc::clone(&asked);
        let answer = async move |uri: Uri, headers: HeaderMap, body: axum::Json<Value>| {
            let bearer =
                headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
            seen.lock().unwrap().push(match (uri.path(), bearer) {
                ("/v1/systemone", JEV_KEY) => ("jev", jev_state(&body)),
                ("/llm/v1/chat/completions", LLM_KEY) => ("llm", llm_state(&body)),
                other => panic!("{other:?}"),
            });
            let (status, body) = replies.lock().unwrap().pop_front().unwrap_or((500, Value::Null));
            if status == 0 {
                std::future::pending::<()>().await;
            }
            (StatusCode::from_u16(status).unwrap(), axum::Json(body))
        };
        let (url, runtime) = serve(Router::new().fallback(answer));
        Self { url, asked, _runtime: runtime }
    }

    /// Gives a command the variables of the tiers that are named.
    pub fn offer<'c>(&self, tiers: &[&str], command: &'c mut Command) -> &'c mut Command {
        command.env("TYPESAFE_BASE_URL", &self.url).env("LLM_API_KEY", LLM_KEY);
        command.envs(tiers.contains(&"jev").then_some(("TYPESAFE_API_KEY", JEV_KEY)));
        command.envs(tiers.contains(&"llm").then(|| ("LLM_BASE_URL", self.llm_url())))
    }

    pub fn llm_url(&self) -> String {
        format!("{}/llm/v1/", self.url)
    }

    pub fn asked(&self) -> (Vec<&'static str>, Vec<Value>) {
        self.asked.lock().unwrap().iter().cloned().unzip()
    }
}

fn jev_state(request: &Value) -> Value {
    assert_eq!(request["model"], "jev-1.13.0");
    for (name, options) in [("authorization", AUTHORIZATIONS.as_slice()), ("risk", &RISKS)] {
        let question = &request["questions"][name];
        assert!(question["type"] == "choice" && question["instructions"].is_string());
        let criteria = question["criteria"].as_object().unwrap();
        assert!(
            criteria.len() == options.len() && options.iter().all(|it| criteria[*it].is_string())
        );
    }
    request["state"].clone()
}

fn llm_state(request: &Value) -> Value {
    assert_eq!(
        (&request["stream"], &request["response_format"]["type"]),
        (&json!(false), &json!("json_object"))
    );
    let [system, user] = request["messages"].as_array().unwrap().as_slice() else {
        panic!("{request}")
    };
    assert!(system["role"] == "system" && system["content"].as_str().unwrap().contains("JSON"));
    serde_json::from_str(user["content"].as_str().unwrap()).unwrap()
}

const AUTHORIZATIONS: [&str; 3] = ["authorized", "unapproved", "unclear"];
const RISKS: [&str; 4] = ["routine", "sensitive", "destructive", "unknown"];

/// Jev's answer, with this probability for both choices.
pub fn jev(authorization: &str, risk: &str, probability: f64) -> Reply {
    let choice = |options: &[&str], chosen: &str| {
        let count = options.len() as f64;
        let share = |option| {
            if option == chosen { probability } else { (1.0 - probability) / (count - 1.0) }
        };
        let probabilities =
            Value::from_iter(options.iter().map(|option| (*option, share(*option))));
        let confidence = (count * probability - 1.0) / (count - 1.0);
        json!({"type": "choice", "choice": chosen, "confidence": confidence, "probabilities": probabilities})
    };
    let answers = json!({"authorization": choice(&AUTHORIZATIONS, authorization), "risk": choice(&RISKS, risk)});
    (
        200,
        json!({"model": "jev-1.13.0", "answers": answers, "usage": {"input_tokens": 90, "output_tokens": 4}}),
    )
}

pub fn review(decision: &str, authorization: &str, risk: &str) -> Value {
    json!({"decision": decision, "authorization": authorization, "risk": risk, "reason": "Its prose.", "saferAlternative": null})
}

/// A completion with this content.
pub fn llm(content: impl ToString) -> Reply {
    let message = json!({"role": "assistant", "content": content.to_string()});
    (
        200,
        json!({"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}),
    )
}
