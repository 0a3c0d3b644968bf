//! `/v1/modules`.

use aide::axum::routing::{delete_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::Module;
use checkrein_model::Digest;
use checkrein_store::ModuleRecord;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rest::{Admin, ApiError, App, List, Paged, ReadsAll, Reply, Routes, Wasm};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/modules",
            post_with(upload, |op| op.summary("Upload a component, and put it in force"))
                .get_with(list, |op| op.summary("List the uploads, oldest first")),
        )
        .api_route(
            "/v1/modules/{digest}",
            delete_with(delete, |op| op.summary("Delete an upload that is not in use"))
                .get_with(read, |op| op.summary("Read an upload")),
        )
        .api_route(
            "/v1/modules/{digest}/activate",
            post_with(activate, |op| op.summary("Put another version in force")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct ModulePath {
    /// With or without `sha256:`.
    digest: String,
}

impl ModulePath {
    fn digest(&self) -> Result<Digest, ApiError> {
        self.digest.parse().map_err(|_| ApiError::not_found("module"))
    }

    async fn record(&self, server: &crate::Server) -> Result<ModuleRecord, ApiError> {
        let (digest, records) = (self.digest()?, server.store.modules().await?);
        let record = records.into_iter().find(|record| record.digest == digest);
        record.ok_or_else(|| server.no_upload(digest))
    }
}

async fn upload(State(server): App, Admin(admin): Admin, Wasm(bytes): Wasm) -> Reply<Module> {
    Ok(Json(server.upload(&bytes, &admin.user).await?.into()))
}

async fn list(State(server): App, _: ReadsAll, Paged(_, paging): Paged) -> Reply<List<Module>> {
    let modules = server.store.modules().await?.into_iter().map(Module::from);
    Ok(Json(paging.page_of(modules.collect(), |module| module.digest.clone())?))
}

async fn read(State(server): App, _: ReadsAll, Path(path): Path<ModulePath>) -> Reply<Module> {
    Ok(Json(path.record(&server).await?.into()))
}

async fn activate(
    State(server): App,
    Admin(admin): Admin,
    Path(path): Path<ModulePath>,
) -> Reply<Module> {
    let bytes = server.store.module_bytes(path.record(&server).await?.digest).await?;
    Ok(Json(server.upload(&bytes, &admin.user).await?.into()))
}

async fn delete(
    State(server): App,
    Admin(admin): Admin,
    Path(path): Path<ModulePath>,
) -> Reply<Module> {
    let record = server.delete_upload(path.digest()?, &admin.user).await?;
    Ok(Json(Module { active: false, ..record.into() }))
}
