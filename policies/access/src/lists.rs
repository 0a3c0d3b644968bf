//! How `allow`, `ask`, `deny` and `otherwise` combine into one verdict.

use checkrein_sdk::prelude::*;

/// The answer for what no list covers.
#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Otherwise {
    #[default]
    Abstain,
    Ask,
    Deny,
}

/// Whether something is on a list. `Maybe` means that it depends on what is only decided when the
/// command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Maybe,
    Yes,
}

impl Match {
    pub fn when(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }

    /// The surest of several matches.
    pub fn any(matches: impl IntoIterator<Item = Self>) -> Self {
        matches.into_iter().max().unwrap_or(Self::No)
    }
}

/// One thing in a call that the lists are held against: a command, a file or a host.
pub trait Subject {
    type Pattern;

    /// What is being done, as the start of a sentence.
    fn describe(&self) -> String;

    /// Whether it can do no harm, so that a question about it would be needless.
    fn is_moot(&self) -> bool {
        false
    }

    /// What an approval for the session may cover, if the action does nothing but this.
    fn scope(&self) -> Option<String> {
        None
    }

    /// Whether an `ask` or `deny` list names it. This errs towards matching.
    fn named_by(&self, list: &[Self::Pattern]) -> Match;

    /// Whether an `allow` list covers all of it. This errs towards not matching.
    fn covered_by(&self, list: &[Self::Pattern]) -> Match;
}

/// The parameters that the three list policies share.
pub struct Lists<'a, P> {
    pub allow: &'a [P],
    pub ask: &'a [P],
    pub deny: &'a [P],
    pub otherwise: Otherwise,
    /// What the model should try instead of what was refused.
    pub advice: &'a str,
}

/// An approval covers the whole call, so a question lists what is in it, up to this many things.
pub const MAX_QUESTIONS: usize = 5;

/// The questions as one text, with `more` in place of those past the limit.
pub fn joined(mut questions: Vec<String>, more: &str) -> String {
    if questions.len() > MAX_QUESTIONS {
        questions.truncate(MAX_QUESTIONS);
        questions.push(more.into());
    }
    questions.join(" ")
}

impl<P> Lists<'_, P> {
    /// Refuses lists that could never decide anything, or that hold a pattern which fails `check`.
    pub fn check(&self, check: fn(&P) -> Result<()>) -> Result<()> {
        if self.allow.is_empty() && !self.can_object() {
            return Err("give at least one of allow, ask, deny and otherwise".into());
        }
        self.allow.iter().chain(self.ask).chain(self.deny).try_for_each(check)
    }

    /// The strictest answer for any subject. It is ALLOW only if the allow list covers every
    /// subject, and `whole` says that the subjects are all that the action does.
    pub fn judge<S>(&self, subjects: &[S], call: Option<&Call>, whole: bool) -> Verdict
    where
        S: Subject<Pattern = P>,
    {
        let mut allowed = whole && !subjects.is_empty();
        let mut questions = Vec::new();
        for subject in subjects {
            match self.judge_one(subject) {
                Verdict::Deny(why) => return Verdict::deny(format!("{why} {}", self.advice)),
                Verdict::Ask(why) if !questions.contains(&why) => questions.push(why),
                Verdict::Allow => {}
                Verdict::Ask(_) | Verdict::Abstain => allowed = false,
            }
        }
        match call.and_then(Call::ask_about_unknowns) {
            // Word for word as other guards put it, so that the person reads it once.
            Some(question) if self.can_object() && questions.is_empty() => return question,
            Some(Verdict::Ask(why)) if self.can_object() => questions.insert(0, why),
            Some(_) => allowed = false,
            None => {}
        }
        match joined(questions, "So does more of this call.") {
            why if !why.is_empty() => match subjects {
                [only] if whole && let Some(scope) = only.scope() => {
                    Verdict::ask_within(why, &scope)
                }
                _ => Verdict::ask(why),
            },
            _ if allowed => Verdict::Allow,
            _ => Verdict::Abstain,
        }
    }

    fn judge_one(&self, subject: &impl Subject<Pattern = P>) -> Verdict {
        let ask = |rest: &str| match subject.is_moot() {
            true => Verdict::Abstain,
            false => Verdict::ask(format!("{} {rest}.", subject.describe())),
        };
        let deny = |rest: &str| Verdict::deny(format!("{} {rest}.", subject.describe()));
        let (denied, asked) = (subject.named_by(self.deny), subject.named_by(self.ask));
        match (denied, asked, subject.covered_by(self.allow), self.otherwise) {
            (Match::Yes, ..) => deny("is on the deny list"),
            (_, Match::Yes, ..) => ask("needs approval"),
            (.., Match::No, Otherwise::Deny) => deny("is not on the allow list"),
            (Match::Maybe, ..)
            | (_, Match::Maybe, ..)
            | (.., Match::Maybe, Otherwise::Ask | Otherwise::Deny) => {
                ask("needs approval, as it may reach something restricted")
            }
            (.., Match::Yes, _) => Verdict::Allow,
            (.., Otherwise::Ask) => ask("needs approval, as no list covers it"),
            _ => Verdict::Abstain,
        }
    }

    fn can_object(&self) -> bool {
        !self.ask.is_empty() || !self.deny.is_empty() || self.otherwise != Otherwise::Abstain
    }
}
