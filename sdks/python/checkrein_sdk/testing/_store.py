"""The store that a policy sees during one event."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from ..state import Scope

if TYPE_CHECKING:
    from .fake_host import FakeHost

Slot = tuple[Enum, str, str]
"""A scope, its owner and a key."""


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
            Scope.TEAM: next(iter(self.host.teams), self.host.user),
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
