//! Making one verdict out of a guard's findings.

pub use checkrein_command_line::unsure;
use checkrein_sdk::Verdict;

/// The first denial, or else the first question, or else no objection.
pub fn strictest(findings: impl IntoIterator<Item = Verdict>) -> Verdict {
    let mut questions = Vec::new();
    for finding in findings {
        match finding {
            Verdict::Deny(_) => return finding,
            Verdict::Ask(question) => questions.push(question),
            _ => {}
        }
    }
    questions.dedup();
    match &questions[..] {
        [] => Verdict::Abstain,
        [only] => Verdict::ask(only),
        [first, ..] => Verdict::Ask(format!("{first} More of this call needs approval.")),
    }
}

/// Puts an admin's own words before the reason of a denial.
pub fn prefaced(verdict: Verdict, deny_reason: Option<&str>) -> Verdict {
    match (verdict, deny_reason) {
        (Verdict::Deny(reason), Some(preface)) => Verdict::deny(format!("{preface} {reason}")),
        (verdict, _) => verdict,
    }
}
