//! `policy shadow`.

use checkrein_api::ShadowQuery;
use checkrein_config::CommandError;
use serde_json::json;

use crate::terminal::{escape_line, print};
use checkrein_admin::ServerArgs;
use checkrein_authoring::replay::report::{changes, counted};

#[derive(clap::Args)]
pub struct ShadowArgs {
    /// From this time or day on [default: a week ago]
    #[arg(long, value_name = "TIME")]
    since: Option<String>,

    /// The most examples of each kind
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: u8,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerArgs,
}

pub async fn shadow(args: ShadowArgs) -> Result<(), CommandError> {
    let query = ShadowQuery { since: args.since, examples: Some(args.examples) };
    let report = args.server.records().await?.shadow_report(query).await?;
    if args.json {
        return Ok(super::print_text(&format!("{}\n", json!(report)))?);
    }
    if report.judged.is_empty() {
        return Ok(print(
            "No policy in shadow mode has judged an event in this time. Give one `mode: shadow`, or look further back with --since.",
        )?);
    }
    for (policy, judged) in &report.judged {
        let own = || report.changes.iter().filter(|change| change.policy == *policy);
        let blocked: u64 = own().map(|change| change.count).sum();
        print(&escape_line(&format!(
            "{policy} would have objected to {blocked} of {}.",
            counted(*judged, "event")
        )))?;
        print(&changes(own()))?;
    }
    Ok(print("`checkrein policy enforce NAME` puts one in force.")?)
}
