//! A denied call reaches the agent as a call to a tool that does not exist.
//!
//! The agent runs nothing, reports an unknown tool and goes on. In later requests the original is
//! put back with the reason as its result, so the model sees its own call and why it failed.

use checkrein_model::{Digest, Objection, random_hex};
use serde::{Deserialize, Serialize};

use super::Memos;
use crate::failure::Failure;
use crate::wire::Call;

const PREFIX: &str = "policy_denied_";
const RANDOM_BYTES: usize = 8;

/// What a decoy stands for.
#[derive(Serialize, Deserialize)]
pub struct Denied {
    pub call: Call,
    pub objection: Objection,
}

/// Remembers a denied call, and returns its decoy.
pub async fn issue(memos: &Memos, mut call: Call, objection: Objection) -> Result<Call, Failure> {
    let name = format!("{PREFIX}{}", random_hex::<RANDOM_BYTES>());
    let decoy = Call { id: call.id.clone(), name, arguments: "{}".into(), ..Call::default() };
    // Providers refuse a history that holds a malformed call.
    if call.parse().flaw.is_some() {
        call.arguments = "{}".into();
    }
    if call.name.is_empty() {
        call.name.clone_from(&decoy.name);
    }
    remember(memos, &call, Some(&objection)).await?;
    memos.save(key(&decoy.name), &Denied { call, objection }).await?;
    Ok(decoy)
}

/// What a call in a history stands for, if it is a decoy. Some agents rename an unknown tool to
/// `invalid`, and move its name into the arguments.
pub async fn recognise(memos: &Memos, call: &Call) -> Result<Option<Denied>, Failure> {
    if call.name.starts_with(PREFIX) {
        return memos.load(key(&call.name)).await;
    }
    let length = PREFIX.len() + 2 * RANDOM_BYTES;
    let quoted = call.arguments.find(PREFIX).and_then(|at| call.arguments.get(at..at + length));
    let Some(name) = quoted else { return Ok(None) };
    Ok(memos.load::<Denied>(key(name)).await?.filter(|denied| denied.call.id == call.id))
}

/// Notes a call and why it was denied, if it was. A client that leaves its history with the
/// provider will send the result alone.
pub async fn remember(
    memos: &Memos,
    call: &Call,
    denial: Option<&Objection>,
) -> Result<(), Failure> {
    match call.form {
        Some(_) => memos.save(id_key(&call.id), &(call, denial)).await,
        None => Ok(()),
    }
}

/// What [`remember`] last noted under an id.
pub async fn recall(memos: &Memos, id: &str) -> Result<Option<(Call, Option<Objection>)>, Failure> {
    memos.load(id_key(id)).await
}

fn id_key(id: &str) -> Digest {
    Digest::of_parts(&["call", id])
}

fn key(name: &str) -> Digest {
    Digest::of_parts(&["decoy", name])
}
