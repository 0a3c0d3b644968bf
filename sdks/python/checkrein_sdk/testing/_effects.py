"""Effects, recorded instead of applied. One that the host would refuse raises ValueError."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..event import Phase
from ..money import Account, Since, Usage, Usd

_MAX_MASKED_BYTES = 16_384
_MASKED = (Phase.REQUEST, Phase.TOOL_RESULT)


@dataclass(frozen=True)
class SpendCap:
    """The arguments of `effects.cap_spend`."""

    account: Account | Since
    limit: Usd
    otherwise: str | None = None


@dataclass(kw_only=True)
class Effects:
    """What a policy asked for while it judged one event."""

    labels: dict[str, str] = field(default_factory=dict)
    replacements: list[tuple[str, str]] = field(default_factory=list)
    masked: dict[str, str] = field(default_factory=dict)
    """Each original, with its kind."""
    arguments: dict[str, Any] | None = None
    model: str | None = None
    caps: list[SpendCap] = field(default_factory=list)
    reminders: list[str] = field(default_factory=list)
    another_turn: str | None = None
    permit: bool = False
    approval_scope: str | None = None
    refused_files: list[str] = field(default_factory=list)
    stop: str | None = None
    gauges: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    """Each name, with its value and its limit."""


@dataclass(frozen=True)
class Recorder:
    phase: Phase
    may_mask: bool
    spend: Mapping[Account | type[Since], Usage]
    effects: Effects = field(default_factory=Effects)

    def _only_on(self, name: str, *phases: Phase) -> None:
        if self.phase not in phases:
            raise ValueError(
                f"`{name}` cannot be used on a `{self.phase}` event. Use it on {', '.join(phases)}."
            )

    def set_label(self, key: str, value: str) -> None:
        self.effects.labels[key] = value

    def replace_text(self, find: str, replacement: str) -> None:
        self._only_on("replace_text", *_MASKED, Phase.RESPONSE, Phase.TOOL_CALL, Phase.TURN_END)
        if not find:
            raise ValueError("`replace_text` was given nothing to find. Skip the call.")
        self.effects.replacements.append((find, replacement))

    def mask(self, original: str, kind: str) -> None:
        self._only_on("mask", *_MASKED)
        if not self.may_mask:
            raise ValueError("the policy uses `mask`. Declare it with masks=True.")
        if not 1 <= len(original.encode()) <= _MAX_MASKED_BYTES:
            raise ValueError(
                f"`mask` cannot hide this text. Give it 1 to {_MAX_MASKED_BYTES} bytes."
            )
        if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,31}", kind):
            raise ValueError(f"{kind!r} is no kind. Use up to 32 capitals, digits and `_`.")
        self.effects.masked[original] = kind

    def set_arguments(self, arguments: str) -> None:
        self._only_on("set_arguments", Phase.TOOL_CALL, Phase.AGENT_START)
        self.effects.arguments = json.loads(arguments)

    def set_model(self, model: str) -> None:
        self._only_on("set_model", Phase.LLM_REQUEST)
        if not model:
            raise ValueError("`set_model` was given no name. Name a model.")
        self.effects.model = model

    def remind(self, text: str) -> None:
        self.effects.reminders.append(text)

    def another_turn(self, prompt: str) -> None:
        self._only_on("another_turn", Phase.RESPONSE, Phase.TURN_END)
        self.effects.another_turn = prompt

    def approval_scope(self, words: str) -> None:
        self.effects.approval_scope = words

    def refuse_file(self, path: str) -> None:
        self._only_on("refuse_file", Phase.FILE_CHANGE)
        self.effects.refused_files.append(path)

    def permit(self) -> None:
        self._only_on("permit", Phase.TOOL_CALL)
        self.effects.permit = True

    def stop(self, reason: str) -> None:
        self.effects.stop = reason

    def gauge(self, name: str, value: float, limit: float | None) -> None:
        self.effects.gauges[name] = (value, limit)

    def spent(self, account: Account | Since) -> Usage:
        return self.spend.get(type(account) if isinstance(account, Since) else account, Usage())

    def cap(self, account: Account | Since, nanos: int, otherwise: str | None) -> None:
        self._only_on("cap_spend", Phase.LLM_REQUEST)
        self.effects.caps.append(SpendCap(account, Usd(nanos=nanos), otherwise))
