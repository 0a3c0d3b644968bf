//! What comes of a question.

/// The answer to a question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A person said yes.
    Approved,
    /// A person said yes, also to all within the question's scope later in the session.
    ApprovedForSession,
    /// A person said yes, also to all within the question's scope in any session of theirs in this workspace.
    ApprovedAlways,
    /// A person said no, perhaps with a message for the model.
    Declined(Option<String>),
    /// The question lapsed.
    Expired,
    /// The agent stopped waiting.
    Withdrawn,
    /// The server is stopping, and cannot wait.
    Interrupted,
    /// The session has too many questions waiting, so this one was not put.
    TooManyPending,
    /// There is no person.
    Unattended,
}

impl Answer {
    /// The longest message that a refusal can carry.
    pub const MAX_MESSAGE_CHARS: usize = 10_000;

    /// A person's no, with their message unless that is blank.
    pub fn declined(message: &str) -> Self {
        let message = crate::prefix(message.trim(), Self::MAX_MESSAGE_CHARS);
        Self::Declined((!message.is_empty()).then(|| message.into()))
    }

    /// Why the action is denied, if this answer denies it.
    pub fn refusal(&self) -> Option<String> {
        let why = match self {
            Self::Approved | Self::ApprovedForSession | Self::ApprovedAlways => return None,
            Self::Declined(Some(message)) => {
                return Some(format!("a person declined, and said: {message}"));
            }
            Self::Declined(None) => "a person declined",
            Self::Expired => "nobody answered in time",
            Self::Withdrawn => "the agent stopped waiting",
            Self::Interrupted => "the server stopped before anyone answered",
            Self::TooManyPending => "too many questions are already waiting",
            Self::Unattended => "nobody is there to approve it",
        };
        Some(why.into())
    }
}
