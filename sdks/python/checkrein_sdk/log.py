"""Messages for whoever runs the host. They count toward the policy's output limit."""

from collections.abc import Callable

# The component points this at the host. A test runner captures what is printed.
_write: Callable[[str], None] = print


def debug(*values: object) -> None:
    """Writes a line, as `print` would, to the host's debug log, which `-v` shows."""
    _write(" ".join(map(str, values)).encode(errors="backslashreplace").decode())
