"""The cost of a model call through the gateway."""

import subprocess
import time
from collections.abc import Iterator
from functools import partial

from client import Connection, Work, interleaved, throughput
from rows import Row, at_least, at_most
from servers import CHECKREIN, LITELLM_KEY, SIX, Servers
from work import CHAT, TEXT, chatter, session


def gateway(servers: Servers) -> Iterator[Row]:
    port = servers.checkrein(SIX).port

    def new_work(name: str, history: int = 0) -> Work:
        if name == "tensorzero":
            route, model = CHAT.replace("/v1", "/openai/v1"), "tensorzero::model_name::m"
            return chatter(Connection(servers.tensorzero), route, model, history)
        client = session(port)[0] if name == "ours" else Connection(getattr(servers, name))
        return chatter(client, CHAT, "m", history)

    for size, history, rounds, target in ("1 KB", 0, 200, 0.8), ("400 KB", 200, 40, 0.3):
        names = "tensorzero", "nginx", "provider", "ours"
        times = interleaved({name: new_work(name, history) for name in names}, rounds)
        theirs, nginx, _, ours = (times[name] - times["provider"] for name in names)
        work, beside = f"Added to a stream of {size}", f"TensorZero: {theirs}; nginx: {nginx}"
        yield at_most(work, ours, beside, ours.p50 / theirs.p50, target, "of TensorZero's")

    rates = [throughput(partial(new_work, name)) for name in ("ours", "tensorzero") * 3]
    our_rate, their_rate = sorted(rates[::2])[1], sorted(rates[1::2])[1]
    figures = f"{our_rate:,.0f}/s", f"TensorZero: {their_rate:,.0f}/s", our_rate / their_rate
    yield at_least("Requests a second, 1 KB, eight clients", *figures, 0.8, "of TensorZero's")


def translation(servers: Servers) -> Iterator[Row]:
    port, messages = servers.checkrein(SIX).port, "POST /v1/messages"
    for size, history, rounds in ("1 KB", 0, 100), ("400 KB", 200, 20):
        clients = {
            "provider": (Connection(servers.provider), CHAT),
            "plain": (session(port)[0], CHAT),
            "translated": (session(port)[0], messages),
            "litellm": (Connection(servers.litellm, LITELLM_KEY), messages),
        }
        works = {name: chatter(*client, "m", history) for name, client in clients.items()}
        times = interleaved(works, rounds)
        _, plain, ours, theirs = (times[name] - times["provider"] for name in clients)
        work, beside = (
            f"Added to a translated stream of {size}",
            f"Untranslated: {plain}; LiteLLM: {theirs}",
        )
        yield at_most(work, ours, beside, ours.p50 / plain.p50, 1.5, "of the untranslated")


def masked(servers: Servers) -> Iterator[Row]:
    server, turns = servers.checkrein(SIX), 100
    text = TEXT * 4 + " ".join(f"Write to user{number}@lovelace.org." for number in range(3))
    turn = chatter(session(server.port)[0], CHAT, "m", 1000, text)
    for _ in range(10):
        turn()
    before = server.cpu_seconds()
    for _ in range(turns):
        turn()
    milliseconds = (server.cpu_seconds() - before) / turns * 1000
    yield at_most("A turn with 2 MB of masked history", "", "", milliseconds, 10, "ms of CPU")


def start(servers: Servers) -> Iterator[Row]:
    work = servers.home / "work"
    work.mkdir()
    command = [CHECKREIN, "run", "-c", str(servers.config(SIX)), "--agent", "builtin", "Work."]

    def run() -> float:
        started = time.monotonic()
        subprocess.run(command, env=servers.env, cwd=work, check=True, capture_output=True)
        return float(Connection(servers.provider).json("GET /")) - started

    ours = interleaved({"": run}, rounds=40, turn=1)[""]
    yield at_most("`run` to its first request", ours, "", ours.p50 * 1000, 150, "ms")
