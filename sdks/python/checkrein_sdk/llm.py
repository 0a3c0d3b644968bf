"""Calls to a model, for a policy whose entry is granted `llm`.

While one event is being judged, the same request gets the same answer without a second call, so
keep requests free of random text.
"""

import json
from collections.abc import Mapping
from typing import TypeVar, cast

from ._checked import text
from ._host import current
from .codec import DecodeError, decode, dumps
from .schema import schema_of

T = TypeVar("T")


class LlmError(Exception):
    """The call failed, or its answer cannot be used."""


def complete(system: str, user: str, schema: Mapping[str, object] | None = None) -> str:
    """Sends one message and returns the model's text, which may not fit `schema`."""
    wanted = None if schema is None else text(dumps(schema))
    return current().outside.complete(text(system), text(user), wanted)


def complete_as(kind: type[T], system: str, user: str) -> T:
    """Asks for JSON in the schema of `kind`, and reads it, with or without a code fence."""
    answer = complete(system, user, schema_of(kind)).strip()
    if answer.startswith("```"):
        answer = answer.strip("`").removeprefix("json")
    try:
        return cast(T, decode(kind, json.loads(answer), "answer"))
    except (DecodeError, json.JSONDecodeError) as error:
        raise LlmError(f"the model's answer does not fit the schema: {error}") from error
