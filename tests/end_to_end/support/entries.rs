//! Policy entries that several tests configure.

use serde_json::{Value, json};

pub const ASK: &str = "policies: {os: {handler: safety.ask_on_os_tools}}";

pub fn puppet(rules: &str) -> String {
    format!("policies: {{p: {{handler: test.puppet, factory_params: {{rules: [{rules}]}}}}}}")
}

pub fn limit(name: &str, limit: u32) -> Value {
    json!({"name": name, "handler": "safety.max_tool_calls_per_session", "factory_params": {"limit": limit}})
}

pub const POLICIES: &str = "policies:
  guard:
    handler: test.puppet
    factory_params:
      rules:
        - {on: ToolCall, when: evil, verdict: deny, reason: Not wanted.}
        - {on: ToolCall, when: risky, verdict: ask, reason: 'Sure?'}
        - {when: hidden-7, verdict: deny, reason: Not to be read.}
        - {when: draft, replace: [draft, final]}
";

pub const REVIEW: &str = "agent: {trust_hook_prompts: true}
policies: {review: {handler: review.tiered}}";

pub const GATES: &str = "agent: {trust_hook_prompts: true}
policies:
  stuck: {handler: loop.doom_loop}
  rubric: {handler: loop.qualitative_rubric, factory_params: {rubric: Look again., max_evaluations: 2}}";
