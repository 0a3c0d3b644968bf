//! The `context` interface, through which a policy reads about its session.

use checkrein_model::{Account, Timestamp};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::tools::Call;
use super::{Context, PolicyGuest, wit};

const MAX_RECENT_CALLS: u32 = 1000;

impl PolicyGuest {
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
