"""The class that an author extends."""

import inspect
import json
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field, fields
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

from . import _host
from .codec import decode, dumps
from .event import Event, Phase
from .verdict import Verdict

_RESERVED = {"check", "declaration", "evaluate", "migrate"}


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What a policy tells the host of itself."""

    name: str
    description: str
    phases: tuple[Phase, ...]
    always: bool
    objects_only: bool
    masks: bool
    reusable: bool
    needs: tuple[str, ...]


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class Policy:
    """One policy. A subclass becomes a frozen dataclass, whose fields are its parameters.

    These keywords go in the `class` line:

    - `name`: what a configuration gives as `handler`. Without one, the class is only a base.
    - `on`: the phase or phases whose events it receives.
    - `always`: it runs even after an ALLOW at its level. Set it on budgets and limits.
    - `objects_only`: its `Allow` counts as abstaining, so it can skip no other policy.
    - `masks`: it uses `effects.mask`. The host then consults it ahead of the chain.
    - `reusable`: it keeps nothing of an event in its own memory, so one instance may serve many
      sessions.
    - `needs`: the grants without which it cannot work.
    """

    declaration: ClassVar[Declaration]

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        on: Phase | Iterable[Phase] = (),
        always: bool = False,
        objects_only: bool = False,
        masks: bool = False,
        reusable: bool = False,
        needs: Iterable[Literal["llm", "http"]] = (),
    ) -> None:
        super().__init_subclass__()
        # Read first, since `dataclass` makes up a docstring where there is none.
        description = inspect.cleandoc(cls.__doc__ or "")
        # `dataclass` refuses a plain list, set or dict as a default.
        for key, hint in inspect.get_annotations(cls).items():
            default = vars(cls).get(key)
            if isinstance(default, list | set | dict) and "ClassVar" not in str(hint):
                setattr(cls, key, field(default_factory=partial(deepcopy, default)))
        record: Any = dataclass(frozen=True, kw_only=True)(cls)
        if taken := _RESERVED & {each.name for each in fields(record)}:
            raise TypeError(f"a parameter cannot be named `{min(taken)}`. Rename it.")
        if name is None:
            if on or always or objects_only or masks or reusable or needs:
                raise TypeError(f'{cls.__name__} has no name. Add one, as in name="team.rule".')
            return
        phases = tuple(map(Phase, [on] if isinstance(on, str) else on))
        if not phases:
            raise TypeError(f"{name} would never run. Give it a phase, as in on=Phase.TOOL_CALL.")
        if cls.evaluate is Policy.evaluate:
            raise TypeError(f"{name} judges nothing. Give it the method `evaluate`.")
        grants = tuple(needs)
        if not set(grants) <= {"llm", "http"}:
            raise TypeError(f'{name} needs {needs!r}. Use a list of "llm", "http" or both.')
        cls.declaration = Declaration(
            name=name,
            description=description,
            phases=phases,
            always=always,
            objects_only=objects_only,
            masks=masks,
            reusable=reusable,
            needs=grants,
        )

    def check(self) -> None:
        """Checks what a schema cannot. It runs at load; raising refuses the configuration."""

    def migrate(self, from_version: str, key: str, value: Any) -> object:
        """Converts the parsed JSON that another version of the project stored under `key`.

        None keeps it as it is, and raising denies. The event and `State` cannot be used here.
        """
        return None

    def evaluate(self, event: Event) -> Verdict | None:
        """Judges one event. None abstains, and raising denies."""
        raise NotImplementedError


P = TypeVar("P", bound=Policy)


def policies_in(module: ModuleType) -> dict[str, type[Policy]]:
    """The named policies that a module defines or imports, by name."""
    found: dict[str, type[Policy]] = {}
    for item in vars(module).values():
        if isinstance(item, type) and issubclass(item, Policy) and "declaration" in vars(item):
            name = item.declaration.name
            if found.setdefault(name, item) is not item:
                raise TypeError(f"two policies are named {name}. Rename one.")
    if not found:
        raise TypeError(f"{module.__name__}.py has no policy. Add a named subclass of Policy.")
    return found


def _finished(name: str, hook: Callable[..., object], *arguments: object) -> object:
    """Calls a hook. Nothing awaits or iterates its result, so a refusal in there would be lost."""
    result = hook(*arguments)
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(
            f"`{name}` did not run to its end. "
            "Remove `async` and `yield`: llm and http block, and need no await."
        )
    return result


def configure(kind: type[P], params: str) -> P:
    """Makes a policy from its parameters as JSON, and runs its check."""
    policy: P = decode(kind, json.loads(params), "params", as_params=True)
    _finished("check", policy.check)
    return policy


def judge(policy: Policy, host: _host.Host) -> Verdict | None:
    """Has a policy judge the host's event."""
    with _host.judging(host):
        verdict = _finished("evaluate", policy.evaluate, Event(host.event))
    if verdict is None or isinstance(verdict, Verdict):
        return verdict
    raise TypeError(
        f"`evaluate` returned {verdict!r:.80}, which is no verdict. "
        "Return Allow(), Ask(reason), Deny(reason) or None."
    )


def convert(policy: Policy, from_version: str, key: str, value: bytes) -> bytes | None:
    """Has a policy migrate a stored value."""
    if type(policy).migrate is Policy.migrate:
        return None
    converted = _finished("migrate", policy.migrate, from_version, key, json.loads(value))
    return None if converted is None else dumps(converted).encode()
