//! The choices of a question that is answered with a line.

use checkrein_model::Answer;

/// Which approvals that last a person may give.
#[derive(Clone, Copy)]
pub struct Offer {
    /// For the rest of the session.
    pub for_session: bool,
    /// For good, in the project.
    pub always: bool,
}

impl Offer {
    /// The line that asks.
    pub fn line(self) -> String {
        let lasting = [
            (self.for_session, "s: for this session, ", "s/"),
            (self.always, "a: always here, ", "a/"),
        ];
        let (words, keys): (String, String) =
            lasting.into_iter().filter(|it| it.0).map(|it| (it.1, it.2)).unzip();
        format!("       Allow? y: once, {words}n: no, or n and a message [y/{keys}N] ")
    }

    /// Anything but a choice that was offered declines.
    pub fn reply(self, typed: &str) -> Answer {
        let (word, message) = typed.split_once(' ').unwrap_or((typed, ""));
        match (word.trim_end_matches([',', ':']).to_ascii_lowercase().as_str(), message) {
            ("y" | "yes", "") => Answer::Approved,
            ("s" | "session", "") if self.for_session => Answer::ApprovedForSession,
            ("a" | "always", "") if self.always => Answer::ApprovedAlways,
            ("n" | "no", message) => Answer::declined(message),
            _ => Answer::Declined(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_choice_that_was_offered_approves() {
        for (typed, lasts, reply) in [
            ("Y", false, Answer::Approved),
            ("s", true, Answer::ApprovedForSession),
            ("always", true, Answer::ApprovedAlways),
            ("s", false, Answer::Declined(None)),
            ("a", false, Answer::Declined(None)),
            ("", true, Answer::Declined(None)),
            ("stop", true, Answer::Declined(None)),
            ("a bad idea", true, Answer::Declined(None)),
            ("No, use Make", true, Answer::Declined(Some("use Make".into()))),
        ] {
            assert_eq!(Offer { for_session: lasts, always: lasts }.reply(typed), reply, "{typed}");
        }
    }
}
