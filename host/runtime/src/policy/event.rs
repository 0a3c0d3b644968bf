//! The `event` interface, through which a policy reads what it judges.

use checkrein_model::{ChangedFile, Event, EventData, Origin};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::tools::Call;
use super::{PolicyGuest, wit};

impl PolicyGuest {
    fn event(&mut self) -> Result<&Event> {
        Ok(&self.evaluation()?.input.event)
    }

    pub(super) fn changed_file(&mut self, path: &str) -> Result<Option<&ChangedFile>> {
        Ok(match &self.event()?.data {
            EventData::FileChange(change) => change.file(path),
            _ => None,
        })
    }
}

impl wit::event::Host for PolicyGuest {
    fn phase(&mut self) -> Result<String> {
        Ok(self.event()?.phase().name().into())
    }

    fn origin(&mut self) -> Result<wit::event::Source> {
        Ok(match self.event()?.origin {
            Origin::User => wit::event::Source::User,
            Origin::Agent => wit::event::Source::Agent,
        })
    }

    fn data(&mut self) -> Result<String> {
        Ok(self.event()?.data_json().as_str().into())
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        Ok(self.event()?.texts().into_iter().map(Into::into).collect())
    }

    fn tool_call(&mut self) -> Result<Option<Resource<Call>>> {
        let action = self.evaluation()?.input.action.clone();
        Ok(action.map(|action| self.table.push(Call(action))).transpose()?)
    }

    fn is_system_prompt(&mut self) -> Result<bool> {
        Ok(matches!(&self.event()?.data, EventData::Request(request) if request.system))
    }

    fn turn_final(&mut self) -> Result<Option<bool>> {
        Ok(match self.event()?.data {
            EventData::Response { turn_final, .. } => turn_final,
            _ => None,
        })
    }

    fn destination(&mut self) -> Result<Option<(String, u16)>> {
        Ok(match &self.event()?.data {
            EventData::Network(destination) => Some((destination.host.clone(), destination.port)),
            EventData::HttpRequest(request) => Some((request.host.clone(), request.port)),
            _ => None,
        })
    }

    fn file_before(&mut self, path: String) -> Result<Option<String>> {
        Ok(self.changed_file(&path)?.and_then(|it| it.before.clone()))
    }

    fn file_after(&mut self, path: String) -> Result<Option<String>> {
        Ok(self.changed_file(&path)?.and_then(|it| it.after.clone()))
    }

    fn file_diff(&mut self, path: String) -> Result<Option<String>> {
        Ok(self.changed_file(&path)?.and_then(|it| it.diff.clone()))
    }

    fn restored(&mut self) -> Result<Vec<(String, String)>> {
        Ok(self.evaluation()?.input.restored.to_vec())
    }
}
