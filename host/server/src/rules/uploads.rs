//! Uploaded modules and their versions.

use std::sync::Arc;

use axum::http::StatusCode;
use checkrein_engine::{AddError, ChangeError};
use checkrein_model::Digest;
use checkrein_runtime::{LoadError, PolicyModule};
use checkrein_store::{AuditRecord, ModuleRecord, now};
use serde_json::json;

use super::RulesError;
use crate::Server;
use crate::rest::ApiError;

const MAX_UPLOADS: usize = 1000;

impl Server {
    /// Puts a module in force. Each upload that shares a handler with it is an earlier version, and
    /// is kept to roll back to.
    pub(crate) async fn upload(&self, bytes: &[u8], by: &str) -> Result<ModuleRecord, ApiError> {
        let module =
            self.engine.rules().registry.renewed().compile(bytes).await.map_err(refusal_to_load)?;
        let (digest, handlers) = (module.digest(), handlers(&module));

        let editing = self.editing().await?;
        let mut records = self.store.modules().await?;
        let known = records.iter().position(|record| record.digest == digest);
        if let Some(record) = known.map(|at| &records[at]).filter(|record| record.active) {
            return Ok(record.clone());
        }
        if known.is_none() && records.len() >= MAX_UPLOADS {
            let remedy = format!("at most {MAX_UPLOADS} modules are kept. Delete old versions.");
            return Err(ApiError::conflict(remedy));
        }
        let mut replaced = Vec::new();
        for record in records.iter_mut().filter(|record| record.active) {
            if record.handlers.iter().any(|(old, _)| handlers.iter().any(|(new, _)| new == old)) {
                record.active = false;
                replaced.push(record.digest);
            }
        }
        let action = if known.is_some() { "module.activated" } else { "module.uploaded" };
        let data = json!({"digest": digest, "handlers": handlers, "replaced": replaced});
        let at = known.unwrap_or_else(|| {
            let (size, created_by, at) = (bytes.len() as u64, by.into(), now());
            records.push(ModuleRecord { digest, size, handlers, active: true, created_by, at });
            records.len() - 1
        });
        records[at].active = true;
        let record = records[at].clone();

        let mut uploads = self.engine.rules().registry.uploads();
        uploads.retain(|upload| !replaced.contains(&upload.digest()));
        uploads.push(module);
        let registry = self.engine.rules().registry.with_uploads(&uploads).await;
        let registry = registry.map_err(refusal_to_add)?;
        self.store.keep_module_bytes(digest, bytes).await?;
        let store = editing.store(AuditRecord::change(by, None, action, data), |it| {
            self.store.set_modules(records, it)
        });
        let swapped = self.rebase_on(registry, store).await;
        let say = |policy: &str, why: &str| {
            format!(
                "{policy} cannot run on this version. Change or remove it first. The cause: {why}"
            )
        };
        swapped.map_err(|error| refusal(error, say))?;
        Ok(record)
    }

    pub(crate) async fn delete_upload(
        &self,
        digest: Digest,
        by: &str,
    ) -> Result<ModuleRecord, ApiError> {
        let editing = self.editing().await?;
        let mut records = self.store.modules().await?;
        let at = records.iter().position(|record| record.digest == digest);
        let record = records.remove(at.ok_or_else(|| self.no_upload(digest))?);
        let data = json!({"digest": digest, "handlers": record.handlers});
        let store = editing.store(AuditRecord::change(by, None, "module.deleted", data), |it| {
            self.store.set_modules(records, it)
        });
        if !record.active {
            store.await?;
            return Ok(record);
        }
        let deleting = async {
            let registry = self.engine.rules().registry.clone();
            let mut uploads = registry.uploads();
            uploads.retain(|upload| upload.digest() != digest);
            self.rebase_on(registry.with_uploads(&uploads).await?, store).await
        };
        let say = |policy: &str, _: &str| format!("{policy} needs this module. Remove it first.");
        deleting.await.map_err(|error| refusal(error, say))?;
        Ok(record)
    }

    /// The answer for a digest that no upload has.
    pub(crate) fn no_upload(&self, digest: Digest) -> ApiError {
        if self.engine.rules().registry.added().any(|module| module.digest() == digest) {
            return ApiError::conflict("this module is one of `policy_modules`. Change it there.");
        }
        ApiError::not_found("module")
    }
}

fn handlers(module: &Arc<PolicyModule>) -> Vec<(String, String)> {
    let descriptions = module.descriptions().iter();
    descriptions.map(|handler| (handler.name.clone(), handler.version.clone())).collect()
}

/// The answer for a module that a registry does not take.
pub fn refusal_to_add(error: AddError) -> ApiError {
    match error {
        AddError::Load(error) => refusal_to_load(error),
        taken => ApiError::conflict(RulesError::from(taken)).at("body"),
    }
}

/// The answer for a module that cannot be loaded.
pub fn refusal_to_load(error: LoadError) -> ApiError {
    match error {
        LoadError::Engine(_) => ApiError::internal(error),
        _ => {
            let message = RulesError::Module(error.into()).to_string();
            ApiError::new(StatusCode::BAD_REQUEST, "invalid_module", message).at("body")
        }
    }
}

/// The refusal of a change of modules. `say` is given the policy that stands in its way, and why.
fn refusal(error: RulesError, say: impl Fn(&str, &str) -> String) -> ApiError {
    let cause = |name: &str, error: &ChangeError| {
        error.to_string().replace(&format!("policy `{name}`: "), "")
    };
    ApiError::conflict(match error {
        RulesError::Store(error) => return error.into(),
        RulesError::Added(ref error @ ChangeError::Invalid { ref name, .. }) => {
            say(&format!("the policy `{name}`"), &cause(name, error))
        }
        RulesError::InSession(ChangeError::InSession(session, error)) => {
            say(&format!("a policy of the session {session}"), &error.to_string())
        }
        RulesError::Config(mistakes) => {
            say("a policy of the configuration file", &mistakes.to_string())
        }
        other => other.to_string(),
    })
}
