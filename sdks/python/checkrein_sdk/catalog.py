"""What the host's catalog says of a model. A name is read as `effects.set_model` reads it."""

from ._checked import text, unsigned
from ._host import current
from .money import Usd


def context_window(model: str) -> int | None:
    """How many tokens fit in a request and its reply, if that is known."""
    return current().catalog.context_window(text(model))


def price(model: str, input_tokens: int, output_tokens: int) -> Usd | None:
    """What a call of this size costs with nothing cached, if the model's price is known."""
    tokens = unsigned(input_tokens, 64), unsigned(output_tokens, 64)
    nanos = current().catalog.price(text(model), *tokens)
    return None if nanos is None else Usd(nanos=nanos)


def charge(model: str, input_tokens: int, output_tokens: int) -> Usd | None:
    """What the host would charge for that call: at the model's price, or else at an assumed one."""
    tokens = unsigned(input_tokens, 64), unsigned(output_tokens, 64)
    nanos = current().catalog.charge(text(model), *tokens)
    return None if nanos is None else Usd(nanos=nanos)
