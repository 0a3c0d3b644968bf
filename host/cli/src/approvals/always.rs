//! `checkrein approvals always` and `revoke`.

use checkrein_api::{Records, complete_id, short};
use checkrein_config::CommandError;
use futures_util::stream;

use crate::exit::Exit;
use crate::terminal::{escape_line, note};

pub async fn list(records: &dyn Records, json: bool) -> Result<Exit, CommandError> {
    let approvals = records.always_approvals().await?;
    checkrein_admin::list(
        (approvals, "You have approved nothing for good."),
        json,
        ["ID", "WORKSPACE", "ASKED BY", "COVERS"],
        |it| [short(&it.id), it.workspace, it.policy, it.covers],
    )?;
    Ok(Exit::Completed)
}

pub async fn revoke(records: &dyn Records, start: &str) -> Result<Exit, CommandError> {
    let ids = records.always_approvals().await?.into_iter().map(|it| Ok::<_, CommandError>(it.id));
    let revoked =
        records.revoke_always(&complete_id("approval", stream::iter(ids), start).await?).await?;
    note(&escape_line(&format!(
        "Revoked. `{}` will ask again about {}.",
        revoked.policy, revoked.covers
    )));
    Ok(Exit::Completed)
}
