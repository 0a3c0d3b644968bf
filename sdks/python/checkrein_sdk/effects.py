"""What a verdict carries with it. An effect that does not fit the phase fails the evaluation."""

from collections.abc import Mapping

from ._checked import text, unsigned
from ._host import current
from .codec import dumps
from .money import Account, Since, Usd


def set_label(key: str, value: str) -> None:
    """Sets a label on the session, for later events."""
    current().effects.set_label(text(key), text(value))


def replace_text(find: str, replacement: str) -> None:
    """Replaces each occurrence of `find` in `event.texts`.

    For `request`, `response`, `tool_call`, `tool_result` and `turn_end`.
    """
    current().effects.replace_text(text(find), text(replacement))


def mask(original: str, kind: str) -> None:
    """Puts a placeholder such as `[EMAIL_3f9a1c2b4d5e]` in the place of `original`.

    For `request` and `tool_result`, by a policy that is declared with `masks`. `kind` has 1 to 32
    capital letters, digits and `_`, and begins with a letter.
    """
    current().effects.mask(text(original), text(kind))


def set_arguments(arguments: Mapping[str, object]) -> None:
    """Replaces the arguments of a `tool_call` or an `agent_start`."""
    current().effects.set_arguments(text(dumps(arguments)))


def set_model(model: str) -> None:
    """Sends an `llm_request` to `PROVIDER/MODEL`, or to another model of its own provider."""
    current().effects.set_model(text(model))


def cap_spend(account: Account | Since, limit: Usd, otherwise: str | None = None) -> None:
    """On an `llm_request`, keeps what the account spends within `limit`.

    A request that cannot fit is refused, or is judged again for the model `otherwise`.
    """
    fallback = None if otherwise is None else text(otherwise)
    current().accounts.cap(account, unsigned(limit.nanos, 64), fallback)


def remind(note: str) -> None:
    """Adds a note to the next request that the model reads."""
    current().effects.remind(text(note))


def another_turn(prompt: str) -> None:
    """On a `turn_end` or a `response`, asks for one more turn with this prompt."""
    current().effects.another_turn(text(prompt))


def approval_scope(words: str) -> None:
    """Beside an `Ask`, says what an approval for the session covers, beyond the exact action.

    The person reads the words, such as `every connection to example.com`. The approval then answers
    each of this policy's questions that comes with the same ones, so never shorten them.
    """
    current().effects.approval_scope(text(words))


def permit() -> None:
    """On a `tool_call`, vouches for the rights beyond the sandbox that the call asks for."""
    current().effects.permit()


def stop(reason: str) -> None:
    """Ends the run: no further model request is sent."""
    current().effects.stop(text(reason))


def gauge(name: str, value: float, limit: float | None = None) -> None:
    """Reports a figure, such as a score, for the console to chart against its limit."""
    current().effects.gauge(text(name), float(value), None if limit is None else float(limit))
