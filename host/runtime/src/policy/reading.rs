//! The interfaces through which a policy reads: `event`, `tools` and `context`.

use std::sync::Arc;

use checkrein_model::{
    Account, Action, ChangedFile, Event, EventData, Origin, Timestamp, ToolKind,
};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::shell::Command;
use super::{Context, PolicyGuest, shell, wit};

const MAX_RECENT_CALLS: u32 = 1000;

/// The host's side of a `call` handle.
pub struct Call(Arc<Action>);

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

    fn context(&mut self) -> Result<&Context> {
        Ok(&self.evaluation()?.input.context)
    }

    async fn usage(&mut self, account: Account) -> Result<wit::context::Usage> {
        let usage = self.evaluation()?.input.host.spent(account).await?;
        Ok(wit::context::Usage {
            input_tokens: usage.tokens.input,
            output_tokens: usage.tokens.output,
            cache_read_tokens: usage.tokens.cache_read,
            cache_write_tokens: usage.tokens.cache_write,
            cost: usage.cost.0,
            unpriced_tokens: usage.unpriced_tokens,
        })
    }

    fn action(&self, call: &Resource<Call>) -> Result<&Action> {
        Ok(&self.table.get(call)?.0)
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

impl wit::tools::Host for PolicyGuest {}

impl wit::tools::HostCall for PolicyGuest {
    fn name(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(self.action(&call)?.call.name.clone())
    }

    fn arguments(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(self.action(&call)?.call.arguments.as_str().into())
    }

    fn kind(&mut self, call: Resource<Call>) -> Result<wit::types::ToolKind> {
        Ok(match self.action(&call)?.kind {
            ToolKind::Shell => wit::types::ToolKind::Shell,
            ToolKind::Read => wit::types::ToolKind::Read,
            ToolKind::Write => wit::types::ToolKind::Write,
            ToolKind::Fetch => wit::types::ToolKind::Fetch,
            ToolKind::Search => wit::types::ToolKind::Search,
            ToolKind::Spawn => wit::types::ToolKind::Spawn,
            ToolKind::Other => wit::types::ToolKind::Other,
        })
    }

    fn scripts(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.scripts.clone())
    }

    fn commands(&mut self, call: Resource<Call>) -> Result<Vec<Resource<Command>>> {
        let action = Arc::clone(&self.table.get(&call)?.0);
        let command = |index| Command { action: Arc::clone(&action), index };
        (0..action.shell().commands.len())
            .map(|index| Ok(self.table.push(command(index))?))
            .collect()
    }

    fn commands_json(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(shell::to_json(&self.action(&call)?.shell().commands)?)
    }

    fn unknowns(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.shell().unknowns.clone())
    }

    fn paths(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.paths.clone())
    }

    fn urls(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.urls.clone())
    }

    fn is_described(&mut self, call: Resource<Call>) -> Result<bool> {
        Ok(self.action(&call)?.is_described)
    }

    fn provider_side(&mut self, call: Resource<Call>) -> Result<bool> {
        Ok(self.action(&call)?.call.provider_side)
    }

    fn digest(&mut self, call: Resource<Call>) -> Result<String> {
        let vault = Arc::clone(&self.evaluation()?.input.vault);
        Ok(self.action(&call)?.call.digest(&vault).hex())
    }

    fn drop(&mut self, call: Resource<Call>) -> Result<()> {
        self.table.delete(call)?;
        Ok(())
    }
}

impl wit::context::Host for PolicyGuest {
    fn session(&mut self) -> Result<String> {
        Ok(self.context()?.session.to_string())
    }

    fn attached_to(&mut self) -> Result<String> {
        Ok(self.evaluation()?.input.attached_to.to_string())
    }

    fn depth(&mut self) -> Result<u32> {
        Ok(self.context()?.depth)
    }

    fn user(&mut self) -> Result<String> {
        Ok(self.context()?.user.clone())
    }

    fn teams(&mut self) -> Result<Vec<String>> {
        Ok(self.context()?.teams.to_vec())
    }

    fn team(&mut self) -> Result<Option<String>> {
        Ok(self.context()?.team.as_deref().map(String::from))
    }

    fn agent(&mut self) -> Result<Option<String>> {
        Ok(self.context()?.agent.clone())
    }

    fn model(&mut self) -> Result<Option<String>> {
        let input = &self.evaluation()?.input;
        Ok(input.event.model().or(input.context.model.as_deref()).map(String::from))
    }

    fn workspace(&mut self) -> Result<Option<String>> {
        Ok(self.context()?.workspace.clone())
    }

    fn path(&mut self, text: String) -> Result<String> {
        Ok(checkrein_shell::normalise(&text, self.context()?.workspace.as_deref()))
    }

    fn now(&mut self) -> Result<i64> {
        Ok(self.context()?.now.as_millisecond())
    }

    async fn labels(&mut self) -> Result<Vec<(String, String)>> {
        Ok(self.evaluation()?.input.host.labels().await?)
    }

    async fn is_hidden(&mut self, path: String) -> Result<bool> {
        let path = wit::context::Host::path(self, path)?;
        Ok(self.evaluation()?.input.host.is_hidden(&path).await?)
    }

    async fn can_restore(&mut self, path: String) -> Result<bool> {
        let path = wit::context::Host::path(self, path)?;
        Ok(self.evaluation()?.input.host.can_restore(&path).await?)
    }

    async fn writable_paths(&mut self) -> Result<Option<Vec<String>>> {
        Ok(self.evaluation()?.input.host.writable_paths().await?)
    }

    async fn time_waited(&mut self) -> Result<u64> {
        Ok(self.evaluation()?.input.host.time_waited().await?)
    }

    fn is_allowed(&mut self) -> Result<bool> {
        Ok(self.evaluation()?.input.is_allowed)
    }

    async fn spent(&mut self, account: wit::types::Account) -> Result<wit::context::Usage> {
        self.usage(account_from(account)?).await
    }

    async fn team_spent(&mut self, since: i64) -> Result<wit::context::Usage> {
        self.usage(Account::TeamSince(Timestamp::from_millisecond(since)?)).await
    }

    async fn recent_calls(&mut self, limit: u32) -> Result<Vec<(Resource<Call>, bool)>> {
        let calls = self.evaluation()?.input.host.recent_calls(limit.min(MAX_RECENT_CALLS)).await?;
        calls
            .into_iter()
            .map(|(action, allowed)| Ok((self.table.push(Call(action.into()))?, allowed)))
            .collect()
    }
}

pub fn account_from(account: wit::types::Account) -> Result<Account> {
    Ok(match account {
        wit::types::Account::Session => Account::Session,
        wit::types::Account::Subtree => Account::Subtree,
        wit::types::Account::Attached => Account::Attached,
        wit::types::Account::Tree => Account::Tree,
        wit::types::Account::UserSince(moment) => {
            Account::UserSince(Timestamp::from_millisecond(moment)?)
        }
    })
}
