//! Matching a history's results to its calls, and finding the original call behind each decoy.

use std::collections::{HashMap, VecDeque};

use checkrein_wire::{Call, Part};

use super::decoy::DecoyResult;
use super::{Judge, decoy};
use crate::error::ExchangeError;

/// A call as the model made it, and its outcome if it was withheld from the agent.
pub type PairedCall = (Call, Option<DecoyResult>);

#[derive(Default)]
pub struct Pairing<'c, 'a> {
    /// Servers repeat ids, so results answer the calls of their own turn in order.
    awaiting: HashMap<(usize, &'c str), VecDeque<PairedCall>>,
    /// Calls that came as decoys, with their originals.
    pub restored: Vec<(&'c Part<'a>, Call)>,
}

impl<'c, 'a> Pairing<'c, 'a> {
    pub fn note_call(
        &mut self,
        judge: &Judge<'_>,
        part: &'c Part<'a>,
        call: &'c Call,
    ) -> Result<(), ExchangeError> {
        let paired = match decoy::recognise(judge, call)? {
            Some(withheld) => {
                self.restored.push((part, withheld.call.clone()));
                (withheld.call, Some(withheld.outcome))
            }
            None => (call.clone(), None),
        };
        self.awaiting.entry((part.at.turn, &call.id)).or_default().push_back(paired);
        Ok(())
    }

    /// The call that a result answers, which may be in a history that the provider keeps.
    pub fn call_of(
        &mut self,
        judge: &Judge<'_>,
        part: &Part<'_>,
        id: &'c str,
    ) -> Result<Option<PairedCall>, ExchangeError> {
        match self.awaiting.get_mut(&(part.at.turn, id)) {
            Some(calls) => Ok(calls.pop_front()),
            None => decoy::recall(judge, id),
        }
    }
}
