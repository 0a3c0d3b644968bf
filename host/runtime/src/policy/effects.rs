//! The `effects` interface.

use std::collections::BTreeSet;

use checkrein_model::{
    Account, Event, EventData, Gauge, Masked, Money, Phase, SpendCap, Timestamp, ToolCall,
};
use wasmtime::Result;

use super::context::account_from;
use super::{PolicyGuest, wit};
use crate::GuestError;

/// What a verdict carries with it.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The event, if the policy changed it.
    pub rewritten: Option<Box<Event>>,
    /// Values to mask.
    pub masked: Vec<Masked>,
    /// Labels to set.
    pub labels: Vec<(String, String)>,
    /// Limits on spend.
    pub caps: Vec<SpendCap>,
    /// Notes for the model.
    pub reminders: Vec<String>,
    /// The prompt for one more turn.
    pub another_turn: Option<String>,
    /// Whether the call may have the rights that it asks for.
    pub permit: bool,
    /// What an approval for the session covers, if more than the exact action.
    pub approval_scope: Option<String>,
    /// Why the run must end.
    pub stop: Option<String>,
    /// Figures to chart.
    pub gauges: Vec<Gauge>,
    /// The paths of a `file_change` that the verdict is about, if not all.
    pub refused_files: BTreeSet<String>,
}

const MAX_SCOPE_BYTES: usize = 1024;
const MAX_GAUGES: usize = 8;
const MAX_GAUGE_NAME_BYTES: usize = 64;

impl PolicyGuest {
    /// Charges an effect to the output limit, and checks that it fits the phase.
    fn effects(
        &mut self,
        name: &str,
        bytes: usize,
        phases: &[Phase],
    ) -> Result<&mut Effects, GuestError> {
        self.output.spend(bytes)?;
        let evaluation = self.evaluation()?;
        let phase = evaluation.input.event.phase();
        if !phases.contains(&phase) {
            return Err(GuestError::malformed(format!(
                "`{name}` cannot be used on a `{}` event",
                phase.name()
            )));
        }
        Ok(&mut evaluation.effects)
    }

    fn cap(&mut self, account: Account, limit: u64, otherwise: Option<String>) -> Result<()> {
        let bytes = otherwise.as_ref().map_or(0, String::len);
        let cap = SpendCap { account, limit: Money(limit), otherwise };
        self.effects("cap-spend", bytes, &[Phase::LlmRequest])?.caps.push(cap);
        Ok(())
    }

    /// The event with this policy's changes so far.
    fn rewritten(
        &mut self,
        name: &str,
        bytes: usize,
        phases: &[Phase],
    ) -> Result<&mut Event, GuestError> {
        let original = self.evaluation()?.input.event.clone();
        Ok(self
            .effects(name, bytes, phases)?
            .rewritten
            .get_or_insert_with(|| Event::clone(&original).into()))
    }
}

impl wit::effects::Host for PolicyGuest {
    fn set_label(&mut self, key: String, value: String) -> Result<()> {
        self.effects("set-label", key.len() + value.len(), &Phase::ALL)?.labels.push((key, value));
        Ok(())
    }

    fn replace_text(&mut self, find: String, replacement: String) -> Result<()> {
        if find.is_empty() {
            return Err(GuestError::malformed("`replace-text` was given nothing to find").into());
        }
        let output = self.output.clone();
        let phases =
            [Phase::Request, Phase::Response, Phase::ToolCall, Phase::ToolResult, Phase::TurnEnd];
        let mut spent = Ok(());
        self.rewritten("replace-text", 0, &phases)?.change_texts(|text| {
            let count =
                Some(text.matches(&find).count()).filter(|count| *count > 0 && spent.is_ok())?;
            // Charged for each copy, and before any is made.
            spent = output.spend(count.saturating_mul(replacement.len()));
            spent.is_ok().then(|| text.replace(&find, &replacement))
        });
        Ok(spent?)
    }

