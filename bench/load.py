"""Memory under load, and what one user's load costs another."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from client import Connection, Spread, Work
from rows import Row, at_most
from servers import ADMIN, SIX, Servers
from work import CHAT, TEXT, decider, our_decider, session


def scale(servers: Servers) -> Iterator[Row]:
    server = servers.checkrein(SIX)
    client = Connection(server.port, ADMIN)
    names = [client.json("POST /v1/sessions")["id"] for _ in range(10_000)]
    for name in names * 2:
        decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")()
    yield at_most("10,000 live sessions", "", "", server.peak_bytes() / 1e6, 1000, "MB")

    server = servers.checkrein(SIX)
    request = {"model": "held", "stream": True, "messages": [{"role": "user", "content": TEXT * 4}]}
    streams = [session(server.port)[0] for _ in range(1000)]
    for stream in streams:
        body = json.dumps(request | {"max_tokens": 500}).encode()
        stream.socket.sendall(stream.request(CHAT, body)[0])
    for stream in streams:
        answer = stream.receive()
        while b"Begun" not in answer:
            if not answer.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(answer)
            answer += stream.receive()
    yield at_most("1,000 open streams", "", "", server.peak_bytes() / 1e6, 1000, "MB")


def small_values(servers: Servers) -> Iterator[Row]:
    rows = '{"rows": [' + "1," * (8 << 20) + "1]}"
    event = f'{{"event": {{"type": "tool_call", "data": {{"name": "Read", "arguments": {rows}}}}}}}'
    call = {"id": "a", "type": "function", "function": {"name": "Read", "arguments": rows}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Read."},
    ]
    chat = json.dumps({"model": "m", "max_tokens": 500, "messages": messages})
    ratios = []
    for route, body in ("POST /v1/evaluate", event), (CHAT, chat):
        server = servers.checkrein(SIX)
        our_decider(server.port)()
        before = server.peak_bytes(anew=True)
        Connection(server.port, ADMIN).timed(route, body.encode(), b"")
        ratios.append((server.peak_bytes() - before) / len(body))
    ours = f"{ratios[0]:.1f} times as an event, {ratios[1]:.1f} in a history"
    work = "Peak memory for a body of many small JSON values"
    yield at_most(work, ours, "", max(ratios), 8, "times the body")


def meanwhile(loads: list[Callable[[], object]], work: Work, seconds: float) -> list[float]:
    """The times of `work`, while each load is repeated. A load may be refused."""
    end = time.monotonic() + seconds

    def repeat(load: Callable[[], object]) -> None:
        while time.monotonic() < end:
            with suppress(RuntimeError, ConnectionError):
                load()
            time.sleep(0.05)

    threads, times = [threading.Thread(target=repeat, args=[load]) for load in loads], []
    for thread in threads:
        thread.start()
    while time.monotonic() < end or any(thread.is_alive() for thread in threads):
        times.append(work())
        time.sleep(0.005)
    return times


def neighbours(servers: Servers) -> Iterator[Row]:
    port = servers.checkrein(SIX).port
    other = our_decider(port, "bob")
    alone = Spread.of(meanwhile([], other, 2))

    prompts = [{"role": "user", "content": f"{n} " + TEXT * 100_000} for n in range(4)]
    body = json.dumps({"model": "m", "max_tokens": 500, "messages": prompts}).encode()
    times = meanwhile([lambda: session(port)[0].timed(CHAT, body, b"")] * 8, other, 10)
    work = f"Another user's worst wait, beside eight prompts of {len(body) / 1e6:.0f} MB"
    yield at_most(work, Spread.of(times), f"Alone: {alone}", max(times), 0.5, "s")

    digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    endless = "".join(f"{digits}.all({name}, " for name in "abcdefghi") + "true" + ")" * 9
    params = {"expression": f'{endless} ? {{"result": "ALLOW"}} : {{"result": "DENY"}}'}
    policy = {"name": "endless", "handler": "cel.cel_policy", "factory_params": params}

    def looping() -> Work:
        client, name = session(port)
        Connection(port, ADMIN).json(f"POST /v1/sessions/{name}/policies", policy)
        return decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")

    beside = Spread.of(meanwhile([looping() for _ in range(32)], other, 5))
    work, ratio = "Another user's decision, beside 32 looping policies", beside.p50 / alone.p50
    yield at_most(work, beside, f"Alone: {alone}", ratio, 3, "times as long")


def storage(servers: Servers) -> Iterator[Row]:
    """Each turn brings 3.5 KB of new text."""
    server, turns = servers.checkrein(SIX), 1000
    client, _ = session(server.port)
    for turn in range(turns):
        messages = [{"role": "user", "content": f"{turn} {TEXT * 15}"[:3500]}]
        client.json(CHAT, {"model": "m", "max_tokens": 500, "messages": messages})
    log = server.data / "checkrein.db-wal"
    while log.stat().st_size > 0:
        time.sleep(0.1)
    kilobytes = (server.data / "checkrein.db").stat().st_size / turns / 1000
    yield Row("The store's growth for 3.5 KB of new text", "", "", f"{kilobytes:.3g} KB")
