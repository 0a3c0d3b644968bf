"""The measurements. Each yields rows of a Markdown table."""

import importlib
import inspect
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from client import Connection, Spread, Work, interleaved, throughput
from servers import ADMIN, CHECKREIN, FIVE, POLICIES, QUIET, Servers

Row = tuple[str, str, str, str, str, bool]
"""The work, our figure, the peer's, the result, its target, and whether that is met."""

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


def session(port: int) -> tuple[Connection, str]:
    """A connection that bears a new session's token, and the session's id."""
    client = Connection(port, ADMIN)
    opened = client.json("POST /v1/sessions", {"workspace": "/work"})
    client.token = opened["token"]
    return client, opened["id"]


def our_decider(port: int) -> Work:
    client, name = session(port)
    return decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")


def faster(work: str, ours: Spread, theirs: Spread, target: int, *notes: str) -> Row:
    ratio, (our_note, peer, their_note) = theirs.p50 / ours.p50, notes
    figures = f"{ours}{our_note}", f"{peer}: {theirs}{their_note}"
    return work, *figures, f"{ratio:.3g} times faster", str(target), ratio >= target


def decision(servers: Servers) -> Iterator[Row]:
    def theirs() -> Work:
        route = f"POST /v1/sessions/{servers.omnigent_session()}/policies/evaluate"
        return decider(Connection(servers.omnigent), route, "PHASE_TOOL_CALL")

    port, _ = servers.checkrein()
    idle = Connection(port)
    works = {"theirs": theirs(), "ours": our_decider(port)}
    times = interleaved(works | {"empty": lambda: idle.timed("GET /healthz", b"", b"")[0]}, 50)
    rates = throughput(lambda: our_decider(port)), throughput(theirs)
    notes = f", {rates[0]}", "Omnigent", f", {rates[1]}; our `/healthz`: {times['empty']}"
    yield faster("A decision over HTTP", times["ours"], times["theirs"], 60, *notes)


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
    yield faster("The same in process", ours, bare, 4, "", "Omnigent's bare functions", "")


def chatter(client: Connection, route: str, model: str, history: int) -> Work:
    """Streams a request that has `history` messages of 2 KB, and then a new one of 1 KB."""
    roles = itertools.cycle(["user", "assistant"])
    earlier = [{"role": next(roles), "content": f"{n} {TEXT * 8}"[:2000]} for n in range(history)]
    messages = [*earlier, {"role": "user", "content": f"SERIAL {TEXT * 4}"[:900]}]
    request = {"model": model, "stream": True, "max_tokens": 500, "messages": messages}
    before, after = json.dumps(request).encode().split(b"SERIAL")
    return lambda: client.timed(route, b"%b%d%b" % (before, next(serial), after), b"finished.")[0]


def gateway(servers: Servers) -> Iterator[Row]:
    (port, _), route = servers.checkrein(masks=True), "POST /v1/chat/completions"
    for work, history, rounds, target in ("1 KB", 0, 200, 0.6), ("400 KB", 200, 40, 0.2):

        def new_work(name: str, history: int = history) -> Work:
            if name == "tensorzero":
                their_route, model = route.replace("/v1", "/openai/v1"), "tensorzero::model_name::m"
                return chatter(Connection(servers.tensorzero), their_route, model, history)
            client = session(port)[0] if name == "ours" else Connection(getattr(servers, name))
            return chatter(client, route, "m", history)

        names = "tensorzero", "nginx", "provider", "ours"
        times = interleaved({name: new_work(name) for name in names}, rounds)
        theirs, nginx, _, ours = (times[name] - times["provider"] for name in names)
        rates = throughput(lambda: new_work("ours")), throughput(lambda: new_work("tensorzero"))
        figures = f"{ours}, {rates[0]}", f"TensorZero: {theirs}, {rates[1]}; nginx: {nginx}"
        ratio, work = ours.p50 / theirs.p50, f"Added to a streamed request of {work}"
        yield work, *figures, f"{ratio:.2f} of TensorZero", str(target), ratio <= target


def process(command: list[str], given: object, env: dict[str, str], wrong: bytes) -> float:
    started = time.perf_counter()
    said = subprocess.check_output(command, input=json.dumps(given).encode(), env=env)
    seconds = time.perf_counter() - started
    if wrong in said:
        raise RuntimeError(said)
    return seconds