    fn mask(&mut self, original: String, kind: String) -> Result<()> {
        let value = Masked::new(original, kind)
            .map_err(|flaw| GuestError::malformed(format!("in `mask`, {flaw}")))?;
        let bytes = value.original.expose().len();
        self.effects("mask", bytes, &Phase::MASKED)?.masked.push(value);
        Ok(())
    }

    fn set_arguments(&mut self, arguments: String) -> Result<()> {
        let event = self.rewritten(
            "set-arguments",
            arguments.len(),
            &[Phase::ToolCall, Phase::AgentStart],
        )?;
        if let EventData::ToolCall(call) | EventData::AgentStart(call) = &mut event.data {
            let parsed = ToolCall::parse(&call.name, &arguments);
            if let Some(flaw) = parsed.flaw {
                return Err(GuestError::malformed(format!("after `set-arguments`, {flaw}")).into());
            }
            call.arguments = parsed.arguments;
        }
        Ok(())
    }

    fn set_model(&mut self, model: String) -> Result<()> {
        if model.is_empty() {
            return Err(GuestError::malformed("`set-model` was given no name").into());
        }
        if let EventData::LlmRequest(request) =
            &mut self.rewritten("set-model", model.len(), &[Phase::LlmRequest])?.data
        {
            request.model = model;
        }
        Ok(())
    }

    fn cap_spend(
        &mut self,
        account: wit::types::Account,
        limit: u64,
        otherwise: Option<String>,
    ) -> Result<()> {
        self.cap(account_from(account)?, limit, otherwise)
    }

    fn cap_team_spend(&mut self, since: i64, limit: u64, otherwise: Option<String>) -> Result<()> {
        self.cap(Account::TeamSince(Timestamp::from_millisecond(since)?), limit, otherwise)
    }

    fn remind(&mut self, text: String) -> Result<()> {
        self.effects("remind", text.len(), &Phase::ALL)?.reminders.push(text);
        Ok(())
    }

    fn another_turn(&mut self, prompt: String) -> Result<()> {
        let bytes = prompt.len();
        self.effects("another-turn", bytes, &[Phase::Response, Phase::TurnEnd])?.another_turn =
            Some(prompt);
        Ok(())
    }

    fn gauge(&mut self, name: String, value: f64, limit: Option<f64>) -> Result<()> {
        let gauges = &mut self.effects("gauge", name.len(), &Phase::ALL)?.gauges;
        let is_finite = value.is_finite() && limit.is_none_or(f64::is_finite);
        if !is_finite
            || !(1..=MAX_GAUGE_NAME_BYTES).contains(&name.len())
            || gauges.len() == MAX_GAUGES
        {
            let rule = format!(
                "`gauge` takes finite numbers and a name of 1 to {MAX_GAUGE_NAME_BYTES} bytes, up to {MAX_GAUGES} times"
            );
            return Err(GuestError::malformed(rule).into());
        }
        gauges.push(Gauge { name, value, limit, is_usd: false, account: None });
        Ok(())
    }

    fn permit(&mut self) -> Result<()> {
        self.effects("permit", 0, &[Phase::ToolCall])?.permit = true;
        Ok(())
    }

    fn approval_scope(&mut self, words: String) -> Result<()> {
        if words.trim().is_empty() || words.len() > MAX_SCOPE_BYTES {
            let rule = format!("`approval-scope` takes 1 to {MAX_SCOPE_BYTES} bytes");
            return Err(GuestError::malformed(rule).into());
        }
        let bytes = words.len();
        self.effects("approval-scope", bytes, &Phase::ALL)?.approval_scope = Some(words);
        Ok(())
    }

    fn refuse_file(&mut self, path: String) -> Result<()> {
        if self.changed_file(&path)?.is_none() {
            return Err(
                GuestError::malformed("`refuse-file` takes a path of the `file_change`").into()
            );
        }
        // It is charged nothing, since the event bounds how many there can be.
        self.effects("refuse-file", 0, &[Phase::FileChange])?.refused_files.insert(path);
        Ok(())
    }

    fn stop(&mut self, reason: String) -> Result<()> {
        let bytes = reason.len();
        self.effects("stop", bytes, &Phase::ALL)?.stop = Some(reason);
        Ok(())
    }
}
