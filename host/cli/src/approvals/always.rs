//! `checkrein approvals always` and `revoke`.

use std::io::{self, Write};

use checkrein_api::{Records, complete_id, short};
use checkrein_config::CommandError;
use futures_util::stream;

use crate::exit::Exit;
use crate::terminal::{escape_line, note, print_table};

pub async fn list(records: &dyn Records, json: bool) -> Result<Exit, CommandError> {
    let approvals = records.always_approvals().await?;
    if json {
        approvals.iter().try_for_each(|it| writeln!(io::stdout(), "{}", serde_json::json!(it)))?;
    } else if approvals.is_empty() {
        note("You have approved nothing for good.");
    } else {
        let rows =
            approvals.into_iter().map(|it| [short(&it.id), it.workspace, it.policy, it.covers]);
        print_table(
            [["ID", "WORKSPACE", "ASKED BY", "COVERS"].map(String::from)].into_iter().chain(rows),
        )?;
    }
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
