//! What is wrong with a file.

use std::fmt;
use std::path::PathBuf;

use crate::schema::Problem;

/// One mistake, shown as `file:line: cause. Remedy.`
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub struct Mistake {
    /// The file.
    pub file: PathBuf,
    /// The line, counted from 1, if the mistake is on one.
    pub line: Option<usize>,
    /// The cause and the remedy.
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.file.display(), self.message)
    }
}

/// The mistakes found so far, so that all can be reported at once.
#[derive(Debug, Default, thiserror::Error)]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    /// Finding a line reads the file again, so a file of nothing but mistakes is cut short.
    const MAX: usize = 50;

    /// Notes a mistake.
    pub fn push(&mut self, mistake: Mistake) {
        self.extend([mistake]);
    }

    /// Notes several mistakes.
    pub fn extend(&mut self, mistakes: impl IntoIterator<Item = Mistake>) {
        let room = Self::MAX - self.0.len();
        self.0.extend(mistakes.into_iter().take(room));
    }

    /// The messages alone, for a document that is not a file.
    pub fn messages(&self) -> String {
        self.0.iter().map(|mistake| mistake.message.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The same, each with the path of its key.
    pub fn problems(&self) -> Vec<Problem> {
        let problem = |it: &Mistake| {
            Problem::new(&[it.file.to_string_lossy().trim_end_matches('.')], &it.message)
        };
        self.0.iter().map(problem).collect()
    }

    /// Fails with the mistakes so far, in order of file and line, if there are any.
    pub fn check(&mut self) -> Result<(), Self> {
        self.0.sort();
        self.0.dedup();
        if self.0.is_empty() { Ok(()) } else { Err(std::mem::take(self)) }
    }
}

impl From<Mistake> for Mistakes {
    fn from(mistake: Mistake) -> Self {
        Self(vec![mistake])
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(Mistake::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}
