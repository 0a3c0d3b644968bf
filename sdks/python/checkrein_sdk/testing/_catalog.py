"""The models that a test says there are."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..money import Usd


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """An entry of the catalog."""

    context_window: int | None = None
    prices: tuple[float, float] | None = None
    """Dollars for a million tokens of input, and of output."""


@dataclass(frozen=True)
class FakeCatalog:
    models: Mapping[str, ModelInfo]

    def context_window(self, model: str) -> int | None:
        return self.models.get(model, ModelInfo()).context_window

    def price(self, model: str, input_tokens: int, output_tokens: int) -> int | None:
        prices = self.models.get(model, ModelInfo()).prices
        if prices is None:
            return None
        return Usd.of((prices[0] * input_tokens + prices[1] * output_tokens) / 1_000_000).nanos

    def charge(self, model: str, input_tokens: int, output_tokens: int) -> int | None:
        return self.price(model, input_tokens, output_tokens)
