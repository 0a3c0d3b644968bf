"""A proxy on loopback that holds each answer back for 2 ms, and counts the round trips.

Its arguments are its own port and the server's. A signal has it print the count.
"""

import select
import signal
import socket
import sys
import time
from collections import deque
from contextlib import suppress

DELAY = 0.002
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
peers: dict[socket.socket, socket.socket] = {}
upstream: set[socket.socket] = set()
answered: set[socket.socket] = set()
held: deque[tuple[float, socket.socket, bytes]] = deque()
trips = 0
signal.signal(signal.SIGUSR1, lambda *_: print(trips, flush=True))


def accept() -> None:
    client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", int(sys.argv[2])))
    for one, other in (client, server), (server, client):
        one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peers[one] = other
    upstream.add(server)


def receive(source: socket.socket) -> bytes:
    with suppress(OSError):
        return source.recv(1 << 20)
    return b""


while True:
    wait = max(0.0, held[0][0] - time.monotonic()) if held else None
    for source in select.select([listener, *peers], [], [], wait)[0]:
        if source is listener:
            accept()
        elif source not in peers:
            continue
        elif not (data := receive(source)):
            peers[source].close()
            peers.pop(peers.pop(source)).close()
        elif source in upstream:
            held.append((time.monotonic() + DELAY, peers[source], data))
        else:
            trips += source in answered
            answered.discard(source)
            peers[source].sendall(data)
    while held and held[0][0] <= time.monotonic():
        _, client, data = held.popleft()
        answered.add(client)
        with suppress(OSError):
            client.sendall(data)
