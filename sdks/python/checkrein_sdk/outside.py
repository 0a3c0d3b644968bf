"""The data of the events about what lies outside the sandbox, for `Event.data_as`."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class RefUpdate:
    """One ref of a push."""

    name: str
    """Such as `refs/heads/main`."""
    old: str
    new: str
    change: Literal["create", "fast_forward", "force", "delete"]
    """`force` means that it could not be shown to keep all its commits."""


@dataclass(frozen=True, kw_only=True)
class OutgoingRequest:
    """The data of an `http_request`."""

    host: str
    port: int
    method: str
    path: str
    """With its escapes decoded, and without the query."""
    has_query: bool
    sends: bool
    """Whether it is neither a `GET` or `HEAD` with no body, nor git's fetch."""
    credential: str | None = None
    """The name of the credential that the proxy will put in."""
    refs: list[RefUpdate] = field(default_factory=list)
    """What it does to each ref, if it is a git push."""


@dataclass(frozen=True, kw_only=True)
class ToolDefinition:
    """One tool, as a model is told of it."""

    name: str
    """The name that its calls have."""
    description: str
    input_schema: Any
    read_only: bool
    """Whether a server that the user trusts says that it changes nothing."""
    details: dict[str, Any] = field(default_factory=dict)
    """The rest of its definition, as it was given."""


@dataclass(frozen=True, kw_only=True)
class ToolDefinitions:
    """The data of a `tool_definitions`: the tools of one MCP server, or the agent's own."""

    server: str | None = None
    served: bool
    """Whether the host has them from that server itself, and not from a model request."""
    tools: list[ToolDefinition]
