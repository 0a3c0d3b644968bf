"""Unit-test a policy natively, with no WebAssembly.

The program `checkrein` reads each event, so a policy sees a tool call just as it will when
deployed. It is the one that the variable CHECKREIN names, or else the one on PATH.
"""

from ._catalog import ModelInfo
from ._effects import Effects, SpendCap
from ._outside import HttpRequest, LlmRequest
from .fake_host import FakeHost, Outcome

__all__ = ["Effects", "FakeHost", "HttpRequest", "LlmRequest", "ModelInfo", "Outcome", "SpendCap"]
