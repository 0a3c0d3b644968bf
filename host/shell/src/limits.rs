//! How much text is read, and why some is not. `docs/reference/shell.md` states these figures.

use std::fmt;
use std::time::Duration;

use crate::Reading;

pub const TEXT_BYTES: usize = 1 << 20;
pub const COMMANDS: usize = 2_000;
pub const UNKNOWNS: usize = 32;
/// The words that one word's braces may give.
pub const BRACE_WORDS: usize = 1_024;
/// The longest that a caller waits.
pub const TIMEOUT: Duration = Duration::from_secs(5);

/// Why some text was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Syntax,
    Size,
    Depth,
    Work,
    Commands,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax => write!(f, "text that does not parse"),
            Self::Size => write!(f, "text of more than {TEXT_BYTES} bytes"),
            Self::Depth => write!(f, "text that is nested too deeply"),
            Self::Work => write!(f, "text that is too complex"),
            Self::Commands => write!(f, "more than {COMMANDS} commands"),
        }
    }
}

impl From<Unreadable> for Reading {
    fn from(why: Unreadable) -> Self {
        Self { commands: Vec::new(), unknowns: vec![why.to_string()] }
    }
}

/// How much reading one thread may do.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Levels of compound commands, substitutions, wrappers and shells, taken together.
    depth: usize,
    /// Occurrences of `$(`, `${` and `$[` in one text. The tokenizer may recurse at each.
    expansions: usize,
    /// Bytes parsed or produced, with each token weighed by how often it may be parsed.
    work: usize,
}

impl Limits {
    /// Enough for most commands, on a small stack and at once.
    pub const CALLER: Self = Self { depth: 5, expansions: 16, work: 64 << 10 };
    /// The stated limits, which need a large stack.
    pub const WORKER: Self = Self { depth: 32, expansions: 10_000, work: 8 << 20 };
}

/// What is left of a [`Limits`].
pub struct Budget {
    left: Limits,
    exceeded: bool,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { left: limits, exceeded: false }
    }

    /// Whether anything was refused because a limit was reached.
    pub fn exceeded(&self) -> bool {
        self.exceeded
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Unreadable> {
        self.require(work <= self.left.work, Unreadable::Work)?;
        self.left.work -= work;
        Ok(())
    }

    pub fn allow_expansions(&mut self, count: usize) -> Result<(), Unreadable> {
        self.require(count <= self.left.expansions, Unreadable::Work)
    }

    pub fn allow_depth(&mut self, levels: usize) -> Result<(), Unreadable> {
        self.require(levels <= self.left.depth, Unreadable::Depth)
    }

    pub fn descend(&mut self) -> Result<(), Unreadable> {
        self.allow_depth(1)?;
        self.left.depth -= 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.left.depth += 1;
    }

    fn require(&mut self, fits: bool, why: Unreadable) -> Result<(), Unreadable> {
        self.exceeded |= !fits;
        if fits { Ok(()) } else { Err(why) }
    }
}
