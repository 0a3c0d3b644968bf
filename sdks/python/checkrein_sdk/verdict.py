"""A policy's answers. One that has no objection returns None, and the next policy decides."""

from dataclasses import dataclass

from ._checked import text


@dataclass(frozen=True)
class Allow:
    """Settles this level: its later policies are skipped, except those marked `always`."""


@dataclass(frozen=True)
class Ask:
    """Holds the action for a person.

    An approval covers this reason word for word, so keep figures that move out of it.
    """

    reason: str

    def __post_init__(self) -> None:
        text(self.reason)


@dataclass(frozen=True)
class Deny:
    """Refuses the action. The model reads the reason: say what to try instead."""

    reason: str

    def __post_init__(self) -> None:
        text(self.reason)


Verdict = Allow | Ask | Deny
