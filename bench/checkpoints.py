"""What checkpoints add to a run in a large repository."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from rows import Row, at_most
from servers import CHECKREIN, Servers

CALLS = 200
FILES_IN_A_FOLDER = 20


def checkpoints(servers: Servers) -> Iterator[Row]:
    for count, targets in ((50_000, (2000, 300, 10)), (500_000, (None, None, None))):
        work = repository(servers.home / f"work-{count}", count)
        plain, later = config(servers, 0, False), config(servers, 0, True)
        run(servers, work, plain)
        without = statistics.median(run(servers, work, plain) for _ in range(3))
        first = run(servers, work, later) - without
        again = statistics.median(run(servers, work, later) for _ in range(3)) - without
        # The calls' runs also pay once for the look at every file that ends a turn.
        busy = [run(servers, work, config(servers, CALLS, enabled)) for enabled in (True, False)]
        call = (busy[0] - busy[1] - again) / CALLS
        names = ("The first checkpoint", "A later start", "A call that changes nothing")
        for name, seconds, target in zip(names, (first, again, call), targets, strict=True):
            work_name, added = f"{name}, {count:,} files", seconds * 1000
            if target:
                yield at_most(work_name, "", "", added, target, "ms added")
            else:
                yield Row(work_name, "", "", f"{added:,.0f} ms added")
        shutil.rmtree(work)


def repository(work: Path, count: int) -> Path:
    """Files of about 2 KB, all different."""
    for number in range(count):
        folder = work / f"{number // 1000}" / f"{number // FILES_IN_A_FOLDER}"
        if number % FILES_IN_A_FOLDER == 0:
            folder.mkdir(parents=True)
        (folder / f"{number}.rs").write_text(f"const VALUE: u32 = {number};\n" * 80)
    subprocess.run(["git", "init", "--quiet"], cwd=work, check=True)
    return work


def config(servers: Servers, calls: int, enabled: bool) -> Path:
    reply = {"tool_calls": [{"name": "shell", "arguments": {"command": "true"}}]}
    replies = json.dumps({"replies": [reply] * calls + [{"text": "Done."}]})
    script = str(servers.write(f"replies-{calls}.yaml", replies))
    llm = {"providers": [{"id": "s", "kind": "script", "script": script}], "default_model": "s/m"}
    # The search for secrets to hide has its own limit, which the larger repository passes.
    sandbox = {"kind": "native", "visible": ["/[0-9]*"]}
    agent = {"default": "builtin", "sandbox": sandbox, "checkpoints": {"enabled": enabled}}
    text = json.dumps({"preset": "none", "llm": llm, "agent": agent})
    return servers.write(f"checkpoints-{calls}-{enabled}.yaml", text)


def run(servers: Servers, work: Path, file: Path) -> float:
    started = time.monotonic()
    command = [CHECKREIN, "run", "-c", str(file), "--write", "Work."]
    subprocess.run(command, env=servers.env, cwd=work, check=True, capture_output=True)
    return time.monotonic() - started
