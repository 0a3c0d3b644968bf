"""Decisions on PostgreSQL, which is 2 ms away."""

import itertools
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from client import throughput
from rows import Row, at_least, at_most
from servers import Servers, free_port
from work import our_decider


def postgres(servers: Servers) -> Iterator[Row]:
    port = free_port()
    delay = Path(__file__).with_name("delay.py")
    proxy, log = (
        servers.start(sys.executable, delay, port, servers.postgres, port=port),
        f"{port}.log",
    )
    servers.env["CHECKREIN_DATABASE_URL"] = f"postgres://bench@127.0.0.1:{port}/postgres"
    first = servers.checkrein(data="shared").port

    def trips() -> int:
        proxy.send_signal(signal.SIGUSR1)
        time.sleep(0.01)
        return int((servers.home / log).read_text().split()[-1])

    decide, count = our_decider(first), 1000
    decide()
    before = trips()
    for _ in range(count):
        decide()
    each = (trips() - before) / count
    yield at_most("On PostgreSQL: a decision", "", "", each, 2, "round trips")

    second = servers.checkrein(data="shared").port

    def rate(clients: int, *ports: int) -> float:
        turns = itertools.cycle(ports)
        return throughput(lambda: our_decider(next(turns)), clients)

    runs = [(rate(1, first), rate(32, first), rate(32, first, second)) for _ in range(5)]
    one, many, both = (sorted(rates)[2] for rates in zip(*runs, strict=True))
    figures = f"{many:,.0f}/s", f"One session: {one:,.0f}/s", many / one
    yield at_least("On PostgreSQL: 32 sessions", *figures, 8, "times as many")
    figures = f"{both:,.0f}/s", f"One replica: {many:,.0f}/s", both / many
    yield at_least("On PostgreSQL: two replicas", *figures, 1, "times as many")
