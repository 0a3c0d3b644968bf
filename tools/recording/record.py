"""Records `checkrein claude` for the README: a task, a question and an undo.

Usage: record.py CHECKREIN OUTPUT.svg

It needs tmux, git, Claude Code and the package pyte. The agent, the sandbox and the policies are
real. The model is scripted, and the pauses are chosen for a reader.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from animation import COLUMNS, ROWS, Frame, to_svg

PATIENCE_SECONDS = 300
PROJECT = {
    "app.sh": 'greet() { echo "Hello, $1"; }\n',
    "test.sh": '. ./app.sh\n[ "$(greet you)" = "Hello, you" ] && echo "1 test passed"\n',
}


class Terminal:
    """A shell in a tmux of its own, and the frames that have been taken of it."""

    def __init__(self, home: Path, project: Path, path: str) -> None:
        self.frames: list[Frame] = []
        self.socket = home / "tmux"
        self.variables = {
            "HOME": str(home),
            "PATH": path,
            "LANG": "C.UTF-8",
            "HISTFILE": os.devnull,
            # No container engine of the machine's is asked.
            "DOCKER_HOST": f"unix://{home}/none",
            "CONTAINER_HOST": f"unix://{home}/none",
        }
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        self.tmux("new-session", "-d", *size, "-c", str(project), "env PS1='$ ' bash --norc")

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-S", str(self.socket), "-f", os.devnull, *arguments]
        return subprocess.check_output(command, env=self.variables, text=True)

    def wait_for(self, words: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while words not in (screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                sys.exit(f"The screen never showed {words!r}:\n{screen}")
            time.sleep(0.1)

    def show(self, words: str, seconds: float) -> None:
        """Takes a frame once the screen has these words, and the rest has been drawn."""
        self.wait_for(words)
        time.sleep(0.5)
        self.frames.append(Frame(self.tmux("capture-pane", "-p", "-e"), seconds))

    def enter(self, line: str, seconds: float = 1.5) -> None:
        self.tmux("send-keys", "-l", line)
        self.show(line, seconds)
        self.tmux("send-keys", "Enter")


def play(terminal: Terminal) -> None:
    terminal.wait_for("$")
    terminal.enter("checkrein claude")
    terminal.wait_for("bypass permissions")
    time.sleep(3)  # Its logo is animated.
    terminal.enter("Rename greet to welcome, and push it.", 2.5)
    terminal.show("Allow?  y", 5)
    terminal.tmux("send-keys", "n")
    terminal.show("only in your folder", 3.5)
    terminal.enter("/exit", 1)
    terminal.wait_for("takes it back")
    terminal.enter("checkrein undo", 3.5)
    terminal.wait_for("[y/N]")
    terminal.tmux("send-keys", "y", "Enter")
    terminal.show("Undone.", 5)


def record(program: Path, home: Path) -> list[Frame]:
    project = home / "app"
    project.mkdir()
    for name, text in PROJECT.items():
        (project / name).write_text(text)
    subprocess.check_call(["git", "init", "--quiet", "--initial-branch=main", project])
    settings = home / ".config/checkrein"
    settings.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("checkrein.yaml"), settings / "config.yaml")
    shutil.copy(Path(__file__).with_name("replies.yaml"), settings)

    terminal = Terminal(home, project, f"{program.parent}:{os.environ['PATH']}")
    try:
        play(terminal)
    finally:
        terminal.tmux("kill-server")
    if any((project / name).read_text() != text for name, text in PROJECT.items()):
        sys.exit("The undo did not put the files back.")
    return terminal.frames


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(prefix="") as home:
        frames = record(Path(sys.argv[1]).resolve(), Path(home))
    Path(sys.argv[2]).write_text(to_svg(frames), encoding="utf-8")


if __name__ == "__main__":
    main()
