//! What one attached policy may read and call.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse, Post};
use checkrein_model::{
    Account, Action, Decision, Event, EventData, ModelFacts, Scope, SessionId, Usage,
};
use checkrein_runtime::{GuestError, PolicyHost};
use checkrein_store::{StateKey, StoreError};
use parking_lot::Mutex;

use crate::Policy;
use crate::migration::Migration;
use crate::snapshot::{SandboxList, Snapshot};
use crate::waits::Waits;

/// A snapshot as one attached policy may see it.
pub struct View {
    pub snapshot: Arc<Snapshot>,
    pub owner: Arc<str>,
    /// The team whose policy it is.
    pub team: Option<Arc<str>>,
    pub attached_to: SessionId,
    pub policy: Arc<Policy>,
    /// Each request that it has made of a model or a server, with the answer.
    pub exchanges: Arc<Mutex<Vec<serde_json::Value>>>,
    /// The values that it has taken over from another version.
    pub migrations: Arc<Mutex<HashMap<StateKey, Migration>>>,
}

pub fn unavailable(error: StoreError) -> GuestError {
    GuestError::Host(error.to_string())
}

#[async_trait::async_trait]
impl PolicyHost for View {
    async fn state(&self, scope: Scope, key: &str) -> Result<Option<Vec<u8>>, GuestError> {
        self.current_value(scope, key).await
    }

    async fn state_bytes(&self, scope: Scope) -> Result<u64, GuestError> {
        self.snapshot
            .staging
            .state_bytes(&self.snapshot.holder(scope, self.team.as_ref()), &self.owner)
            .await
            .map_err(unavailable)
    }

    async fn labels(&self) -> Result<Vec<(String, String)>, GuestError> {
        Ok(self.snapshot.labels().await.map_err(unavailable)?.into_iter().collect())
    }

    async fn is_hidden(&self, path: &str) -> Result<bool, GuestError> {
        let hidden = self.snapshot.sandbox_paths(SandboxList::Hidden).await.map_err(unavailable)?;
        Ok(hidden.iter().flatten().any(|hidden| Path::new(path).starts_with(hidden)))
    }

    async fn can_restore(&self, path: &str) -> Result<bool, GuestError> {
        let unsaved =
            self.snapshot.sandbox_paths(SandboxList::Unsaved).await.map_err(unavailable)?;
        let (path, workspace) = (Path::new(path), self.snapshot.context.workspace.as_ref());
        Ok(workspace.is_some_and(|it| path.starts_with(it))
            && path.iter().all(|part| part != ".git")
            && unsaved.is_some_and(|all| {
                !all.iter().map(Path::new).any(|it| path.starts_with(it) || it.starts_with(path))
            }))
    }

    async fn writable_paths(&self) -> Result<Option<Vec<String>>, GuestError> {
        self.snapshot.sandbox_paths(SandboxList::Writable).await.map_err(unavailable)
    }

    async fn time_waited(&self) -> Result<u64, GuestError> {
        let stored =
            self.snapshot.stored(&Waits::key(&self.snapshot.session)).await.map_err(unavailable)?;
        Ok(Waits::read(stored).total_ms)
    }

    async fn spent(&self, account: Account) -> Result<Usage, GuestError> {
        if !self.snapshot.chain.spends_from(account, self.team.as_ref()) {
            return Ok(Usage::default());
        }
        self.snapshot.spent(&self.attached_to, account).await.map_err(unavailable)
    }

    async fn recent_calls(&self, limit: u32) -> Result<Vec<(Action, bool)>, GuestError> {
        let session = &self.snapshot.session;
        let records = self.snapshot.recent_calls(limit as usize).await.map_err(unavailable)?;
        let mut calls = Vec::new();
        for record in records {
            let mut event = Event::from_json(&record.event).map_err(GuestError::Host)?;
            if let EventData::ToolCall(call) = &mut event.data {
                if call.provider_side {
                    continue;
                }
                session.vault().restore_call(call);
            }
            calls.extend(
                self.snapshot
                    .action(&event)
                    .map(|action| (action, record.decision == Decision::Allow)),
            );
        }
        Ok(calls)
    }

    fn model(&self, name: &str) -> ModelFacts {
        self.snapshot.catalog.as_ref().map(|catalog| catalog(name)).unwrap_or_default()
    }

    async fn complete(&self, request: Completion) -> Result<Result<String, String>, GuestError> {
        self.call_model(request).await
    }

    async fn send(&self, request: HttpRequest) -> Result<Result<HttpResponse, String>, GuestError> {
        self.call_server(request).await
    }

    fn has_endpoint(&self, name: &str) -> bool {
        let recording = self.snapshot.overrides.recording.as_ref();
        self.policy.endpoints.contains_key(name)
            || recording.is_some_and(|it| it.has_endpoint(name))
    }

    async fn post(&self, request: Post) -> Result<Result<HttpResponse, String>, GuestError> {
        self.call_endpoint(request).await
    }
}
