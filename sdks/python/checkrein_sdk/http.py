"""Requests to the servers that a policy's entry lists under `http` or `endpoints`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._checked import text, unsigned
from ._host import current
from .codec import dumps


class HttpError(Exception):
    """The request was refused or got no answer. A status such as 500 is an answer."""


@dataclass(frozen=True)
class Response:
    """What the server answered. Redirects are not followed."""

    status: int = 200
    body: str = ""
    headers: list[tuple[str, str]] = field(default_factory=list)
    """Their names are in lower case."""

    def header(self, name: str) -> str | None:
        """The first value of a header."""
        return next((value for key, value in self.headers if key == name.lower()), None)

    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.body)


def send(
    method: str, url: str, *, headers: Mapping[str, str] | None = None, body: str = ""
) -> Response:
    """Sends a request. The host adds the origin's secret, and removes it from the response."""
    pairs = [(text(name), text(value)) for name, value in (headers or {}).items()]
    status, pairs, body = current().outside.send(text(method), text(url), pairs, text(body))
    return Response(status, body, pairs)


def has_endpoint(name: str) -> bool:
    """Whether the entry has an endpoint of this name, with its address and its secret at hand."""
    return current().outside.has_endpoint(text(name))


def post(endpoint: str, path: str, payload: object, *, timeout: float = 60) -> Response:
    """Posts `payload` as JSON to `path` under an endpoint. It waits `timeout` seconds, up to 60."""
    request = text(endpoint), text(path), text(dumps(payload))
    status, headers, body = current().outside.post(*request, unsigned(round(timeout * 1000), 32))
    return Response(status, body, headers)
