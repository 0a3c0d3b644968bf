"""This build beside the one that BASELINE names.

The machine's speed drifts by more than most changes do, so the two take turns.
"""

import os
import sys
from collections.abc import Iterator

from client import Connection, Spread, interleaved
from rows import Row, at_most
from servers import CHECKREIN, SIX, Servers
from work import CHAT, chatter, our_decider, session


def baseline(servers: Servers) -> Iterator[Row]:
    if "BASELINE" not in os.environ:
        sys.exit("Set BASELINE to the release build of `checkrein` to compare with.")
    programs = {"ours": CHECKREIN, "theirs": os.path.abspath(os.environ["BASELINE"])}

    def row(work: str, ours: Spread, theirs: Spread) -> Row:
        return at_most(work, ours, f"Baseline: {theirs}", ours.p50 / theirs.p50, 1, "times as long")

    for work, rules in ("A decision over HTTP", None), ("`balanced`", {"preset": "balanced"}):
        ports = {name: servers.checkrein(rules, program=it).port for name, it in programs.items()}
        times = interleaved({name: our_decider(port) for name, port in ports.items()}, 300)
        yield row(work, times["ours"], times["theirs"])

    ports = {name: servers.checkrein(SIX, program=it).port for name, it in programs.items()}
    for size, history, rounds in ("1 KB", 0, 300), ("400 KB", 200, 40):
        clients = {name: session(port)[0] for name, port in ports.items()}
        clients["provider"] = Connection(servers.provider)
        works = {name: chatter(client, CHAT, "m", history) for name, client in clients.items()}
        times = interleaved(works, rounds)
        ours, theirs = (times[name] - times["provider"] for name in programs)
        yield row(f"Added to a stream of {size}", ours, theirs)
