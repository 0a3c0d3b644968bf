"""Policies made of one function, for tests."""

from collections.abc import Callable
from typing import Any

from checkrein_sdk import Event, Phase, Policy, Verdict
from checkrein_sdk.testing import FakeHost


def host_of(judge: Callable[[Event], Verdict | None], **flags: Any) -> FakeHost:
    class Probe(Policy, name="test.probe", on=Phase, **flags):
        def evaluate(self, event: Event) -> Verdict | None:
            return judge(event)

    return FakeHost(Probe())


def watching(look: Callable[[Event], Any]) -> tuple[FakeHost, list[Any]]:
    """A host whose policy abstains, and what `look` returned for each event."""
    seen: list[Any] = []
    return host_of(lambda event: seen.append(look(event))), seen