def hook(servers: Servers) -> Iterator[Row]:
    """Omnigent's hook is `curl` to a relay, which calls this route. The relay is left out."""
    port, _ = servers.checkrein()
    key = Connection(port, ADMIN).json("POST /v1/keys", {"user": "u", "role": "agent"})["token"]
    env = servers.env | {"CHECKREIN_TOKEN": key, "CHECKREIN_SERVER": f"http://127.0.0.1:{port}"}
    url = f"http://127.0.0.1:{servers.omnigent}/v1/sessions/{servers.omnigent_session()}"

    def ours() -> float:
        payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/work"}
        given = payload | {"tool_name": "Bash", "tool_input": call()["arguments"]}
        return process([CHECKREIN, "hook", "claude-code"], given, env, b"deny")

    def theirs() -> float:
        event = {"type": "PHASE_TOOL_CALL", "data": call(), "context": {"model": "m"}}
        curl = ["curl", "-sf", "--json", "@-", f"{url}/policies/evaluate"]
        return process(curl, {"event": event}, env, b"DENY")

    works = {"ours": ours, "theirs": theirs, "empty": lambda: process(["true"], "", env, b"?")}
    times = interleaved(works, rounds=200, turn=1)
    notes = "", "Omnigent", f"; `true`: {times['empty']}"
    yield faster("A hook's whole process", times["ours"], times["theirs"], 8, *notes)


def start(servers: Servers) -> Iterator[Row]:
    work = servers.home / "work"
    work.mkdir()
    command = [CHECKREIN, "run", "-c", str(servers.config(True)), "--agent", "builtin", "Work."]

    def run() -> float:
        started = time.monotonic()
        subprocess.run(command, env=servers.env, cwd=work, check=True, capture_output=True)
        return float(Connection(servers.provider).json("GET /")) - started

    ours = interleaved({"": run}, rounds=40, turn=1)[""]
    yield "`run` to its first request", str(ours), "", "", "150 ms", ours.p50 < 0.15


def peak(work: str, process_id: int) -> Row:
    status = Path(f"/proc/{process_id}/status").read_text()
    megabytes = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return work, f"{megabytes:.0f} MB at most, no errors", "", "", "1 GB", megabytes < 1000


def scale(servers: Servers) -> Iterator[Row]:
    port, process_id = servers.checkrein(masks=True)
    client = Connection(port, ADMIN)
    names = [client.json("POST /v1/sessions")["id"] for _ in range(10_000)]
    for name in names * 2:
        decider(client, f"POST /v1/sessions/{name}/evaluate", "tool_call")()
    yield peak("10,000 live sessions", process_id)

    port, process_id = servers.checkrein(masks=True)
    request = {"model": "held", "stream": True, "messages": [{"role": "user", "content": TEXT * 4}]}
    streams = [session(port)[0] for _ in range(1000)]
    for stream in streams:
        body = json.dumps(request | {"max_tokens": 500}).encode()
        stream.socket.sendall(stream.request("POST /v1/chat/completions", body))
    for stream in streams:
        answer = stream.receive()
        while b"Begun" not in answer:
            if not answer.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(answer)
            answer += stream.receive()
    yield peak("1,000 open streams", process_id)


def age(servers: Servers) -> Iterator[Row]:
    """Decisions 9,900 to 10,100 of one session, in turn with the first 200 of another."""
    port, _ = servers.checkrein()
    old = our_decider(port)
    for _ in range(9900):
        old()
    times = interleaved({"old": old, "young": our_decider(port)}, rounds=200, turn=1)
    ratio, figures = times["old"].p50 / times["young"].p50, f"Its 100th: {times['young']}"
    work = "A session's 10,000th decision"
    yield work, str(times["old"]), figures, f"{ratio:.2f} times", "1.2", ratio <= 1.2


def main() -> None:
    known = {it.__name__: it for it in (decision, in_process, gateway, hook, start, scale, age)}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"There is no measurement {min(unknown)}. Use {', '.join(known)}.")
    os.environ.update(QUIET)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("| Work | Checkrein | Beside it | Result | Target |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as home, Servers(Path(home)) as servers:
            for *cells, is_met in known[name](servers):
                print(
                    "|",
                    " | ".join(map(str, cells)),
                    "(met) |" if is_met else "(missed) |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
