//! `policy test`.

use checkrein_authoring::{Difference, ScenarioFailure};
use checkrein_config::CommandError;
use similar::{ChangeTag, TextDiff};

use super::scenario_args::ScenarioArgs;
use crate::exit::Exit;
use crate::terminal::{Colour, coloured, escape_line, print};

#[derive(clap::Args)]
pub struct TestArgs {
    #[command(flatten)]
    scenarios: ScenarioArgs,
}

pub async fn test(args: TestArgs) -> Result<Exit, CommandError> {
    let (runner, scenarios) = args.scenarios.open().await?;
    if scenarios.is_empty() {
        return Err(CommandError::usage(
            "there are no scenarios. Put some in the project's `scenarios` folder, or name their files.",
        ));
    }
    let mut failed = 0;
    for (scenario, place) in &scenarios {
        let name = escape_line(&scenario.name);
        match runner.play(scenario, place).await?.failure {
            None => print(&format!("{}  {name}", coloured(Colour::Green, "ok  ")))?,
            Some(failure) => {
                failed += 1;
                print(&format!(
                    "{}  {name}\n{}",
                    coloured(Colour::Red, "FAIL"),
                    failure_text(&failure)
                ))?;
            }
        }
    }
    print(&format!("\n{} passed, {failed} failed", scenarios.len() - failed))?;
    Ok(if failed == 0 { Exit::Completed } else { Exit::Failed })
}

/// A failure in escaped and indented lines.
pub fn failure_text(
    ScenarioFailure { place, doing, differences, log }: &ScenarioFailure,
) -> String {
    let mut lines = vec![escape_line(&format!("{}: {doing}", place.position()))];
    for Difference { what, expected, actual } in differences {
        lines.push(escape_line(&format!("{what} (- expected, + actual)")));
        let (expected, actual) = (format!("{expected}\n"), format!("{actual}\n"));
        for change in TextDiff::from_lines(&expected, &actual).iter_all_changes() {
            let text = escape_line(change.value().trim_end_matches('\n'));
            lines.push(match change.tag() {
                ChangeTag::Delete => coloured(Colour::Green, &format!("  - {text}")),
                ChangeTag::Insert => coloured(Colour::Red, &format!("  + {text}")),
                ChangeTag::Equal => format!("    {text}"),
            });
        }
    }
    if !log.is_empty() {
        lines.push("the policy's log".into());
        lines.extend(log.lines().map(|line| format!("  | {}", escape_line(line))));
    }
    lines.iter().map(|line| format!("      {line}")).collect::<Vec<_>>().join("\n")
}
