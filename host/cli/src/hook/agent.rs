//! The agents that have hooks.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    /// DSH's bridge for Claude Code hooks
    Dsh,
    /// A plugin that tells the user's prompts from the others on that bridge
    DshPrompts,
    /// A plugin that answers DSH's Auto review, in place of that bridge
    DshReview,
    CopilotCli,
    Pi,
}

impl Agent {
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
