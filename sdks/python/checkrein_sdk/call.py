"""Tool calls, in a form that is the same for every agent."""

import json
from enum import StrEnum
from functools import cached_property
from typing import Any

from ._host import RawCall
from .shell import Command, preview
from .verdict import Ask

# The arguments by which the built-in agent, and others, ask for more than their sandbox gives.
_ROOTS = ("read_roots", "writable_roots")
_ASKING = (
    *_ROOTS,
    "network_hosts",
    "beyond_sandbox",
    "network_access",
    "dangerouslyDisableSandbox",
)


class ToolKind(StrEnum):
    """What a tool does, whatever its agent calls it."""

    SHELL = "shell"
    READ = "read"
    WRITE = "write"
    FETCH = "fetch"
    SEARCH = "search"
    SPAWN = "spawn"
    OTHER = "other"


class Call:
    """One call of a tool. It can be read until `evaluate` returns."""

    def __init__(self, raw: RawCall) -> None:
        self._raw = raw

    @cached_property
    def name(self) -> str:
        """The tool's name, as the model gave it."""
        return self._raw.name()

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The arguments, as the model gave them. `effects.set_arguments` changes them."""
        return dict(json.loads(self._raw.arguments()))

    @cached_property
    def kind(self) -> ToolKind:
        """What the tool does."""
        return ToolKind[self._raw.kind().name]

    @cached_property
    def scripts(self) -> list[str]:
        """The shell text that it runs."""
        return self._raw.scripts()

    @cached_property
    def commands(self) -> list[Command]:
        """The commands in that text, in the order written."""
        return [Command(raw) for raw in self._raw.commands()]

    @cached_property
    def unknowns(self) -> list[str]:
        """A phrase for each thing that the text may run besides, such as `$CMD`."""
        return self._raw.unknowns()

    @cached_property
    def paths(self) -> list[str]:
        """The files and folders that its arguments name, made absolute. Links are not followed."""
        return self._raw.paths()

    @cached_property
    def urls(self) -> list[str]:
        """The URLs that its arguments name."""
        return self._raw.urls()

    @cached_property
    def is_described(self) -> bool:
        """Whether anything says what the tool does. If not, `kind` and the rest are guesses."""
        return self._raw.is_described()

    @cached_property
    def provider_side(self) -> bool:
        """Whether the model provider runs the tool. Its arguments are then its definition."""
        return self._raw.provider_side()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of its name and arguments, in hexadecimal."""
        return self._raw.digest()

    @property
    def asks_for_rights(self) -> bool:
        """Whether its arguments ask for paths or hosts beyond the sandbox, or to leave it."""
        values = map(self.arguments.get, _ASKING)
        given = any(value is not None and value is not False and value != [] for value in values)
        return given or self.arguments.get("sandbox_permissions") == "require_escalated"

    @property
    def roots(self) -> list[str]:
        """What it asks for in `read_roots` and `writable_roots`, as written."""
        lists = [value for value in map(self.arguments.get, _ROOTS) if isinstance(value, list)]
        return [root for roots in lists for root in roots if isinstance(root, str)]

    def pin(self, text: str) -> str:
        """`text` and part of the digest, by which a person can tell two like calls apart."""
        return f"{text} (call {self.digest[:16]})"

    def ask_about_unknowns(self) -> Ask | None:
        """The question that a guard should put if part of the call cannot be known."""
        if not self.unknowns:
            return None
        shown = preview(self.unknowns[0])
        if len(self.unknowns) > 1:
            shown += f", and {len(self.unknowns) - 1} more"
        return Ask(f"It cannot be known what this runs ({shown}).")
