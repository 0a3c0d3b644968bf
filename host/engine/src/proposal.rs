//! Session policies that an agent proposes. One is attached only by a person's yes, and can only
//! add to what is asked and denied.

use std::sync::{Arc, LazyLock};

use checkrein_config::schema::Schema;
use checkrein_config::{DEFAULTS, PolicyEntry};
use checkrein_model::{Event, EventData, FinalDecision, Level, Objection, ToolCall, hint};
use checkrein_runtime::Description;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::change::sentences;
use crate::snapshot::DecisionState;
use crate::{AuditRecord, ChangeError, EventContext, Policy, PolicyRecord, Session};

/// The tool whose calls are proposals.
pub const ADD_POLICY: &str = "sys_add_policy";

/// The longest proposal. A person must be able to read all of it.
const MAX_BYTES: usize = 8192;

/// The arguments of a call of [`ADD_POLICY`].
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// A short new name for the policy, such as `ask_before_shell`.
    #[schemars(regex(pattern = r"^[A-Za-z0-9_.-]{1,64}$"))]
    name: String,
    /// A handler that sys_policy_registry lists.
    handler: String,
    /// The handler's parameters, as its schema gives them.
    #[serde(default)]
    factory_params: Map<String, Value>,
}

impl Proposal {
    /// The schema of the tool's arguments.
    pub fn schema() -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Proposal>);
        &SCHEMA
    }

    /// The entry of the proposed policy. Its ALLOW settles nothing, and it can change nothing that
    /// another policy reads.
    fn entry(&self) -> Value {
        json!({
            "handler": self.handler,
            "factory_params": self.factory_params,
            "final": false,
            "rewrite": false,
            "set_labels": [],
        })
    }
}

/// The name of the policy that asks about each proposal.
pub(crate) const GATE: &str = "add_policy";

/// Only an admin can give grants, and masking would hide text from the other policies.
fn is_proposable(description: &Description) -> bool {
    description.needs.is_empty() && !description.masks
}

impl Session {
    /// Gives `read` the handlers that may be proposed, in order of name.
    pub async fn proposable<T>(
        &self,
        read: impl FnOnce(&[&Description]) -> T,
    ) -> Result<T, String> {
        let modules = self.engine.rules().registry.modules().await;
        let modules = modules.map_err(|error| format!("The registry cannot be read: {error}."))?;
        let all = modules.iter().flat_map(|module| module.descriptions());
        let mut handlers: Vec<_> = all.filter(|handler| is_proposable(handler)).collect();
        handlers.sort_by_key(|handler| &handler.name);
        Ok(read(&handlers))
    }

    /// Judges a call of [`ADD_POLICY`]. Unless the decision is a denial, a person has approved the call
    /// in it, and that policy is attached. A proposal that cannot work asks nobody.
    pub async fn propose(
        self: &Arc<Self>,
        call: ToolCall,
        event_context: &EventContext,
    ) -> FinalDecision {
        let call = ToolCall { name: ADD_POLICY.into(), ..call };
        let event = Arc::new(Event::from_agent(EventData::ToolCall(call)));
        let refusal = |why| Objection::by_host(format!("The policy was not added: {why}"));
        let gate = async { self.check_proposal(&event).await.and(self.gate().await) };
        let gate = match gate.await {
            Ok(gate) => gate,
            Err(why) => return self.refuse(&event, refusal(why)).await,
        };
        let decided = self
            .judge_as(
                DecisionState { gate: Some(gate), ..DecisionState::default() },
                event,
                event_context,
            )
            .await;
        if decided.denial.is_some() {
            return decided;
        }
        // The person saw the call as the policies left it.
        match async { self.attach_proposal(self.check_proposal(&decided.event).await?).await }.await
        {
            Ok(()) => decided,
            Err(why) => FinalDecision {
                directives: decided.directives,
                ..self.refuse(&decided.event, refusal(why)).await
            },
        }
    }

    /// The policy that asks a person about a proposal. It belongs to no level that can be configured,
    /// so nothing can remove, shadow or skip it.
    async fn gate(&self) -> Result<Arc<Policy>, String> {
        self.try_entry(Level::Server, GATE, &DEFAULTS.proposal_gate).await.map(Arc::new)
    }

    async fn try_entry(&self, level: Level, name: &str, entry: &Value) -> Result<Policy, String> {
        let entry = PolicyEntry::read(entry).map_err(sentences)?;
        self.engine.rules().registry.attach(level, name, &entry).await.map_err(sentences)
    }

    async fn check_proposal(&self, event: &Event) -> Result<Proposal, String> {
        let call = event.tool_call().ok_or("it is not a tool call.")?;
        if let Some(flaw) = &call.flaw {
            return Err(format!("{flaw}. Send the call again, well formed."));
        }
        let text = call.arguments.as_str();
        if text.len() > MAX_BYTES {
            return Err(format!("the call is longer than {MAX_BYTES} bytes. Shorten it."));
        }
        // A masked value is refused, since the person would be shown a placeholder, and the original
        // would be stored in the clear.
        let mut concealed = call.arguments.clone();
        self.vault().conceal_json(&mut concealed);
        let shown = concealed.to_string();
        if self.vault().restore(&shown) != shown {
            return Err("it holds a masked value. Leave that out.".into());
        }
        let concealed = concealed.node().to_value().map_err(|error| format!("{error}."))?;
        let proposal: Proposal = Proposal::schema().read(&concealed).map_err(sentences)?;
        let Proposal { name, handler, .. } = &proposal;
        if self.chain().links.iter().any(|link| link.policy.name == *name) {
            return Err(format!(
                "there is already a policy named `{name}`, and it cannot be changed. Choose another name."
            ));
        }
        let found = self.engine.rules().registry.find(handler).await.ok().flatten();
        if !found.is_some_and(|(module, index)| is_proposable(&module.descriptions()[index])) {
            let hint = self
                .proposable(|all| hint(handler, all.iter().map(|one| one.name.as_str())))
                .await?;
            return Err(format!("`{handler}` is not a handler that can be proposed. {hint}"));
        }
        self.try_entry(Level::Session, name, &proposal.entry()).await?;
        Ok(proposal)
    }

    async fn attach_proposal(self: &Arc<Self>, proposal: Proposal) -> Result<(), String> {
        let session = Arc::clone(self);
        let attaching = tokio::spawn(async move {
            let user = &session.record.user;
            let record = PolicyRecord::new(&proposal.name, proposal.entry(), user);
            let data = json!({"id": record.id, "name": record.name, "entry": record.entry});
            let change = AuditRecord::change(user, Some(session.id()), "policy.adopted", data);
            let append = |records: &mut Vec<PolicyRecord>| {
                records.push(record);
                Ok::<_, ChangeError>(((), change))
            };
            session.edit_policies(append).await
        });
        attaching.await.map_err(|error| format!("{error}."))?.map_err(|error| error.to_string())
    }
}
