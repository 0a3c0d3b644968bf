//! A session with all that can hang on one, for routes that take ids.

use serde_json::{Value, json};

use super::harness::text;
use super::server::Server;

/// A session of Ann's, with a policy and a question of its own.
pub struct Belongings {
    pub session: String,
    pub policy: String,
    pub approval: String,
    pub token: String,
}

impl Belongings {
    pub fn of(server: &Server, key: &str) -> Self {
        let opened = server.ok(key, "POST /v1/sessions", Value::Null);
        let session = text(&opened["id"]);
        let asking = json!({"handler": "safety.ask_on_os_tools"});
        let policy = server.ok(key, &format!("POST /v1/sessions/{session}/policies"), asking);
        let approval = text(&server.shell(&session, "ls")["approval_id"]);
        Self { session, policy: text(&policy["id"]), approval, token: text(&opened["token"]) }
    }

    /// The route with these ids in it. Other ids are made up.
    pub fn fill(&self, route: &str) -> String {
        let route = route
            .replace("sessions/{id}", &format!("sessions/{}", self.session))
            .replace("/approvals/{id}", &format!("/approvals/{}", self.approval))
            .replace("{policy_id}", &self.policy);
        route.replace(['{', '}'], "")
    }
}
