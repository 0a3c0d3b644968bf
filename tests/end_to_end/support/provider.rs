//! A model service on loopback. It shares no code with the gateway.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::harness::KEY;
use super::loopback::serve;

pub const ANSWER: &str = "All done.";

/// Every reply uses 1,000 input and 100 output tokens, which cost this at the configured prices.
pub const COST_PER_REPLY: f64 = 0.0015;

/// A provider's kind and settings for each wire, as the built-in agent and policies choose it.
pub const KINDS: [&str; 3] = ["openai_compatible", "anthropic", "ollama, wires: [responses]"];

/// On Responses, a text in the place of the arguments makes it a call of a tool that takes free text, and
/// `NAMESPACE/NAME` names a tool in a namespace.
pub type Call = (&'static str, Value);

/// Makes each of its calls in turn, one for each reply, and then gives [`ANSWER`]. A model whose
/// name begins with `slow` pauses first, and one whose name ends with `broken` fails. `<KIND>` in a
/// call stands for the last placeholder of that kind in the request.
pub struct Provider {
    pub url: String,
    requests: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    _runtime: Runtime,
}

impl Provider {
    pub fn start(calls: Vec<Call>) -> Self {
        Self::with_output(calls, 100)
    }

    /// One whose every reply is billed for this many output tokens.
    pub fn with_output(calls: Vec<Call>, output: u64) -> Self {
        Self::scripted(move |request| {
            Some(Turn { tokens: (1000, output), ..Turn::next_of(&calls, request) })
        })
    }

    /// One that does what `script` makes of each request. If that is nothing, it never replies.
    pub fn scripted(script: impl Fn(&Value) -> Option<Turn> + Send + Sync + 'static) -> Self {
        let script = Arc::new(script);
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let answer = async move |uri: Uri, headers: HeaderMap, body: String| {
            if !headers.values().any(|value| value.as_bytes().ends_with(KEY.as_bytes())) {
                return (StatusCode::UNAUTHORIZED, r#"{"error": {"message": "wrong key"}}"#)
                    .into_response();
            }
            let request: Value = serde_json::from_str(&body).unwrap();
            seen.lock().unwrap().push((headers, request.clone()));
            let in_path =
                uri.path().rsplit_once("/models/").and_then(|(_, it)| it.split(':').next());
            let model = request["model"].as_str().or(in_path).unwrap_or_default();
            if model.starts_with("slow") {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            if model.ends_with("broken") {
                let error = r#"{"error": {"message": "out of order"}}"#;
                return (StatusCode::UNPROCESSABLE_ENTITY, error).into_response();
            }
            match script(&request) {
                Some(turn) => reply(uri.path(), &request, turn),
                None => std::future::pending().await,
            }
        };
        let (url, runtime) = serve(Router::new().fallback(answer));
        Self { url, requests, _runtime: runtime }
    }

    /// An `llm` block that reaches it as a provider of this kind.
    pub fn config(&self, kind: &str) -> String {
        Self::config_at(&self.url, kind)
    }

    /// The same block for any server, such as one that is silent or busy.
    pub fn config_at(origin: &str, kind: &str) -> String {
        let url = if ["anthropic", "gemini"].contains(&kind) {
            origin.to_owned()
        } else {
            format!("{origin}/v1")
        };
        format!(
            "llm:
  providers: [{{id: main, kind: {kind}, base_url: {url:?}, api_key_env: MAIN_KEY}}]
  default_model: main/m1
  model_catalog:
    overrides:
      main/m1: {{context_window: 200000, max_output_tokens: 8000, cost_input_per_mtok: 1, cost_output_per_mtok: 5}}
"
        )
    }

    /// A socket at which the test itself plays the provider, and the block that reaches it.
    pub fn silent() -> (TcpListener, String) {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", socket.local_addr().unwrap());
        (socket, Self::config_at(&origin, "openai_compatible"))
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    pub fn headers(&self) -> Vec<HeaderMap> {
        self.requests.lock().unwrap().iter().map(|(headers, _)| headers.clone()).collect()
    }

    /// The tool results in the fullest request, each as JSON text.
    pub fn results(&self) -> Vec<String> {
        self.requests().iter().map(results).max_by_key(Vec::len).unwrap()
    }
}

/// One reply: a call, or else an answer.
pub struct Turn {
    /// It is a part of the reply's ids.
    pub step: usize,
    pub call: Option<Call>,
    /// What it says if it makes no call.
    pub answer: &'static str,
    /// In and out.
    pub tokens: (u64, u64),
}

impl Turn {
    /// The first of these calls that the request has no result for.
    pub fn next_of(calls: &[Call], request: &Value) -> Self {
        // A response's id ends with the number of results that came before it.
        let previous =
            request["previous_response_id"].as_str().and_then(|id| id.strip_prefix("resp_"));
        let step = results(request).len() + previous.map_or(0, |step| step.parse().unwrap());
        let call = with_placeholders(calls, &request.to_string())
            .into_iter()
            .nth(step)
            .filter(|_| !offered(request).is_empty());
        Self { step, call, answer: ANSWER, tokens: (1000, 100) }
    }
}

/// The names of the tools that a request offers, on any wire.
pub fn offered(request: &Value) -> Vec<String> {
    let list = |key| request[key].as_array().into_iter().flatten();
    let names = |tool: &Value| match tool["tools"].is_array() {
        true => offered(tool),
        false => Vec::from_iter(
            tool["name"].as_str().or(tool["function"]["name"].as_str()).map(String::from),
        ),
    };
    let declared = list("tools").flat_map(|it| it["functionDeclarations"].as_array()).flatten();
    list("tools").chain(declared).flat_map(names).chain(list("input").flat_map(offered)).collect()
}

fn with_placeholders(calls: &[Call], request: &str) -> Vec<Call> {
    let fill = |arguments: String, kind: &str| match request.rfind(&format!("[{kind}_")) {
        Some(at) => arguments
            .replace(&format!("<{kind}>"), request[at..].split_inclusive(']').next().unwrap()),
        None => arguments,
    };
    let filled =
        |arguments: &Value| ["EMAIL", "TOKEN"].into_iter().fold(arguments.to_string(), fill);
    calls
        .iter()
        .map(|(name, arguments)| (*name, serde_json::from_str(&filled(arguments)).unwrap()))
        .collect()
}

fn results(request: &Value) -> Vec<String> {
    if let Some(input) = request.get("input") {
        let items = input.as_array().into_iter().flatten();
        return items.filter_map(|item| item.get("output")).map(Value::to_string).collect();
    }
    if let Some(contents) = request["contents"].as_array() {
        let parts = contents.iter().flat_map(|it| it["parts"].as_array()).flatten();
        return parts.filter_map(|it| it.get("functionResponse")).map(Value::to_string).collect();
    }
    let messages = request["messages"].as_array().unwrap().iter();
    let parts = messages
        .flat_map(|message| message["content"].as_array().into_iter().flatten().chain([message]));
    parts
        .filter(|part| part["role"] == "tool" || part["type"] == "tool_result")
        .map(|part| part["content"].to_string())
        .collect()
}

fn reply(path: &str, request: &Value, turn: Turn) -> Response {
    let (whole, events) = match path {
        "/v1/messages" => messages(&turn),
        "/v1/chat/completions" => chat(&turn),
        "/v1/responses" => responses(&turn),
        _ if path.ends_with("enerateContent") => gemini(&turn),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    if request["stream"] == true || path.contains(":stream") {
        return ([(header::CONTENT_TYPE, "text/event-stream")], events).into_response();
    }
    axum::Json(whole).into_response()
}

fn gemini(Turn { call, answer, tokens: (used, output), .. }: &Turn) -> (Value, String) {
    let part = match call {
        Some((name, args)) => {
            json!({"functionCall": {"name": name, "args": args}, "thoughtSignature": "c2ln"})
        }
        None => json!({"text": answer}),
    };
    let reply = json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": used, "candidatesTokenCount": output, "totalTokenCount": used + output},
    });
    let events = format!("data: {reply}\r\n\r\n");
    (reply, events)
}

fn fragments(arguments: &Value) -> Vec<String> {
    arguments.to_string().chars().collect::<Vec<_>>().chunks(7).map(String::from_iter).collect()
}

fn chat(&Turn { step, ref call, answer, tokens: (used, output) }: &Turn) -> (Value, String) {
    let calling = |name, arguments| json!([{"index": 0, "id": format!("call_{step}"), "type": "function", "function": {"name": name, "arguments": arguments}}]);
    let (message, deltas, finish) = match call {
        None => (
            json!({"role": "assistant", "content": answer}),
            vec![json!({"role": "assistant", "content": answer})],
            "stop",
        ),
        Some((name, arguments)) => {
            let rest = fragments(arguments)
                .into_iter()
                .map(|part| json!({"tool_calls": [{"index": 0, "function": {"arguments": part}}]}));
            let first = json!({"role": "assistant", "tool_calls": calling(name, String::new())});
            let message = json!({"role": "assistant", "content": null, "tool_calls": calling(name, arguments.to_string())});
            (message, [first].into_iter().chain(rest).collect(), "tool_calls")
        }
    };
    let usage =
        json!({"prompt_tokens": used, "completion_tokens": output, "total_tokens": used + output});
    let body = |object, choices, usage| json!({"id": format!("c{step}"), "object": object, "created": 1, "model": "m1", "choices": choices, "usage": usage});
    let chunk = |delta, finish| {
        body(
            "chat.completion.chunk",
            json!([{"index": 0, "delta": delta, "finish_reason": finish}]),
            Value::Null,
        )
    };
    let end =
        [chunk(json!({}), Some(finish)), body("chat.completion.chunk", json!([]), usage.clone())];
    let events: String = deltas
        .into_iter()
        .map(|delta| chunk(delta, None))
        .chain(end)
        .map(|chunk| format!("data: {chunk}\n\n"))
        .collect();
    (
        body(
            "chat.completion",
            json!([{"index": 0, "message": message, "finish_reason": finish}]),
            usage,
        ),
        events + "data: [DONE]\n\n",
    )
}

fn messages(&Turn { step, ref call, answer, tokens: (used, output) }: &Turn) -> (Value, String) {
    let using = |name, input| json!({"type": "tool_use", "id": format!("toolu_{step}"), "name": name, "input": input});
    let (block, opening, deltas, stop) = match call {
        None => (
            json!({"type": "text", "text": answer}),
            json!({"type": "text", "text": ""}),
            vec![json!({"type": "text_delta", "text": answer})],
            "end_turn",
        ),
        Some((name, input)) => {
            let deltas = fragments(input)
                .into_iter()
                .map(|part| json!({"type": "input_json_delta", "partial_json": part}));
            (using(name, input.clone()), using(name, json!({})), deltas.collect(), "tool_use")
        }
    };
    let message = |content, stop, output| {
        let usage = json!({"input_tokens": used, "output_tokens": output});
        json!({"id": format!("msg_{step}"), "type": "message", "role": "assistant", "model": "m1", "content": content, "stop_reason": stop, "usage": usage})
    };
    let mut events = vec![
        json!({"type": "message_start", "message": message(json!([]), None, 1)}),
        json!({"type": "content_block_start", "index": 0, "content_block": opening}),
    ];
    events.extend(
        deltas
            .into_iter()
            .map(|delta| json!({"type": "content_block_delta", "index": 0, "delta": delta})),
    );
    events.extend([
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": output}}),
        json!({"type": "message_stop"}),
    ]);
    (message(json!([block]), Some(stop), output), named(&events))
}

fn responses(&Turn { step, ref call, answer, tokens: (used, output) }: &Turn) -> (Value, String) {
    let id = format!("item_{step}");
    let (item, emptied, middle) = match call {
        None => {
            let part = |text| json!({"type": "output_text", "text": text, "annotations": []});
            let message = |content| json!({"type": "message", "id": id, "role": "assistant", "status": "completed", "content": content});
            let middle = vec![
                json!({"type": "response.content_part.added", "content_index": 0, "part": part("")}),
                json!({"type": "response.output_text.delta", "content_index": 0, "delta": answer, "logprobs": []}),
                json!({"type": "response.output_text.done", "content_index": 0, "text": answer, "logprobs": []}),
                json!({"type": "response.content_part.done", "content_index": 0, "part": part(answer)}),
            ];
            (message(json!([part(answer)])), message(json!([])), middle)
        }
        Some((name, Value::String(text))) => {
            let calling = |text: &str| json!({"type": "custom_tool_call", "id": id, "call_id": format!("call_{step}"), "name": name, "input": text});
            (calling(text), calling(""), Vec::new())
        }
        Some((name, arguments)) => {
            let calling = |arguments: &str| {
                let mut item = json!({"type": "function_call", "id": id, "call_id": format!("call_{step}"), "name": name, "arguments": arguments, "status": "completed"});
                if let Some((namespace, name)) = name.split_once('/') {
                    (item["namespace"], item["name"]) = (json!(namespace), json!(name));
                }
                item
            };
            let deltas = fragments(arguments).into_iter().map(
                |part| json!({"type": "response.function_call_arguments.delta", "delta": part}),
            );
            (calling(&arguments.to_string()), calling(""), deltas.collect())
        }
    };
    let response = |status, output, usage| json!({"id": format!("resp_{step}"), "object": "response", "created_at": 1, "model": "m1", "status": status, "output": output, "usage": usage});
    let usage =
        json!({"input_tokens": used, "output_tokens": output, "total_tokens": used + output});
    let whole = response("completed", json!([item]), usage);
    let mut events = vec![
        json!({"type": "response.created", "response": response("in_progress", json!([]), Value::Null)}),
        json!({"type": "response.output_item.added", "output_index": 0, "item": emptied}),
    ];
    for mut event in middle {
        (event["item_id"], event["output_index"]) = (json!(id), json!(0));
        events.push(event);
    }
    events.extend([
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ]);
    events
        .iter_mut()
        .enumerate()
        .for_each(|(number, event)| event["sequence_number"] = number.into());
    (whole, named(&events))
}

fn named(events: &[Value]) -> String {
    let name = |event: &Value| event["type"].as_str().unwrap().to_owned();
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", name(event))).collect()
}
