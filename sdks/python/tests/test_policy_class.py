from collections.abc import AsyncIterator, Iterator
from types import ModuleType, new_class
from typing import Annotated, Any, ClassVar

import pytest

from checkrein_sdk import Deny, Event, Param, Phase, Policy, State, context
from checkrein_sdk.policy import configure, convert, policies_in
from checkrein_sdk.testing import FakeHost


class Base(Policy):
    low: Annotated[int, Param(minimum=0)] = 0

    def evaluate(self, event: Event) -> None:
        return None


class Span(Base, name="test.span", on=Phase.REQUEST, always=True, needs=["llm"]):
    """Holds a range.

    Both ends count.
    """

    high: int

    def check(self) -> None:
        if self.low > self.high:
            raise ValueError("the range is empty")


def declare(body: dict[str, Any], **keywords: Any) -> type[Any]:
    return new_class("Made", (Policy,), keywords, lambda namespace: namespace.update(body))


def module(**items: object) -> ModuleType:
    made = ModuleType("policy")
    vars(made).update(items)
    return made


def test_the_class_line_and_the_docstring_are_the_declaration() -> None:
    declared = Span.declaration
    assert declared.description == "Holds a range.\n\nBoth ends count."
    assert (declared.phases, declared.always, declared.needs) == (("request",), True, ("llm",))


def test_parameters_are_inherited_and_take_their_defaults() -> None:
    assert configure(Span, '{"high": 2}') == Span(low=0, high=2)


@pytest.mark.parametrize(("low", "message"), [(-1, "Use 0 or more"), (3, "the range is empty")])
def test_a_native_test_refuses_the_parameters_that_a_load_would(low: int, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        FakeHost(Span(low=low, high=2))


@pytest.mark.parametrize(
    ("body", "keywords", "message"),
    [
        ({}, {"on": Phase.REQUEST}, "has no name"),
        ({}, {"name": "a"}, "would never run"),
        ({}, {"name": "a", "on": Phase.REQUEST}, "judges nothing"),
        ({"evaluate": print}, {"name": "a", "on": Phase.REQUEST, "needs": "llm"}, "Use a list"),
        ({"__annotations__": {"check": bool}}, {}, "cannot be named `check`"),
    ],
)
def test_a_flawed_class_is_refused(body: Any, keywords: Any, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        declare(body, **keywords)


def test_a_module_holds_its_named_policies() -> None:
    found = policies_in(module(Policy=Policy, Base=Base, Span=Span, Alias=Span, other=1))
    assert found == {"test.span": Span}


def test_a_module_needs_a_policy_and_distinct_names() -> None:
    twin = declare({"evaluate": print}, name="test.span", on=Phase.REQUEST)
    with pytest.raises(TypeError, match="two policies are named"):
        policies_in(module(Span=Span, Twin=twin))
    with pytest.raises(TypeError, match="has no policy"):
        policies_in(module(Base=Base))


@pytest.mark.parametrize("answer", [False, "deny", Deny])
def test_an_answer_that_is_no_verdict_is_an_error(answer: object) -> None:
    kind = declare({"evaluate": lambda *_: answer}, name="a", on=Phase.REQUEST)
    with pytest.raises(TypeError, match="is no verdict"):
        FakeHost(kind()).request("hi")


async def awaited(*_: object) -> None:
    raise ValueError


def iterated(*_: object) -> Iterator[None]:
    yield


async def streamed(*_: object) -> AsyncIterator[None]:
    yield


@pytest.mark.parametrize("body", [awaited, iterated, streamed, lambda *_: awaited()])
@pytest.mark.parametrize("hook", ["check", "evaluate", "migrate"])
def test_a_hook_that_would_run_later_is_an_error(hook: str, body: object) -> None:
    kind = declare({"evaluate": lambda *_: None, hook: body}, name="a", on=Phase.REQUEST)

    def use_each_hook() -> None:
        FakeHost(kind()).request("hi")
        convert(kind(), "0.1.0", "key", b"1")

    with pytest.raises(TypeError, match=f"`{hook}` did not run to its end"):
        use_each_hook()


def test_the_host_cannot_be_reached_outside_an_evaluation() -> None:
    with pytest.raises(RuntimeError, match="only within `evaluate`"):
        context.user()


def test_a_state_needs_a_short_key_and_a_first_value() -> None:
    with pytest.raises(ValueError, match="too long"):
        State("é" * 129, int)
    with pytest.raises(TypeError, match="Give it a default"):
        State("span", Span)


def test_a_plain_list_is_a_default_that_no_two_entries_share() -> None:
    hints = {"names": list[str], "SEEN": ClassVar[list[str]]}
    made = declare({"__annotations__": hints, "names": ["prod"], "SEEN": []})
    made().names.append("changed")
    assert (made().names, made.SEEN) == (["prod"], [])
