//! Learning what other replicas have done to a session.

use std::sync::atomic::{AtomicI64, Ordering};

use checkrein_model::Level;
use checkrein_store::{StoreError, Subject};

use crate::{ChangeError, Session};

/// The revisions of the store that a session's memory has.
#[derive(Default)]
pub struct Seen {
    pub policies: AtomicI64,
    /// Only a root's counts.
    vault: AtomicI64,
}

impl Session {
    /// Takes on the policies, the masked values and the end that the store has for the session and
    /// its ancestors. It does nothing unless replicas share the store.
    pub async fn catch_up(&self) -> Result<(), ChangeError> {
        if !self.engine.store.is_shared() {
            return Ok(());
        }
        let family: Vec<&Self> = self.family().collect();
        let revisions =
            self.engine.store.revisions(family.iter().map(|it| it.subject()).collect()).await?;
        for (session, revision) in family.into_iter().zip(revisions) {
            if session.seen.policies.load(Ordering::Acquire) < revision {
                session.reload(revision).await?;
            }
        }
        Ok(self.catch_up_on_masking().await?)
    }

    /// A memo of another replica's vouches for a text only with the values that were found in it.
    pub(crate) async fn catch_up_on_masking(&self) -> Result<(), StoreError> {
        let store = &self.engine.store;
        let root = self.family().last().unwrap_or(self);
        let revision = store.revisions(vec![Subject::Vault(root.id().clone())]).await?[0];
        if root.seen.vault.load(Ordering::Acquire) < revision {
            self.vault.add(store.originals(root.id().clone()).await?);
            root.seen.vault.fetch_max(revision, Ordering::Release);
        }
        Ok(())
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::Session(self.id().clone())
    }

    async fn reload(&self, revision: i64) -> Result<(), ChangeError> {
        let engine = &self.engine;
        let (_editing, _attaching) = (self.editing.lock().await, engine.attaching.read().await);
        // Read first, since ending a session also removes its policies.
        let records = engine.store.policies(Some(self.id().clone())).await?;
        if engine.store.session(self.id().clone()).await?.is_none_or(|it| it.ended.is_some()) {
            self.note_end();
        }
        let policies = engine.rules().registry.attach_records(Level::Session, &records).await?;
        engine.change(|_| *self.own.lock() = policies);
        self.seen.policies.fetch_max(revision, Ordering::Release);
        Ok(())
    }
}
