"""Runs the measurements that are named, or all, and prints a Markdown table."""

import os
import resource
import sys
import tempfile
from pathlib import Path

from baseline import baseline
from checkpoints import checkpoints
from decisions import age, decision, hook, in_process, sessions
from interactive import interactive
from load import neighbours, scale, small_values, storage
from replicas import postgres
from servers import QUIET, Servers
from streams import gateway, masked, start, translation

MEASUREMENTS = {
    it.__name__: it
    for it in (
        *(decision, in_process, gateway, translation, hook, sessions, masked, postgres),
        *(small_values, neighbours, storage, start, interactive, checkpoints, scale, age),
        baseline,
    )
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(MEASUREMENTS):
        sys.exit(f"There is no measurement {min(unknown)}. Use {', '.join(MEASUREMENTS)}.")
    os.environ.update(QUIET)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("| Work | Checkrein | Beside it | Result | Target |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or [it for it in MEASUREMENTS if it != "baseline"]:
        with tempfile.TemporaryDirectory() as home, Servers(Path(home)) as servers:
            for row in MEASUREMENTS[name](servers):
                print(row, flush=True)


if __name__ == "__main__":
    main()
