//! What a run under a server sends and gets, at `/v1/sessions/{id}/run` and below.

use checkrein_model::Json;
use checkrein_wire::Wire;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::DecisionResponse;

/// What a run asks for.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// `PROVIDER/MODEL`. The default is the server's.
    pub model: Option<String>,
    /// The wires that the agent speaks, best first.
    #[schemars(length(min = 1, max = Wire::ALL.len()))]
    pub wires: Vec<Wire>,
}

/// A run's model and policies.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub provider: String,
    pub model: String,
    pub wire: Wire,
    /// The provider's wire, if requests are translated into it.
    pub translated_to: Option<checkrein_wire::ProviderWire>,
    /// Whether replies are played from a file.
    pub scripted: bool,
    /// Whether the provider takes the user's own login, which each request must then bring.
    pub subscription: bool,
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    /// The names of the policies in force, in the order that they run.
    pub policies: Vec<String>,
}

/// An event of a run.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// An event of the type that the route takes.
    #[schemars(with = "Map<String, Value>")]
    pub event: Json,
}

/// The decision on a start.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StartDecision {
    pub denial: Option<DecisionResponse>,
    /// The event as each policy that changed it left it. The run must keep within them all.
    pub versions: Vec<Json>,
}

/// Some text.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Text {
    pub text: String,
}

/// The decision on a prompt.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PromptDecision {
    pub denial: Option<DecisionResponse>,
    /// The prompt as the policies left it.
    pub text: Option<String>,
}

/// Where a run's agent wants to connect.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// A name or an address.
    pub host: String,
    pub port: u16,
    /// Whether the sandbox lists it.
    #[serde(default)]
    pub listed: bool,
}

/// The decision on a connection or a request.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NetworkDecision {
    pub allowed: bool,
    pub denial: Option<DecisionResponse>,
}

/// How a run has gone, by the gateway's own record.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RunStatus {
    /// The last text that ended a turn.
    pub answer: Option<String>,
    /// A policy's stop, or else its refusal of the last request.
    pub stop: Option<DecisionResponse>,
    /// The last request's error, until another succeeds.
    pub failure: Option<String>,
    /// How many replies have been released in this turn.
    pub replies: u64,
}

/// The decision on a turn's start or end.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TurnDecision {
    pub denial: Option<DecisionResponse>,
    /// The answer as the policies left it.
    pub answer: Option<String>,
    /// The prompt for one more, if a policy asked for one.
    pub prompt: Option<String>,
}

/// A tool call, exactly as the agent got it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub name: String,
    #[schemars(with = "Map<String, Value>")]
    pub arguments: Json,
}

/// Whether a call may run once with the rights that it asks for.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Permit {
    pub permitted: bool,
}

/// A line that the user has typed at a run's terminal.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TypedLine {
    /// The digest of its words. The next new user message with those words is judged as the user's own.
    #[schemars(length(max = 64))]
    pub digest: String,
}

/// The policies' answer to changes in a run's files.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilesJudged {
    /// Why they are refused, if they are.
    pub denial: Option<DecisionResponse>,
    /// The paths to put back. With none, a denial is about all.
    pub paths: Vec<String>,
}

/// The decision on an MCP message.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct McpJudged {
    pub denial: Option<DecisionResponse>,
    /// Its tools, arguments or body, as the policies left them.
    pub content: Option<Value>,
}
