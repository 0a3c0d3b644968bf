"""Reports an exception from inside a component, where there are no files."""

import io
import linecache
import re
import sys
import traceback
from pathlib import Path

# componentize-py mounts the folders of the search path as /0, /1 and so on.
_MOUNT = re.compile(r"^/\d+/")
_MOUNT_IN_TRACEBACK = re.compile(r'(?<=File ")/\d+/')


def prepare() -> None:
    """At build time, loads what a traceback would read later: source lines, and lazy imports."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__file__", None) or ""
        if file.endswith(".py"):
            source = Path(file).read_text("utf-8", "replace") if _MOUNT.match(file) else ""
            # With no time of modification, an entry is never checked against its file.
            linecache.cache[file] = (0, None, io.StringIO(source).readlines(), file)
    # Suggesting a name imports a module.
    whole(AttributeError(name="pathh", obj=sys))


def whole(error: BaseException) -> str:
    """The traceback, with paths as the project has them.

    It must touch no file, or the host would name that as the cause of the failure.
    """
    report = traceback.TracebackException.from_exception(error)
    _drop_columns(report)
    return _MOUNT_IN_TRACEBACK.sub("", "".join(report.format())).rstrip()


def _drop_columns(report: traceback.TracebackException) -> None:
    """Underlining parses pieces of a line, and the parser opens a file when that fails."""
    for frame in report.stack:
        frame.colno = frame.end_colno = None
    for linked in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if linked is not None:
            _drop_columns(linked)


def one_line(error: BaseException) -> str:
    """The exception's type and message."""
    message = " ".join(str(error).split())
    if isinstance(error, ModuleNotFoundError):
        message += ". A component has no files: import it at the top of policy.py"
    line = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return line.encode(errors="backslashreplace").decode()
