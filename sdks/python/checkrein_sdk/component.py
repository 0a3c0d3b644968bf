"""The module that componentize-py builds: it exports the policies of the project's `policy.py`.

Its top level runs at build time, and the component starts from the memory that it leaves.
"""

import importlib
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import judge as wit
from wit_world.imports import log as host_log
from wit_world.imports import registry

from . import _failure, log
from ._bindings import HOST
from .codec import dumps
from .policy import Policy, configure, convert, judge, policies_in
from .schema import schema_of
from .verdict import Allow, Ask, Deny

T = TypeVar("T")


def _version(project: Path) -> str:
    try:
        return str(tomllib.loads(project.read_text("utf-8"))["project"]["version"])
    except (FileNotFoundError, KeyError):
        raise ValueError(
            "the project has no version. Set `version` under [project] in pyproject.toml."
        ) from None


_module = importlib.import_module("policy")
_VERSION = _version(Path(str(_module.__file__)).with_name("pyproject.toml"))
_POLICIES = policies_in(_module)
_SCHEMAS = {
    name: dumps({"description": kind.declaration.description} | schema_of(kind))
    for name, kind in _POLICIES.items()
}
# `datetime.strptime` would import this on its first call, when there are no files.
importlib.import_module("_strptime")
_failure.prepare()
# Only now, since the host cannot be called while the project is being imported.
log._write = host_log.debug

_configured: list[Policy] = []


def _reported(action: Callable[[], T]) -> T:
    """Turns an exception into the export's error. Left alone, it would be a trap."""
    try:
        return action()
    except BaseException as error:
        log.debug(_failure.whole(error))
        # The host ends its own sentence around the message.
        line = _failure.one_line(error).rstrip(".")
    raise Err(line)


def _policy() -> Policy:
    if not _configured:
        raise RuntimeError("the policy was not configured")
    return _configured[0]


class Judge(exports.Judge):
    """The export `judge`."""

    def describe(self) -> None:
        """Declares each policy."""
        for name, kind in _POLICIES.items():
            declared = kind.declaration
            with registry.Handler(name, _VERSION, declared.description) as handler:
                handler.params_schema(_SCHEMAS[name])
                for phase in declared.phases:
                    handler.phase(phase.value)
                for capability in declared.needs:
                    handler.needs(capability)
                if declared.always:
                    handler.always()
                if declared.objects_only:
                    handler.objects_only()
                if declared.reusable:
                    handler.reusable()
                if declared.masks:
                    handler.masks()

    def configure(self, handler: str, params: str) -> None:
        """Makes this instance the named policy."""
        if handler not in _POLICIES:
            raise Err(f"this component has no policy named {handler}")
        _configured[:] = [_reported(lambda: configure(_POLICIES[handler], params))]

    def evaluate(self) -> wit.Verdict:
        """Judges the current event."""
        match _reported(lambda: judge(_policy(), HOST)):
            case None:
                return wit.Verdict_Abstain()
            case Allow():
                return wit.Verdict_Allow()
            case Ask(reason):
                return wit.Verdict_Ask(reason)
            case Deny(reason):
                return wit.Verdict_Deny(reason)


class Migration(exports.Migration):
    """The export `migration`."""

    def migrate(self, handler: str, from_version: str, key: str, value: bytes) -> bytes | None:
        """Converts a value that another version stored."""
        return _reported(lambda: convert(_policy(), from_version, key, value))
