"""Canned answers of models and servers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from .._host import Headers, Reply
from ..http import HttpError, Response
from ..llm import LlmError


@dataclass(frozen=True)
class LlmRequest:
    """A call of `llm.complete`."""

    system: str
    user: str
    schema: str | None = None


@dataclass(frozen=True)
class HttpRequest:
    """A call of `http.send`, or of `http.post`, whose `url` is then the endpoint and the path."""

    method: str
    url: str
    headers: Headers = field(default_factory=list)
    body: str = ""


@dataclass(frozen=True)
class Canned:
    """Serves one event. A missing answer is the test's mistake, so it is an AssertionError."""

    llm_replies: list[str | LlmError]
    http_replies: Mapping[str, Response | HttpError]
    endpoints: Collection[str]
    answered: dict[LlmRequest, str | LlmError] = field(default_factory=dict)
    sent: list[HttpRequest] = field(default_factory=list)

    def complete(self, system: str, user: str, schema: str | None) -> str:
        request = LlmRequest(system, user, schema)
        if request not in self.answered:
            if not self.llm_replies:
                raise AssertionError("the policy called a model. Add an answer to `llm_replies`.")
            self.answered[request] = self.llm_replies.pop(0)
        reply = self.answered[request]
        if isinstance(reply, LlmError):
            raise reply
        return reply

    def send(self, method: str, url: str, headers: Headers, body: str) -> Reply:
        request = HttpRequest(method, url, headers, body)
        if request not in self.sent:
            self.sent.append(request)
        reply = self.http_replies.get(url)
        if reply is None:
            raise AssertionError(f"the policy called {url!r}. Add an answer to `http_replies`.")
        if isinstance(reply, HttpError):
            raise reply
        return reply.status, [(name.lower(), value) for name, value in reply.headers], reply.body

    def has_endpoint(self, name: str) -> bool:
        return name in self.endpoints

    def post(self, endpoint: str, path: str, body: str, timeout_ms: int) -> Reply:
        if not self.has_endpoint(endpoint):
            raise HttpError(f"there is no endpoint `{endpoint}`. Add it to `endpoints`.")
        return self.send("POST", endpoint + path, [], body)
