//! The agents that have hooks.

#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Dsh,
    DshPrompts,
    DshReview,
    CopilotCli,
    Pi,
}

impl Agent {
    pub const ALL: [Self; 7] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Dsh,
        Self::DshPrompts,
        Self::DshReview,
        Self::CopilotCli,
        Self::Pi,
    ];

    /// What it is, where its word does not say.
    pub fn help(self) -> Option<&'static str> {
        match self {
            Self::Dsh => Some("DSH's bridge for Claude Code hooks"),
            Self::DshPrompts => {
                Some("A plugin that tells the user's prompts from the others on that bridge")
            }
            Self::DshReview => {
                Some("A plugin that answers DSH's Auto review, in place of that bridge")
            }
            _ => None,
        }
    }

    /// Its word on the command line.
    pub fn word(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Dsh => "dsh",
            Self::DshPrompts => "dsh-prompts",
            Self::DshReview => "dsh-review",
            Self::CopilotCli => "copilot-cli",
            Self::Pi => "pi",
        }
    }

    /// The name by which the server knows its tools and its agent level.
    pub fn name(self) -> &'static str {
        match self {
            Self::DshPrompts | Self::DshReview => "dsh",
            other => other.word(),
        }
    }

    /// Whether it takes Claude Code's answers, and its exit status.
    pub fn speaks_claude(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex | Self::Dsh)
    }
}
