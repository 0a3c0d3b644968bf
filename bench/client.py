"""An HTTP client that adds next to nothing to what it measures, and the statistics."""

import json
import socket
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

Work = Callable[[], float]
"""Does a thing once, checks that it worked, and returns the seconds that it took."""


class Connection:
    """One kept-alive connection to a port on loopback."""

    def __init__(self, port: int, token: str = "none") -> None:
        self.port, self.token = port, token
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=300)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def request(self, route: str, body: bytes) -> list[bytes]:
        """The pieces to send. Copying a large body would hold up this process's other clients."""
        head = (
            f"{route} HTTP/1.1\r\nhost: 127.0.0.1:{self.port}\r\n"
            f"authorization: Bearer {self.token}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        return [head.encode() + body] if len(body) < 1 << 24 else [head.encode(), body]

    def receive(self) -> bytes:
        # Without this, a delayed ACK adds 40 ms to a server that writes its answer in two parts.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        if data := self.socket.recv(1 << 16):
            return data
        raise ConnectionError(f"port {self.port} closed the connection")

    def timed(self, route: str, body: bytes, expected: bytes) -> tuple[float, bytes]:
        """The seconds to the answer's last byte, and its body, which must hold `expected`."""
        request, answer = self.request(route, body), b""
        started = time.perf_counter()
        for piece in request:
            self.socket.sendall(piece)
        while b"\r\n\r\n" not in answer:
            answer += self.receive()
        head, _, answer = answer.partition(b"\r\n\r\n")
        length = head.lower().partition(b"content-length:")[2].split(b"\r")[0]
        while len(answer) < int(length) if length else not answer.endswith(b"0\r\n\r\n"):
            answer += self.receive()
        seconds = time.perf_counter() - started
        if not head.startswith(b"HTTP/1.1 2") or expected not in answer:
            raise RuntimeError(f"{route} at port {self.port}: {head[:15]!r} {answer[:600]!r}")
        return seconds, answer

    def json(self, route: str, body: object = None) -> Any:
        return json.loads(self.timed(route, json.dumps(body).encode() if body else b"", b"")[1])


@dataclass(frozen=True)
class Spread:
    """Seconds."""

    p50: float
    p99: float

    @staticmethod
    def of(times: Sequence[float]) -> "Spread":
        return Spread(statistics.median(times), sorted(times)[(len(times) - 1) * 99 // 100])

    def __sub__(self, other: "Spread") -> "Spread":
        return Spread(self.p50 - other.p50, self.p99 - other.p99)

    def __str__(self) -> str:
        return f"{self.p50 * 1000:.3g} ms (p99 {self.p99 * 1000:.3g})"


def interleaved(works: Mapping[str, Work], rounds: int, turn: int = 10) -> dict[str, Spread]:
    """Gives each a `turn` of repeats in every round. The first tenth of the rounds is warm-up."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            times[name] += (work() for _ in range(turn))
    return {name: Spread.of(all_[len(all_) // 10 :]) for name, all_ in times.items()}


def throughput(new_work: Callable[[], Work], clients: int = 8, seconds: float = 2) -> float:
    """How many times a second the work is done."""
    works, started = [new_work() for _ in range(clients)], time.perf_counter()

    def client(work: Work) -> int:
        count = 0
        while time.perf_counter() < started + seconds:
            work()
            count += 1
        return count

    with ThreadPoolExecutor(clients) as pool:
        total = sum(pool.map(client, works))
    return total / (time.perf_counter() - started)
