"""The cost of one decision, by each way of asking for it."""

import importlib
import inspect
import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from typing import Any

from client import Connection, Spread, Work, interleaved, throughput
from rows import Row, at_least, at_most
from servers import ADMIN, CHECKREIN, FIVE, POLICIES, Servers
from work import call, decider, our_decider, session


def decision(servers: Servers) -> Iterator[Row]:
    def theirs() -> Work:
        route = f"POST /v1/sessions/{servers.omnigent_session()}/policies/evaluate"
        return decider(Connection(servers.omnigent), route, "PHASE_TOOL_CALL")

    port = servers.checkrein().port
    idle = Connection(port)
    works = {"theirs": theirs(), "ours": our_decider(port)}
    times = interleaved(works | {"empty": lambda: idle.timed("GET /healthz", b"", b"")[0]}, 50)
    ours = f"{times['ours']}, {throughput(lambda: our_decider(port)):,.0f}/s"
    beside = f"Omnigent: {times['theirs']}, {throughput(theirs):,.0f}/s"
    beside += f"; our `/healthz`: {times['empty']}"
    ratio = times["theirs"].p50 / times["ours"].p50
    yield at_least("A decision over HTTP", ours, beside, ratio, 45, "times as fast")


def in_process(servers: Servers) -> Iterator[Row]:
    chain: list[tuple[Any, list[object]]] = []
    for path, params in FIVE.values():
        module, name = f"omnigent.policies.builtins.{path}".rsplit(".", 1)
        policy = getattr(importlib.import_module(module), name)(**params)
        chain.append((policy, [{}] * (len(inspect.signature(policy).parameters) - 1)))
    state: dict[str, Any] = {}

    def theirs() -> float:
        context = {"model": "m", "usage": {"total_cost_usd": 0.0}}
        event = {"type": "tool_call", "target": "Bash", "data": call(), "context": context}
        event["session_state"], started = state, time.perf_counter()
        for policy, more in chain:
            answer = policy(event, *more) or {"result": "ALLOW"}
            if answer["result"] != "ALLOW":
                raise RuntimeError(answer)
            for update in answer.get("state_updates", []):
                key, value = update["key"], update["value"]
                state[key] = state.get(key, 0) + value if update["action"] == "increment" else value
        return time.perf_counter() - started

    steps = [{"shell": call()["arguments"]["command"], "expect": "ALLOW"} for _ in range(2000)]
    scenario = [{"name": "five", "config": {"policies": POLICIES}, "steps": steps}]
    command = [
        CHECKREIN,
        "policy",
        "bench",
        "--json",
        str(servers.write("five.yaml", json.dumps(scenario))),
    ]
    later = json.loads(subprocess.check_output(command, env=servers.env, cwd=servers.home))["later"]
    ours, bare = Spread(later["p50"] / 1e6, later["p99"] / 1e6), interleaved({"": theirs}, 1000)[""]
    beside, ratio = f"Omnigent's bare functions: {bare}", bare.p50 / ours.p50
    yield at_least("The same in process", ours, beside, ratio, 1.5, "times as fast")


def process(command: list[str], given: object, env: dict[str, str], wrong: bytes) -> float:
    started = time.perf_counter()
    said = subprocess.check_output(command, input=json.dumps(given).encode(), env=env)
    seconds = time.perf_counter() - started
    if wrong in said:
        raise RuntimeError(said)
    return seconds


def hook(servers: Servers) -> Iterator[Row]:
    """Omnigent's hook is `curl` to a relay, which calls this route. The relay is left out."""
    port = servers.checkrein().port
    key = Connection(port, ADMIN).json("POST /v1/keys", {"user": "u", "role": "agent"})["token"]
    env = servers.env | {"CHECKREIN_TOKEN": key, "CHECKREIN_SERVER": f"http://127.0.0.1:{port}"}
    url = f"http://127.0.0.1:{servers.omnigent}/v1/sessions/{servers.omnigent_session()}"

    def ours() -> float:
        payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/work"}
        given = payload | {"tool_name": "Bash", "tool_input": call()["arguments"]}
        return process([f"{CHECKREIN}-hook", "claude-code"], given, env, b"deny")

    def theirs() -> float:
        event = {"type": "PHASE_TOOL_CALL", "data": call(), "context": {"model": "m"}}
        curl = ["curl", "-sf", "--json", "@-", f"{url}/policies/evaluate"]
        return process(curl, {"event": event}, env, b"DENY")

    works = {"ours": ours, "theirs": theirs, "empty": lambda: process(["true"], "", env, b"?")}
    times = interleaved(works, rounds=200, turn=1)
    beside = f"`true`: {times['empty']}; Omnigent: {times['theirs']}"
    ratio = times["ours"].p50 / times["empty"].p50
    yield at_most("A hook's whole process", times["ours"], beside, ratio, 1.5, "times `true`")


def sessions(servers: Servers) -> Iterator[Row]:
    port = servers.checkrein({"preset": "balanced"}).port
    client = Connection(port, ADMIN)

    def opened() -> Work:
        own, name = session(port)
        own.socket.close()
        return decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")

    one, many = opened(), itertools.cycle([opened() for _ in range(2000)])
    for _ in range(2000):
        next(many)()
    times = interleaved({"many": lambda: next(many)(), "one": one}, rounds=40, turn=100)
    work, ratio = "`balanced`, in turn over 2,000 sessions", times["many"].p50 / times["one"].p50
    yield at_most(work, times["many"], f"One session: {times['one']}", ratio, 1.3, "times as long")


def age(servers: Servers) -> Iterator[Row]:
    """Decisions 9,900 to 10,100 of one session, in turn with the first 200 of another."""
    port = servers.checkrein().port
    old = our_decider(port)
    for _ in range(9900):
        old()
    times = interleaved({"old": old, "young": our_decider(port)}, rounds=200, turn=1)
    ratio, beside = times["old"].p50 / times["young"].p50, f"Its 100th: {times['young']}"
    yield at_most(
        "A session's 10,000th decision", times["old"], beside, ratio, 1.2, "times as long"
    )
