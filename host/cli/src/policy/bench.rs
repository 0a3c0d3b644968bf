//! `policy bench`.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use checkrein_authoring::ScenarioResult;
use checkrein_config::CommandError;
use serde_json::json;

use super::component::size;
use super::scenario_args::ScenarioArgs;
use super::test::failure_text;
use crate::terminal::{escape_line, note, print, print_table};

#[derive(clap::Args)]
pub struct BenchArgs {
    #[command(flatten)]
    scenarios: ScenarioArgs,

    /// How long to measure for
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(0..=600))]
    seconds: u64,

    /// Print JSON, with times in microseconds
    #[arg(long)]
    json: bool,
}

pub async fn bench(args: BenchArgs) -> Result<(), CommandError> {
    let (runner, mut scenarios) = args.scenarios.open().await?;
    if scenarios.is_empty() {
        note(
            "There are no scenarios, so each handler gets sample events, with its default parameters.",
        );
        scenarios = runner.samples();
    }
    if cfg!(debug_assertions) {
        note(
            "This is a debug build of checkrein, which is many times slower than a release build.",
        );
    }
    let (mut all, end) =
        (ScenarioResult::default(), Instant::now() + Duration::from_secs(args.seconds));
    while all.first.is_empty() || Instant::now() < end {
        for (scenario, place) in &scenarios {
            let ScenarioResult { failure, first, later, memory } =
                runner.play(scenario, place).await?;
            if let Some(failure) = failure {
                note(&format!("FAIL  {}\n{}", escape_line(&scenario.name), failure_text(&failure)));
                return Err(
                    anyhow!("a scenario fails, so nothing was measured. Mend it first.").into()
                );
            }
            all.first.extend(first);
            all.later.extend(later);
            all.memory = all.memory.max(memory);
        }
        if all.first.is_empty() {
            return Err(CommandError::usage(
                "there is no event to measure. Give --module, or scenarios that have steps.",
            ));
        }
    }

    let bytes = runner.module.map(|(component, _)| component.bytes.len());
    let [first, later] = [all.first, all.later].map(Percentiles::of);
    if args.json {
        return Ok(print(
            &json!({"first": first, "later": later, "memory": all.memory, "size": bytes})
                .to_string(),
        )?);
    }
    let row = |(name, percentiles): (&str, Option<Percentiles>)| {
        let Percentiles { count, p50, p99, max } = percentiles?;
        let [p50, p99, max] =
            [p50, p99, max].map(|micros| format!("{:.2?}", Duration::from_micros(micros)));
        Some([name.into(), count.to_string(), p50, p99, max])
    };
    let rows = [("a session's first", first), ("later", later)].into_iter().filter_map(row);
    print_table(
        [["DECISION", "COUNT", "P50", "P99", "MAX"].map(String::from)].into_iter().chain(rows),
    )?;
    let component =
        bytes.map(|bytes| format!(" The component has {}.", size(bytes))).unwrap_or_default();
    Ok(print(&format!("\nAn instance had at most {} of memory.{component}", size(all.memory)))?)
}

#[derive(serde::Serialize)]
struct Percentiles {
    count: usize,
    p50: u64,
    p99: u64,
    max: u64,
}

impl Percentiles {
    fn of(mut times: Vec<Duration>) -> Option<Self> {
        times.sort();
        let last = times.len().checked_sub(1)?;
        let [p50, p99, max] =
            [50, 99, 100].map(|percent| times[last * percent / 100].as_micros() as u64);
        Some(Self { count: times.len(), p50, p99, max })
    }
}
