//! A call that the agent must not run reaches it as a call to a tool that does not exist.
//!
//! The agent runs nothing, reports an unknown tool and goes on. In later requests the original is
//! put back with the gateway's result, so the model sees its own call and what came of it.

use checkrein_model::{Digest, Objection, random_hex};
use checkrein_wire::Call;
use serde::{Deserialize, Serialize};

use super::Judge;
use crate::error::ExchangeError;

const DENIED: &str = "policy_denied_";
const SERVED: &str = "policy_tool_";
const RANDOM_BYTES: usize = 8;

/// What came of a call that the agent did not get.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum DecoyResult {
    Denied(Objection),
    /// The gateway ran it, with this result.
    Served(String),
}

/// What a decoy stands for.
#[derive(Serialize, Deserialize)]
pub struct WithheldCall {
    pub call: Call,
    pub outcome: DecoyResult,
}

/// Remembers a call and what came of it, and returns its decoy.
pub fn issue(judge: &Judge<'_>, mut call: Call, outcome: DecoyResult, is_kept: bool) -> Call {
    let prefix = if matches!(outcome, DecoyResult::Denied(_)) { DENIED } else { SERVED };
    let name = format!("{prefix}{}", random_hex::<RANDOM_BYTES>());
    let decoy = Call { id: call.id.clone(), name, arguments: "{}".into(), ..Call::default() };
    // Providers refuse a history that holds a malformed call.
    if call.parse().flaw.is_some() {
        call.arguments = "{}".into();
    }
    if call.name.is_empty() {
        call.name.clone_from(&decoy.name);
    }
    if is_kept {
        remember(judge, &call, Some(&outcome));
    }
    judge.save(key(&decoy.name), &WithheldCall { call, outcome });
    decoy
}

/// What a call in a history stands for, if it is a decoy. Some agents rename an unknown tool to
/// `invalid`, and move its name into the arguments.
pub fn recognise(judge: &Judge<'_>, call: &Call) -> Result<Option<WithheldCall>, ExchangeError> {
    if [DENIED, SERVED].iter().any(|prefix| call.name.starts_with(prefix)) {
        return judge.load(key(&call.name));
    }
    let quoted = [DENIED, SERVED].into_iter().find_map(|prefix| {
        let at = call.arguments.find(prefix)?;
        call.arguments.get(at..at + prefix.len() + 2 * RANDOM_BYTES)
    });
    let Some(name) = quoted else { return Ok(None) };
    Ok(judge.load::<WithheldCall>(key(name))?.filter(|withheld| withheld.call.id == call.id))
}

/// Notes a call, and its outcome if it was withheld. A client that leaves its history with the
/// provider will send the result alone.
pub fn remember(judge: &Judge<'_>, call: &Call, outcome: Option<&DecoyResult>) {
    judge.save(id_key(&call.id), &(call, outcome));
}

/// What [`remember`] last noted under an id.
pub fn recall(
    judge: &Judge<'_>,
    id: &str,
) -> Result<Option<(Call, Option<DecoyResult>)>, ExchangeError> {
    judge.load(id_key(id))
}

fn id_key(id: &str) -> Digest {
    Digest::of_parts(&["call", id])
}

fn key(name: &str) -> Digest {
    Digest::of_parts(&["decoy", name])
}
