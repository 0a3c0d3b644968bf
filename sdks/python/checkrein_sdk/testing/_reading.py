"""Events as `checkrein policy event` reads them."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..call import ToolKind
from ..codec import dumps
from ..event import Origin, Phase
from ..shell import Word


def read(event: Mapping[str, object]) -> dict[str, Any]:
    """The host's reading of an event. A malformed one raises ValueError."""
    return dict(json.loads(_run(os.environ.get("CHECKREIN") or "checkrein", dumps(event))))


@cache
def _run(program: str, event: str) -> str:
    command = [program, "policy", "event"]
    try:
        ran = subprocess.run(command, input=event, capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise FileNotFoundError(
            f"`{program}` was not found. Put checkrein on PATH, or set CHECKREIN to its path."
        ) from None
    if ran.returncode != 0:
        raise ValueError(f"`checkrein policy event` failed: {ran.stderr.strip()}")
    return ran.stdout


def normalise(path: str, folder: str | None) -> str:
    """The path that a tool would be taken to name, if it ran in `folder`."""
    call = {"name": "Read", "arguments": {"file_path": path or "."}}
    reading = read({"type": "tool_call", "data": call, "context": {"workspace": folder}})
    return str(reading["call"]["paths"][0])


@dataclass(frozen=True)
class ReadCommand:
    parts: dict[str, Any]

    def program(self) -> Word:
        return Word(**self.parts["program"])

    def args(self) -> list[Word]:
        return [Word(**word) for word in self.parts["args"]]

    def wrappers(self) -> list[str]:
        return list(self.parts["wrappers"])

    def assignments(self) -> list[tuple[str, Word]]:
        return [(name, Word(**word)) for name, word in self.parts["assignments"]]

    def reads(self) -> list[Word]:
        return [Word(**word) for word in self.parts["reads"]]

    def writes(self) -> list[Word]:
        return [Word(**word) for word in self.parts["writes"]]

    def path(self, text: str) -> str | None:
        folder = self.parts["folder"]
        if folder is None and not text.startswith(("/", "~")):
            return None
        return normalise(text, folder)


@dataclass(frozen=True)
class ReadCall:
    parts: dict[str, Any]

    def name(self) -> str:
        return str(self.parts["name"])

    def arguments(self) -> str:
        return dumps(self.parts["arguments"])

    def kind(self) -> ToolKind:
        return ToolKind(self.parts["kind"])

    def scripts(self) -> list[str]:
        return list(self.parts["scripts"])

    def commands(self) -> list[ReadCommand]:
        return [ReadCommand(command) for command in self.parts["commands"]]

    def unknowns(self) -> list[str]:
        return list(self.parts["unknowns"])

    def paths(self) -> list[str]:
        return list(self.parts["paths"])

    def urls(self) -> list[str]:
        return list(self.parts["urls"])

    def is_described(self) -> bool:
        return bool(self.parts["is_described"])

    def provider_side(self) -> bool:
        return bool(self.parts["provider_side"])

    def digest(self) -> str:
        return str(self.parts["digest"])


@dataclass(frozen=True)
class ReadEvent:
    parts: dict[str, Any]
    ends_turn: bool | None
    placeholders: Mapping[str, str]

    def phase(self) -> Phase:
        return Phase(self.parts["phase"])

    def origin(self) -> Origin:
        return Origin(self.parts["origin"])

    def data(self) -> str:
        return dumps(self.parts["data"])

    def texts(self) -> list[str]:
        return list(self.parts["texts"])

    def tool_call(self) -> ReadCall | None:
        return None if self.parts["call"] is None else ReadCall(self.parts["call"])

    def is_system_prompt(self) -> bool:
        return self.phase() is Phase.REQUEST and bool(self.parts["data"].get("system"))

    def turn_final(self) -> bool | None:
        return self.ends_turn if self.phase() is Phase.RESPONSE else None

    def destination(self) -> tuple[str, int] | None:
        data = self.parts["data"]
        has_one = self.phase() in (Phase.NETWORK, Phase.HTTP_REQUEST)
        return (data["host"], data["port"]) if has_one else None

    def restored(self) -> list[tuple[str, str]]:
        return list(self.placeholders.items())

    def file_before(self, path: str) -> str | None:
        return self._file_text(path, "before")

    def file_after(self, path: str) -> str | None:
        return self._file_text(path, "after")

    def file_diff(self, path: str) -> str | None:
        return self._file_text(path, "diff")

    def _file_text(self, path: str, which: str) -> str | None:
        text = self.parts["files"].get(path, {}).get(which)
        return None if text is None else str(text)
