"""Typed state, kept by the host."""

import json
from enum import StrEnum
from typing import Generic, TypeVar, cast

from ._checked import text
from ._host import Store, current
from .codec import DecodeError, decode, dumps

T = TypeVar("T")
_MAX_KEY_BYTES = 256


class Scope(StrEnum):
    """Who shares a value."""

    SESSION = "session"
    TREE = "tree"
    """The root session and all its descendants."""
    USER = "user"
    TEAM = "team"
    """The team whose policy this is, or else the one that the session is billed to."""
    SERVER = "server"


class State(Generic[T]):
    """One value that outlives the instance, stored as JSON.

    Writes take effect when the decision commits. A write made beside an ASK therefore lands only
    if a person approves, which is how a policy remembers an approval.
    """

    def __init__(
        self, key: str, kind: type[T], *, scope: Scope = Scope.SESSION, default: T | None = None
    ) -> None:
        """Names a value. Until one is stored it is `default`, or else `kind()`."""
        if len(text(key).encode()) > _MAX_KEY_BYTES:
            raise ValueError(
                f"the key {key!r:.80} is too long. Use {_MAX_KEY_BYTES} bytes or less."
            )
        self.key, self.scope, self._kind = key, Scope(scope), kind
        try:
            initial = kind() if default is None else default
        except TypeError as error:
            raise TypeError(f"the state `{key}` has no first value. Give it a default.") from error
        self._default = self._encode(initial)

    def get(self) -> T:
        """A copy of the value. A change to it is only stored by `set`."""
        return self._read(current().store)

    def set(self, value: T) -> None:
        """Stores a value."""
        current().store.set(self.scope, self.key, self._encode(value))

    def clear(self) -> None:
        """Forgets the value."""
        current().store.delete(self.scope, self.key)

    def _read(self, store: Store) -> T:
        stored = store.get(self.scope, self.key)
        try:
            return self._decode(self._default if stored is None else stored)
        except (DecodeError, json.JSONDecodeError) as error:
            raise DecodeError(
                f"the stored value has another form. Convert it in `migrate`. {error}"
            ) from error

    def _decode(self, stored: bytes) -> T:
        return cast(T, decode(self._kind, json.loads(stored), self.key))

    def _encode(self, value: T) -> bytes:
        encoded = dumps(value).encode()
        # A value of the wrong type, once stored, would deny every later event.
        self._decode(encoded)
        return encoded
