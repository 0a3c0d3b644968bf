"""What the clients send."""

import itertools
import json
from typing import Any

from client import Connection, Work
from servers import ADMIN

CHAT = "POST /v1/chat/completions"
COMMANDS = (
    "git status --short && git diff --stat HEAD~{}",
    "cd src && cargo test --quiet case_{} 2>&1 | tail -n 20",
    "grep -rn 'order_{}' --include='*.py' .",
    "gh pr view {} --repo acme/shop",
)
TEXT = (
    "The total is wrong when a coupon and a gift card are used together. In checkout.py:\n"
    "def total(order, coupon=None):\n    subtotal = sum(i.price * i.count for i in order.items)\n"
    '    return round(subtotal * (1 - coupon.rate), 2) if coupon else subtotal  # "net", 7.5%\n'
)
serial = itertools.count()


def call() -> dict[str, Any]:
    """A call that differs from every other, so that it is no loop."""
    number = next(serial)
    return {"name": "Bash", "arguments": {"command": COMMANDS[number % 4].format(number)}}


def decider(client: Connection, route: str, phase: str) -> Work:
    def decide() -> float:
        event = {"type": phase, "data": call(), "context": {"model": "m"}}
        return client.timed(route, json.dumps({"event": event}).encode(), b"ALLOW")[0]

    return decide


def session(port: int, user: str = "ann") -> tuple[Connection, str]:
    """A connection that bears a new session's token, and the session's id."""
    client = Connection(port, ADMIN)
    opened = client.json("POST /v1/sessions", {"workspace": "/work", "user": user})
    client.token = opened["token"]
    return client, opened["id"]


def our_decider(port: int, user: str = "ann") -> Work:
    client, name = session(port, user)
    return decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")


def chatter(client: Connection, route: str, model: str, history: int, text: str = TEXT) -> Work:
    """Streams a request that has `history` messages of 2 KB, and then a new one of 1 KB."""
    roles = itertools.cycle(["user", "assistant"])
    earlier = [{"role": next(roles), "content": f"{n} {text * 8}"[:2000]} for n in range(history)]
    messages = [*earlier, {"role": "user", "content": f"SERIAL {TEXT * 4}"[:900]}]
    request = {"model": model, "stream": True, "max_tokens": 500, "messages": messages}
    before, after = json.dumps(request).encode().split(b"SERIAL")
    return lambda: client.timed(route, b"%b%d%b" % (before, next(serial), after), b"finished.")[0]
