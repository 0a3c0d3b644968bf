"""What the host knows about the session."""

from datetime import UTC, datetime, timedelta

from . import _checked
from ._host import current
from .call import Call
from .money import Account, Since, Usage

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def session() -> str:
    """The session's id."""
    return current().context.session()


def attached_to() -> str:
    """The id of the session that attached this policy: this one or an ancestor."""
    return current().context.attached_to()


def depth() -> int:
    """How many ancestors the session has."""
    return current().context.depth()


def user() -> str:
    """Whose session it is."""
    return current().context.user()


def teams() -> list[str]:
    """The teams that the user is in."""
    return current().context.teams()


def team() -> str | None:
    """The one of them that the session is billed to."""
    return current().context.team()


def agent() -> str | None:
    """The agent's name, such as `claude-code`."""
    return current().context.agent()


def model() -> str | None:
    """The model in use, without its provider."""
    return current().context.model()


def workspace() -> str | None:
    """The absolute path of the folder that the agent works in."""
    return current().context.workspace()


def path(text: str) -> str:
    """A path made absolute against the workspace and normalised, as `Call.paths` are."""
    return current().context.path(_checked.text(text))


def now() -> datetime:
    """When the event happened, in UTC."""
    return EPOCH + timedelta(milliseconds=now_ms())


def now_ms() -> int:
    """The same in milliseconds since 1970, which is the form to store."""
    return current().context.now()


def labels() -> dict[str, str]:
    """The session's labels, as they stood before this event."""
    return dict(current().context.labels())


def is_hidden(path: str) -> bool:
    """Whether the session's sandbox hides the secrets of this file, so that a read shows none."""
    return current().context.is_hidden(_checked.text(path))


def can_restore(path: str) -> bool:
    """Whether a change to this file, or to all in this folder, can be undone."""
    return current().context.can_restore(_checked.text(path))


def writable_paths() -> list[str] | None:
    """The paths outside the sandbox that commands can change, or None if there is no sandbox."""
    return current().context.writable_paths()


def time_waited() -> int:
    """The milliseconds for which the session's tree has waited for a person's answers."""
    return current().context.time_waited()


def is_allowed() -> bool:
    """Whether an earlier policy of this level has allowed the event."""
    return current().context.is_allowed()


def spent(account: Account | Since) -> Usage:
    """What an account has used so far."""
    return current().accounts.spent(account)


def recent_calls(limit: int) -> list[tuple[Call, bool]]:
    """The last tool calls, 1,000 at most and oldest first, each with whether it was allowed."""
    calls = current().context.recent_calls(_checked.unsigned(limit, 32))
    return [(Call(raw), allowed) for raw, allowed in calls]
