from typing import Any

import pytest
from probing import host_of

from checkrein_sdk import Ask, Deny, Event, Phase, Policy, Scope, State, Verdict, effects
from checkrein_sdk.codec import DecodeError
from checkrein_sdk.testing import FakeHost

COUNT = State("count", int)


@pytest.mark.parametrize(
    ("verdict", "approve", "lands"),
    [
        (None, False, True),
        (Deny("No."), False, True),
        (Ask("?"), False, False),
        (Ask("?"), True, True),
    ],
)
def test_writes_land_unless_an_ask_is_refused(verdict: Any, approve: bool, lands: bool) -> None:
    def judge(_: Event) -> Any:
        COUNT.set(1)
        effects.set_label("seen", str(COUNT.get()))
        return verdict

    host = host_of(judge)
    host.request("hi", approve=approve)
    assert (host.stored(COUNT), host.labels) == ((1, {"seen": "1"}) if lands else (0, {}))


def test_a_failure_commits_nothing() -> None:
    def judge(_: Event) -> Verdict:
        COUNT.set(1)
        raise KeyError("lost")

    host = host_of(judge)
    with pytest.raises(KeyError):
        host.request("hi")
    assert host.stored(COUNT) == 0


@pytest.mark.parametrize(
    ("scope", "shared"),
    [
        (Scope.SESSION, [0, 0, 0]),
        (Scope.TREE, [1, 0, 0]),
        (Scope.USER, [1, 1, 0]),
        (Scope.TEAM, [1, 1, 0]),
        (Scope.SERVER, [1, 1, 1]),
    ],
)
def test_a_scope_says_who_shares_a_value(scope: Scope, shared: list[int]) -> None:
    state = State("count", int, scope=scope)
    host = host_of(lambda _: state.set(1))
    host.request("hi")
    seen = []
    for others in [("child", ["session"], "user"), ("next", [], "user"), ("far", [], "other")]:
        host.session, host.ancestors, host.user = others
        seen.append(host.stored(state))
    assert seen == shared


def test_a_cleared_value_is_a_fresh_copy_of_the_default() -> None:
    names = State("names", list[str], default=["a"])
    host = host_of(lambda _: names.clear())
    host.store(names, ["b"])
    host.request("hi")
    host.stored(names).append("c")
    assert host.stored(names) == ["a"]


def test_a_value_of_the_wrong_type_is_not_stored() -> None:
    with pytest.raises(DecodeError, match="`count` is 'hi'"):
        host_of(lambda event: COUNT.set(event.data["user_content"])).request("hi")


def test_a_value_of_another_version_is_migrated_or_fails() -> None:
    class Counter(Policy, name="test.counter", on=Phase.REQUEST):
        def migrate(self, from_version: str, key: str, value: Any) -> int | None:
            return len(value) if (from_version, key) == ("1.0.0", "count") else None

        def evaluate(self, event: Event) -> Verdict:
            return Deny(str(COUNT.get()))

    host = FakeHost(Counter())
    host.store(COUNT, [], from_version="1.0.0")
    assert host.request("hi").reason == "0"
    host.store(COUNT, ["a"], from_version="0.1.0")
    with pytest.raises(DecodeError, match="Convert it in `migrate`"):
        host.request("hi")
