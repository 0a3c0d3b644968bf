"""Write a Checkrein policy in Python.

A policy is a subclass of `Policy` in the project's `policy.py`. Its docstring is its description,
and its fields are its parameters. `checkrein_sdk.testing` runs one without WebAssembly.
"""

from . import catalog, context, effects, http, llm, log
from .call import Call, ToolKind
from .change import ChangedFile, ChangeKind
from .event import Event, ModelCall, Origin, Phase, Turn
from .money import Account, TeamSince, Usage, Usd, UserSince
from .outside import OutgoingRequest, RefUpdate, ToolDefinition, ToolDefinitions
from .policy import Policy
from .schema import Param
from .shell import Command, Options, Word
from .state import Scope, State
from .verdict import Allow, Ask, Deny, Verdict

__all__ = [
    "Account",
    "Allow",
    "Ask",
    "Call",
    "ChangeKind",
    "ChangedFile",
    "Command",
    "Deny",
    "Event",
    "ModelCall",
    "Options",
    "Origin",
    "OutgoingRequest",
    "Param",
    "Phase",
    "Policy",
    "RefUpdate",
    "Scope",
    "State",
    "TeamSince",
    "ToolDefinition",
    "ToolDefinitions",
    "ToolKind",
    "Turn",
    "Usage",
    "Usd",
    "UserSince",
    "Verdict",
    "Word",
    "catalog",
    "context",
    "effects",
    "http",
    "llm",
    "log",
]
