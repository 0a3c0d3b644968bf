"""The context and the store that a policy sees during one event."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from typing import TYPE_CHECKING

from ..context import EPOCH
from ..event import Phase
from ..state import Scope
from ._reading import ReadCall, ReadEvent, normalise

if TYPE_CHECKING:
    from .fake_host import FakeHost

_MAX_RECENT_CALLS = 1000
Slot = tuple[Enum, str, str]
"""A scope, its owner and a key."""


@dataclass(frozen=True)
class FakeContext:
    host: "FakeHost"
    event: ReadEvent
    calls: list[tuple[ReadCall, bool]]

    def session(self) -> str:
        return self.host.session

    def attached_to(self) -> str:
        return self.host.attached_to or self.host.session

    def depth(self) -> int:
        return len(self.host.ancestors)

    def user(self) -> str:
        return self.host.user

    def agent(self) -> str | None:
        return self.host.agent

    def model(self) -> str | None:
        if self.event.phase() in (Phase.LLM_REQUEST, Phase.LLM_RESPONSE):
            return self.event.parts["data"]["model"] or self.host.model
        return self.host.model

    def workspace(self) -> str | None:
        return self.host.workspace

    def path(self, text: str) -> str:
        return normalise(text, self.host.workspace)

    def now(self) -> int:
        return (self.host.now - EPOCH) // timedelta(milliseconds=1)

    def labels(self) -> list[tuple[str, str]]:
        return list(self.host.labels.items())

    def is_allowed(self) -> bool:
        return self.host.is_allowed

    def recent_calls(self, limit: int) -> list[tuple[ReadCall, bool]]:
        return self.calls[-min(limit, _MAX_RECENT_CALLS) :] if limit else []


@dataclass(frozen=True)
class Transaction:
    host: "FakeHost"
    committed: dict[Slot, bytes | None]
    writes: dict[Slot, bytes | None] = field(default_factory=dict)

    def _slot(self, scope: Enum, key: str) -> Slot:
        owners: Mapping[Enum, str] = {
            Scope.SESSION: self.host.session,
            Scope.TREE: [*self.host.ancestors, self.host.session][0],
            Scope.USER: self.host.user,
            Scope.SERVER: "",
        }
        return scope, owners[scope], key

    def get(self, scope: Enum, key: str) -> bytes | None:
        slot = self._slot(scope, key)
        return self.writes.get(slot, self.committed.get(slot))

    def set(self, scope: Enum, key: str, value: bytes) -> None:
        self.writes[self._slot(scope, key)] = value

    def delete(self, scope: Enum, key: str) -> None:
        self.writes[self._slot(scope, key)] = None

    def commit(self) -> None:
        self.committed.update(self.writes)
