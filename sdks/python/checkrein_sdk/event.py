"""The event being judged."""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar, cast

from ._host import RawEvent
from .call import Call
from .change import ChangedFile
from .codec import decode

T = TypeVar("T")


class Phase(StrEnum):
    """The kinds of event."""

    REQUEST = "request"
    """A user or system message, before the model reads it."""
    RESPONSE = "response"
    """The model's text, before the agent reads it."""
    TOOL_CALL = "tool_call"
    """A tool call, before it runs."""
    TOOL_RESULT = "tool_result"
    """A tool's result, before the model reads it."""
    LLM_REQUEST = "llm_request"
    """A model call, before it is sent."""
    LLM_RESPONSE = "llm_response"
    """A model call that has ended, before its tool calls are judged."""
    NETWORK = "network"
    """An outgoing connection."""
    AGENT_START = "agent_start"
    """The start of a run, before its sandbox is made."""
    TURN_START = "turn_start"
    """A turn of a run is about to begin."""
    TURN_END = "turn_end"
    """The agent has finished a turn, and would now stop."""
    FILE_CHANGE = "file_change"
    """Files in the workspace have changed, and the model has not yet had the result."""
    HTTP_REQUEST = "http_request"
    """A request that the proxy has read, before it is sent. See `OutgoingRequest`."""
    TOOL_DEFINITIONS = "tool_definitions"
    """Tools, before the model is told of them. See `ToolDefinitions`."""


class Origin(StrEnum):
    """Where an event came from."""

    USER = "user"
    """From outside the sandbox."""
    AGENT = "agent"
    """From the agent or the model. The agent's shell can forge any message."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """The newest user message that is more than tool results and reminders."""

    id: str
    """The same in every request until the user writes again."""
    text: str
    """Its first 1,000 characters."""
    length: int
    attachments: int


@dataclass(frozen=True, kw_only=True)
class ModelCall:
    """The data of an `llm_request`, for `Event.data_as`."""

    model: str = ""
    messages_count: int = 0
    tools_count: int = 0
    system_prompt_preview: str = ""
    last_user_message: str = ""
    """Its first 500 characters."""
    input_tokens: int | None = None
    """An estimate that errs high. The gateway always gives one."""
    max_output_tokens: int | None = None
    turn: Turn | None = None
    fallback: bool = False
    """Whether the host chose this model because another failed, or did not fit a cap."""


class Event:
    """The action being judged. Each part is fetched from the host when it is first read."""

    def __init__(self, raw: RawEvent) -> None:
        self._raw = raw

    @cached_property
    def phase(self) -> Phase:
        """What kind of event this is."""
        return Phase(self._raw.phase())

    @cached_property
    def origin(self) -> Origin:
        """Whether it came from outside the sandbox."""
        return Origin[self._raw.origin().name]

    @cached_property
    def data(self) -> Any:
        """The event's `data`, in the shape that `checkrein eval` reads."""
        return json.loads(self._raw.data())

    def data_as(self, kind: type[T]) -> T:
        """The same, read into a type such as `ModelCall`. Other keys are ignored."""
        return cast(T, decode(kind, self.data, "data"))

    @cached_property
    def texts(self) -> list[str]:
        """Every text in the event."""
        return self._raw.texts()

    @cached_property
    def call(self) -> Call | None:
        """The call being made, or the one behind a tool result or a change to files."""
        raw = self._raw.tool_call()
        return None if raw is None else Call(raw)

    @cached_property
    def changes(self) -> list[ChangedFile]:
        """The files of a `file_change`, in the order of their paths. Any other event has none."""
        entries = self.data["changes"] if self.phase is Phase.FILE_CHANGE else []
        return [ChangedFile.read(entry) for entry in entries]

    @cached_property
    def is_system_prompt(self) -> bool:
        """Whether a request is part of a system prompt."""
        return self._raw.is_system_prompt()

    @property
    def is_user_prompt(self) -> bool:
        """Whether it is a message from outside the sandbox. Only that should grant authority."""
        from_user = self.phase is Phase.REQUEST and self.origin is Origin.USER
        return from_user and not self.is_system_prompt

    @cached_property
    def turn_final(self) -> bool | None:
        """Whether a response ends the agent's turn, if that is known."""
        return self._raw.turn_final()

    @cached_property
    def destination(self) -> tuple[str, int] | None:
        """The host and port of a connection or an HTTP request."""
        return self._raw.destination()

    @cached_property
    def restored(self) -> dict[str, str]:
        """The placeholders that were turned back in a tool call, each with its kind."""
        return dict(self._raw.restored())
