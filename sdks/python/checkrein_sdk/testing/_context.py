"""The context that a policy sees during one event."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from ..context import EPOCH
from ..event import Phase
from ._reading import ReadCall, ReadEvent, normalise

if TYPE_CHECKING:
    from .fake_host import FakeHost

_MAX_RECENT_CALLS = 1000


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

    def teams(self) -> list[str]:
        return list(self.host.teams)

    def team(self) -> str | None:
        return next(iter(self.host.teams), None)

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

    def is_hidden(self, path: str) -> bool:
        whole = self.path(path) + "/"
        return any(whole.startswith(hidden + "/") for hidden in self.host.hidden)

    def can_restore(self, path: str) -> bool:
        whole = self.path(path) + "/"
        return any(whole.startswith(saved + "/") for saved in self.host.restorable)

    def writable_paths(self) -> list[str] | None:
        return self.host.writable

    def time_waited(self) -> int:
        return self.host.time_waited

    def is_allowed(self) -> bool:
        return self.host.is_allowed

    def recent_calls(self, limit: int) -> list[tuple[ReadCall, bool]]:
        return self.calls[-min(limit, _MAX_RECENT_CALLS) :] if limit else []
