//! `checkrein report`.

use checkrein_api::report::{Figures, Report, ReportQuery, Row};
use checkrein_config::CommandError;
use checkrein_log::output::{note, print_table, try_print};
use checkrein_model::{Money, escape_line};

use crate::ServerArgs;
use crate::listing::print_json;

#[derive(clap::Args)]
pub struct ReportArgs {
    /// One month, such as 2026-03 [default: this one]
    #[arg(long)]
    month: Option<String>,
    /// The first UTC day, such as 2026-03-10
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    /// The day after the last
    #[arg(long, value_name = "DAY")]
    until: Option<String>,
    /// Some of team, user, model, provider, agent, project, day and month [default: team,user]
    #[arg(long, value_name = "KEYS")]
    by: Option<String>,
    /// Only what was billed to this team
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// Only this user's
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Print CSV, with every digit and the tokens
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print the same as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn report(args: ReportArgs) -> Result<(), CommandError> {
    let ReportArgs { month, since, until, by, team, user, csv, json, server } = args;
    let report =
        server.records().await?.report(ReportQuery { month, since, until, by, team, user }).await?;
    if json {
        return Ok(print_json(&report)?);
    }
    if csv {
        return Ok(try_print(&report.csv()).map(drop)?);
    }
    let Report { since, until, by, rows, total } = report;
    note(&escape_line(&format!(
        "From {since} until {until}, in UTC. COST includes ASSUMED and COVERED."
    )));
    let columns = ["COST", "ASSUMED", "COVERED", "DENIALS", "QUESTIONS", "APPROVED", "DECLINED"];
    let headings =
        by.iter().map(|by| by.key().to_uppercase()).chain(columns.map(String::from)).collect();
    let line = |Row { names, figures }: &Row| -> Vec<String> {
        let name = |key| names.get(key).cloned().flatten().unwrap_or("-".into());
        by.iter().map(|by| name(by.key())).chain(cells(figures)).collect()
    };
    let label =
        (0..by.len()).map(|column| if column == 0 { "total".into() } else { String::new() });
    let total = label.chain(cells(&total)).collect();
    Ok(print_table([headings].into_iter().chain(rows.iter().map(line)).chain([total]))?)
}

fn cells(it: &Figures) -> impl Iterator<Item = String> + use<> {
    let amounts =
        [it.cost_usd, it.assumed_usd, it.covered_usd].map(|usd| Money::from_usd(usd).to_string());
    amounts
        .into_iter()
        .chain([it.denials, it.questions, it.approved, it.declined].map(|count| count.to_string()))
}
