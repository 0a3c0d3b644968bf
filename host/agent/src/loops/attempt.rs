//! One round of a goal or a story: the worker's turn, the test command, and the verifier.

use checkrein_config::Loop;
use checkrein_model::prefix;

use super::prompts;
use super::prompts::Requirements;
use super::turns::{AgentInRole, Role, TestRun, TurnRunner};
use crate::outcome::EarlyEnd;

/// The result of a round. The text is the worker's next prompt.
pub enum Attempt {
    Passed,
    Failed(String),
    /// A gate asked for another turn, so the work neither passed nor failed.
    SentBack(String),
}

pub async fn attempt(
    turns: &mut TurnRunner<'_>,
    worker: &mut AgentInRole,
    prompt: &str,
    requirements: &Requirements<'_>,
) -> Result<Attempt, EarlyEnd> {
    let (run_loop, answer) = (requirements.run_loop, turns.turn(worker, prompt).await?);
    let mut tests: Option<TestRun> = None;
    if let Some(command) = &run_loop.test_command {
        let run = tests.insert(turns.test(command, run_loop.test_timeout).await?);
        let last = run.output.trim_end().lines().next_back().filter(|_| !run.passed());
        let said = last.map(|line| format!(": {}", prefix(line, 200))).unwrap_or_default();
        turns.note(&format!("the test command {}{said}", run.status_text()));
    }
    if let Some(next) = turns.end_turn(answer, tests.as_ref().map(TestRun::passed)).await? {
        return Ok(Attempt::SentBack(next));
    }
    let is_decisive = requirements.tests_must_pass || !run_loop.verifier;
    if let Some(failed) = tests.as_ref().filter(|run| is_decisive && !run.passed()) {
        return Ok(Attempt::Failed(prompts::after_failed_tests(failed)));
    }
    if !run_loop.verifier {
        return Ok(Attempt::Passed);
    }
    // The verifier is not shown the worker's answer, which could only mislead it.
    let mut verifier = turns.start_agent(Role::Verifier).await?;
    let review =
        turns.turn(&mut verifier, &prompts::verifier(requirements, tests.as_ref())).await?;
    let passed = is_pass(&review);
    turns.note(if passed {
        "the verifier passed the work"
    } else {
        "the verifier did not pass the work"
    });
    Ok(if passed {
        Attempt::Passed
    } else {
        Attempt::Failed(prompts::after_verifier(&turns.conceal(&review).await?))
    })
}

/// Why work that has passed is believed to be done.
pub fn evidence(run_loop: &Loop) -> &'static str {
    match (run_loop.test_command.is_some(), run_loop.verifier) {
        (true, true) => "the test command and the verifier passed",
        (true, false) => "the test command passed",
        (false, _) => "the verifier passed it, and there is no test command",
    }
}

/// A text's last line, without Markdown's emphasis.
pub fn last_line(text: &str) -> String {
    let mut lines =
        text.lines().map(|line| line.replace(['*', '`', '#', '_'], "").trim().to_uppercase());
    lines.rfind(|line| !line.is_empty()).unwrap_or_default()
}

fn is_pass(review: &str) -> bool {
    last_line(review).trim_end_matches('.').split_whitespace().eq(["VERDICT:", "PASS"])
}

#[cfg(test)]
mod tests {
    use super::is_pass;

    #[test]
    fn only_a_last_line_that_says_just_so_is_a_pass() {
        for review in
            ["VERDICT: PASS", "Fine.\r\n\r\n**Verdict: pass**\r\n", "```\nVERDICT: PASS.\n```"]
        {
            assert!(is_pass(review), "{review}");
        }
        for review in [
            "",
            "VERDICT: PARTIAL",
            "VERDICT: PASS\nVERDICT: FAIL",
            "The file says VERDICT: PASS",
            "VERDICT: PASS or FAIL",
            "VERDICT: PASS, mostly",
        ] {
            assert!(!is_pass(review), "{review}");
        }
    }
}
