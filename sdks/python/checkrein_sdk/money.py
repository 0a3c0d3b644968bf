"""Money, and whose it is."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

_NANOS_PER_DOLLAR = 1_000_000_000


@dataclass(frozen=True, order=True, kw_only=True)
class Usd:
    """Billionths of a US dollar, as the host counts money.

    In JSON it is a number of dollars. As a parameter it must be positive.
    """

    nanos: int = 0

    @classmethod
    def of(cls, dollars: float) -> "Usd":
        """The amount nearest to `dollars`."""
        return cls(nanos=round(dollars * _NANOS_PER_DOLLAR))

    @property
    def dollars(self) -> float:
        """The amount in dollars."""
        return self.nanos / _NANOS_PER_DOLLAR

    def __add__(self, other: "Usd") -> "Usd":
        return Usd(nanos=self.nanos + other.nanos)

    def __sub__(self, other: "Usd") -> "Usd":
        return Usd(nanos=self.nanos - other.nanos)

    def __str__(self) -> str:
        """Cents always, and finer digits only where the amount has them."""
        whole, fraction = divmod(abs(self.nanos), _NANOS_PER_DOLLAR)
        digits = f"{fraction:09}".rstrip("0").ljust(2, "0")
        return f"{'-' if self.nanos < 0 else ''}${whole}.{digits}"


class Account(Enum):
    """Whose model usage is meant. `UserSince` and `TeamSince` are accounts too."""

    SESSION = "session"
    """This session alone."""
    SUBTREE = "subtree"
    """This session and its descendants."""
    ATTACHED = "attached"
    """The session that attached the policy, and its descendants."""
    TREE = "tree"
    """The root session and all its descendants."""


@dataclass(frozen=True)
class Since:
    """An account that counts from the start of the UTC day that holds `moment`."""

    moment: datetime

    def __post_init__(self) -> None:
        if self.moment.utcoffset() is None:
            raise ValueError("the moment has no time zone. Give it one, or use context.now().")


class UserSince(Since):
    """Every session of this user."""


class TeamSince(Since):
    """Every session that is billed to the same team. A user in no team is a team of one."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Tokens used and money spent."""

    input_tokens: int = 0
    """Those that were neither read from a cache nor written to one."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: Usd = Usd()
    unpriced_tokens: int = 0
    """How many of the tokens have no price, and so are missing from `cost`."""
