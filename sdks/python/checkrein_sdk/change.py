"""The files of a `file_change`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from ._host import current


class ChangeKind(StrEnum):
    """What became of a path."""

    CREATED = "created"
    CHANGED = "changed"
    """Its content or its mode is another. A kind that only a later host knows reads as this."""
    REMOVED = "removed"
    RENAMED = "renamed"
    LINKED = "linked"
    """It is now a symbolic link, or one that leads elsewhere."""
    MADE_EXECUTABLE = "made_executable"
    """It has the same content, and can now be run."""


@dataclass(frozen=True, kw_only=True)
class ChangedFile:
    """One path's change. Its texts are fetched when they are asked for, within `evaluate`."""

    path: str
    """The absolute path."""
    kind: ChangeKind
    renamed_from: str | None
    target: str | None
    """A link's text."""
    size: int
    """Its bytes, or those that it had if it was removed."""
    made_executable: bool
    tracked: bool
    """Whether git would commit it: it is in a repository, and is not ignored."""
    ignored: bool
    restorable: bool
    """Whether it can be put back."""
    approved: bool
    """Whether a person has approved a call that named it."""
    known: bool
    """Whether it only returns to a version from before: a commit's, or one of this run."""

    @classmethod
    def read(cls, data: dict[str, Any]) -> Self:
        """From an entry of the event's `changes`."""
        flags = ("made_executable", "tracked", "ignored", "restorable", "approved", "known")
        return cls(
            path=data["path"],
            kind=next((kind for kind in ChangeKind if kind == data["kind"]), ChangeKind.CHANGED),
            renamed_from=data.get("from"),
            target=data.get("target"),
            size=data["size"],
            **{flag: data[flag] for flag in flags},
        )

    def before(self) -> str | None:
        """Its text before, if that was UTF-8 of at most 1 MiB."""
        return current().event.file_before(self.path)

    def after(self) -> str | None:
        """Its text now, with the same limits."""
        return current().event.file_after(self.path)

    def diff(self) -> str | None:
        """The hunks of its unified diff. A long one is cut."""
        return current().event.file_diff(self.path)

    def refuse(self) -> None:
        """Beside an `Ask` or a `Deny`, says that it is about this file. The others are kept."""
        current().effects.refuse_file(self.path)
