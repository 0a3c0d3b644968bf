"""A host for one policy, whose world a test sets by its attributes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeVar

from .._host import Host
from ..codec import dumps
from ..event import Origin, Phase
from ..http import HttpError, Response
from ..llm import LlmError
from ..money import Account, Since, Usage
from ..policy import Policy, configure, convert, judge
from ..schema import schema_of
from ..state import State
from ..verdict import Allow, Ask, Deny, Verdict
from ._catalog import FakeCatalog, ModelInfo
from ._context import FakeContext
from ._effects import Effects, Recorder
from ._outside import Canned, HttpRequest, LlmRequest
from ._reading import ReadCall, ReadEvent, read
from ._store import Slot, Transaction

T = TypeVar("T")


@dataclass(frozen=True)
class Outcome:
    """What came of one event."""

    verdict: Verdict | None
    effects: Effects
    llm_requests: list[LlmRequest]
    http_requests: list[HttpRequest]

    @property
    def decision(self) -> Literal["ALLOW", "ASK", "DENY"]:
        """The decision before any approval. An event on which the policy abstains is allowed."""
        if isinstance(self.verdict, Deny):
            return "DENY"
        return "ASK" if isinstance(self.verdict, Ask) else "ALLOW"

    @property
    def reason(self) -> str:
        """The reason for an ASK or a DENY, and otherwise empty."""
        return self.verdict.reason if isinstance(self.verdict, Ask | Deny) else ""


@dataclass
class FakeHost:
    """Sends events to a policy. Any attribute can be changed between two events.

    An exception in the policy reaches the test, where the real host would deny.
    """

    policy: Policy
    _: KW_ONLY
    now: datetime = datetime(2026, 1, 1, tzinfo=UTC)
    session: str = "session"
    ancestors: list[str] = field(default_factory=list)
    """The session's ancestors, the root first."""
    attached_to: str | None = None
    user: str = "user"
    teams: list[str] = field(default_factory=list)
    """The session is billed to the first."""
    agent: str | None = None
    model: str | None = None
    workspace: str | None = "/work"
    is_allowed: bool = False
    hidden: list[str] = field(default_factory=list)
    """The absolute paths that the sandbox hides."""
    restorable: list[str] = field(default_factory=list)
    """The absolute paths at and beneath which a change can be undone."""
    writable: list[str] | None = None
    """If there is a sandbox, the paths outside it that commands can change."""
    time_waited: int = 0
    """The milliseconds for which the session has waited for people."""
    labels: dict[str, str] = field(default_factory=dict)
    """One set, whatever the session. The policy's own labels are added to it."""
    spend: dict[Account | type[Since], Usage] = field(default_factory=dict)
    """The classes `UserSince` and `TeamSince` are the keys for every account of their kind."""
    models: dict[str, ModelInfo] = field(default_factory=dict)
    llm_replies: list[str | LlmError] = field(default_factory=list)
    """Each is used once, in order."""
    http_replies: dict[str, Response | HttpError] = field(default_factory=dict)
    """By URL, or by an endpoint's name and the path, as in `tickets/check`."""
    endpoints: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A build derives the schema, and a load goes through JSON. Their errors should show here.
        schema_of(type(self.policy))
        self.policy = configure(type(self.policy), dumps(self.policy))
        self._stored: dict[Slot, bytes | None] = {}
        self._calls: dict[str, list[tuple[ReadCall, bool]]] = defaultdict(list)

    def advance(self, *, days: float = 0, minutes: float = 0, seconds: float = 0) -> None:
        """Moves the clock, which otherwise stands still."""
        self.now += timedelta(days=days, minutes=minutes, seconds=seconds)

    def stored(self, state: State[T]) -> T:
        """The committed value of a state, as the current session would read it."""
        return state._read(Transaction(self, self._stored))

    def store(self, state: State[T], value: object, *, from_version: str | None = None) -> None:
        """Puts a value in place. With `from_version`, the policy migrates it first."""
        encoded = dumps(value).encode()
        if from_version is not None:
            encoded = convert(self.policy, from_version, state.key, encoded) or encoded
        transaction = Transaction(self, self._stored)
        transaction.set(state.scope, state.key, encoded)
        transaction.commit()

    def shell(self, command: str, *, result: str | None = None, approve: bool = False) -> Outcome:
        """Sends a shell call, or with `result` what that call returned."""
        return self.tool("Bash", {"command": command}, result=result, approve=approve)

    def tool(
        self,
        name: str,
        arguments: Mapping[str, object] | None = None,
        *,
        result: str | None = None,
        approve: bool = False,
    ) -> Outcome:
        """Sends a tool call, or with `result` what that call returned."""
        call = {"name": name, "arguments": arguments or {}}
        if result is None:
            return self.event(Phase.TOOL_CALL, call, approve=approve)
        return self.event(Phase.TOOL_RESULT, {"result": result}, call=call, approve=approve)

    def request(self, text: str, *, approve: bool = False) -> Outcome:
        """Sends a prompt of the user's."""
        return self.event(Phase.REQUEST, text, approve=approve)

    def event(
        self,
        phase: Phase,
        data: object,
        *,
        origin: Origin | None = None,
        call: Mapping[str, object] | None = None,
        turn_final: bool | None = None,
        restored: Mapping[str, str] | None = None,
        approve: bool = False,
    ) -> Outcome:
        """Sends any event, with `data` as `checkrein eval` reads it. `approve` answers an ASK."""
        written = {"type": phase, "data": data, "origin": origin, "request_data": call}
        reading = read(written | {"context": {"workspace": self.workspace}})
        return self._decide(ReadEvent(reading, turn_final, restored or {}), approve)

    def _decide(self, event: ReadEvent, approve: bool) -> Outcome:
        declared, calls = self.policy.declaration, self._calls[self.session]
        transaction = Transaction(self, self._stored)
        recorder = Recorder(event.phase(), declared.masks, self.spend)
        canned = Canned(self.llm_replies, self.http_replies, self.endpoints)
        host = Host(
            event=event,
            context=FakeContext(self, event, calls),
            catalog=FakeCatalog(self.models),
            store=transaction,
            effects=recorder,
            accounts=recorder,
            outside=canned,
        )
        consulted = event.phase() in declared.phases and (declared.always or not self.is_allowed)
        verdict = judge(self.policy, host) if consulted else None
        if declared.objects_only and isinstance(verdict, Allow):
            verdict = None

        refused = isinstance(verdict, Ask) and not approve
        if not refused:
            transaction.commit()
            self.labels.update(recorder.effects.labels)
        if event.phase() is Phase.TOOL_CALL and (made := event.tool_call()):
            calls.append((made, not refused and not isinstance(verdict, Deny)))
        return Outcome(verdict, recorder.effects, list(canned.answered), canned.sent)
