from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pytest
from probing import host_of, watching

from checkrein_sdk import (
    Account,
    Allow,
    Deny,
    Event,
    Phase,
    Usage,
    Usd,
    UserSince,
    catalog,
    context,
    effects,
    http,
    llm,
)
from checkrein_sdk.testing import Effects, HttpRequest, ModelInfo, SpendCap

DATA: dict[str, object] = {
    "request": "hi",
    "tool_call": {"name": "Read"},
    "llm_request": {"model": "m"},
    "turn_end": {"answer": "Done."},
}


def test_the_clock_moves_only_when_told() -> None:
    host, seen = watching(lambda _: (context.now(), context.now_ms()))
    host.now = datetime(1970, 1, 1, tzinfo=UTC)
    host.advance(minutes=1, seconds=0.5)
    host.request("a")
    host.request("b")
    assert seen == [(host.now, 60_500)] * 2


def test_the_context_is_what_the_test_set() -> None:
    def look(_: Event) -> object:
        return context.depth(), context.attached_to(), context.labels(), context.path("../a")

    host, seen = watching(look)
    host.ancestors, host.labels, host.workspace = ["root"], {"tier": "free"}, "/srv/app"
    host.request("hi")
    assert seen == [(1, "session", {"tier": "free"}, "/srv/a")]


def test_spend_and_prices_are_what_the_test_set() -> None:
    def look(_: Event) -> object:
        spent = context.spent(UserSince(context.now())).cost, context.spent(Account.TREE).cost
        prices = catalog.price("m", 1000, 100), catalog.price("other", 1, 1)
        return *spent, *prices, catalog.context_window("m")

    host, seen = watching(look)
    host.spend[UserSince] = Usage(cost=Usd.of(2))
    host.models["m"] = ModelInfo(context_window=8000, prices=(3, 15))
    host.request("hi")
    assert seen == [(Usd.of(2), Usd(), Usd.of(0.0045), None, 8000)]


def test_recent_calls_say_whether_each_was_allowed() -> None:
    def judge(event: Event) -> Deny | None:
        calls = [(call.name, allowed) for call, allowed in context.recent_calls(2)]
        return None if event.data["name"] == "Read" else Deny(str(calls))

    host = host_of(judge)
    reasons = [host.tool(name).reason for name in ["Edit", "Read", "Write", "Edit"]]
    assert reasons[-1] == "[('Read', True), ('Write', False)]"


def test_the_flags_count() -> None:
    assert host_of(lambda _: Allow()).request("hi").verdict == Allow()
    assert host_of(lambda _: Allow(), objects_only=True).request("hi").verdict is None
    for always, decision in [(False, "ALLOW"), (True, "DENY")]:
        host = host_of(lambda _: Deny("No."), always=always)
        host.is_allowed = True
        assert host.request("hi").decision == decision


@pytest.mark.parametrize(
    ("phase", "act", "recorded"),
    [
        ("request", lambda: effects.replace_text("a", "b"), Effects(replacements=[("a", "b")])),
        ("request", lambda: effects.mask("a", "NAME"), Effects(masked={"a": "NAME"})),
        ("request", lambda: effects.remind("a"), Effects(reminders=["a"])),
        ("request", lambda: effects.stop("a"), Effects(stop="a")),
        ("tool_call", lambda: effects.set_arguments({"a": 1}), Effects(arguments={"a": 1})),
        ("tool_call", lambda: effects.approval_scope("a"), Effects(approval_scope="a")),
        ("tool_call", effects.permit, Effects(permit=True)),
        ("llm_request", lambda: effects.set_model("a"), Effects(model="a")),
        (
            "llm_request",
            lambda: effects.cap_spend(Account.TREE, Usd.of(1), "a"),
            Effects(caps=[SpendCap(Account.TREE, Usd.of(1), "a")]),
        ),
        ("request", lambda: effects.gauge("a", 1), Effects(gauges={"a": (1, None)})),
        ("turn_end", lambda: effects.another_turn("a"), Effects(another_turn="a")),
    ],
)
def test_an_effect_is_recorded(phase: str, act: Callable[[], None], recorded: Effects) -> None:
    host = host_of(lambda _: act(), masks=True)
    assert host.event(Phase(phase), DATA[phase]).effects == recorded


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda _: effects.permit(), "cannot be used on a `request` event"),
        (lambda _: effects.mask("a", "NAME"), "masks=True"),
        (lambda _: effects.replace_text("", "a"), "nothing to find"),
        (lambda event: effects.remind(event.texts), "is not a string"),
        (lambda _: effects.remind("\ud800"), "surrogates"),
        (lambda _: context.recent_calls(-1), "out of range"),
    ],
)
def test_what_the_host_would_refuse_raises(act: Callable[[Any], Any], message: str) -> None:
    with pytest.raises((ValueError, TypeError), match=message):
        host_of(act).request("hi")


def test_a_model_is_asked_once_for_each_request_of_an_event() -> None:
    host, seen = watching(lambda _: [llm.complete("Judge.", text) for text in "aab"])
    host.llm_replies = ["one", "two"]
    assert [request.user for request in host.request("hi").llm_requests] == ["a", "b"]
    assert seen == [["one", "one", "two"]]
    with pytest.raises(AssertionError, match="Add an answer to `llm_replies`"):
        host.request("hi")


def test_a_typed_answer_is_read_or_is_an_error() -> None:
    @dataclass
    class Opinion:
        safe: bool

    host, seen = watching(lambda _: llm.complete_as(Opinion, "Judge.", "a"))
    host.llm_replies = ['```json\n{"safe": true}\n```', "Fine.", "{}", llm.LlmError("down")]
    assert '"safe"' in str(host.request("hi").llm_requests[0].schema)
    assert seen == [Opinion(safe=True)]
    for message in ["does not fit", "lacks the key `safe`", "down"]:
        with pytest.raises(llm.LlmError, match=message):
            host.request("hi")


def test_a_server_gives_its_canned_answer() -> None:
    host, seen = watching(lambda event: http.send("GET", event.texts[0], headers={"a": "b"}))
    url = "https://example.com/"
    host.http_replies[url] = http.Response(404, "[1]", [("ETag", "x")])
    assert host.request(url).http_requests == [HttpRequest("GET", url, [("a", "b")])]
    assert (seen[0].status, seen[0].json(), seen[0].header("Etag")) == (404, [1], "x")
    with pytest.raises(AssertionError, match="Add an answer to `http_replies`"):
        host.request(f"{url}other")


def test_an_endpoint_must_be_there() -> None:
    host, _ = watching(lambda _: http.post("tickets", "/check", {"id": 1}))
    with pytest.raises(http.HttpError, match="no endpoint"):
        host.request("hi")
    host.endpoints, host.http_replies = ["tickets"], {"tickets/check": http.Response()}
    assert host.request("hi").http_requests[0].body == '{"id":1}'
