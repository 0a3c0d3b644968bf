"""What Checkrein adds to the start of an agent that a person uses."""

import os
import pty
import subprocess
import time
from collections.abc import Iterator

from client import interleaved
from rows import Row, at_most
from servers import CHECKREIN, Servers

READY = b"ready-to-type"


def interactive(servers: Servers) -> Iterator[Row]:
    """A script stands in for `claude`, whose own start varies by more than is measured here."""
    work, programs = servers.home / "work", servers.home / "bin"
    programs.mkdir()
    for number in range(1000):
        (work / f"{number // 20}").mkdir(parents=True, exist_ok=True)
        (work / f"{number // 20}" / f"{number}.rs").write_text(f"// {number}\n" * 200)
    for words in (["init", "--quiet"], ["add", "--all"]):
        subprocess.run(["git", *words], cwd=work, env=servers.env, check=True)
    servers.write("bin/claude", f"#!/bin/sh\necho {READY.decode()}\n").chmod(0o755)
    env = servers.env | {
        "PATH": f"{programs}:/usr/bin:/bin",
        "TERM": "xterm-256color",
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{servers.provider}",
    }

    def until_ready(command: list[str]) -> float:
        (ours, theirs), shown, started = pty.openpty(), b"", time.monotonic()
        on_terminal = ["setsid", "--ctty", *command]
        with subprocess.Popen(
            on_terminal, env=env, cwd=work, stdin=theirs, stdout=theirs, stderr=theirs
        ):
            os.close(theirs)
            try:
                while READY not in shown:
                    shown += os.read(ours, 65536)
            except OSError as error:
                raise RuntimeError(shown) from error
            seconds = time.monotonic() - started
        os.close(ours)
        return seconds

    works = {
        "ours": lambda: until_ready([CHECKREIN, "claude"]),
        "alone": lambda: until_ready([str(programs / "claude")]),
    }
    times = interleaved(works, rounds=30, turn=1)
    added, alone = (times["ours"].p50 - times["alone"].p50) * 1000, f"Alone: {times['alone']}"
    yield at_most(
        "Added to the start of `checkrein claude`", times["ours"], alone, added, 200, "ms"
    )
