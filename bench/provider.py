"""A model service that answers at once. The model `held` begins its reply and never ends it."""

import asyncio
import json
import sys
import time


def chunk(delta: dict[str, str], finish: str | None = None, **more: object) -> str:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    data = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return f"data: {json.dumps(data | {'choices': choices} | more)}\n\n"


def framed(text: str) -> bytes:
    return f"{len(text):x}\r\n{text}\r\n".encode()


HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
START = HEAD + framed(chunk({"role": "assistant", "content": "Begun, "}))
USAGE = {"prompt_tokens": 250, "completion_tokens": 10, "total_tokens": 260}
WORDS = [chunk({"content": word}) for word in ("and ", "now ", "it ", "is ", "finished.")]
REST = framed("".join([*WORDS, chunk({}, "stop", usage=USAGE), "data: [DONE]\n\n"])) + framed("")
CHOICE = {"index": 0, "message": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}
WHOLE = HEAD.replace(b"text/event-stream", b"application/json")
WHOLE += framed(json.dumps({"choices": [CHOICE], "usage": USAGE})) + framed("")

arrivals = [0.0]


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """`GET /` tells when the last request came, by the machine's monotonic clock."""
    try:
        while (head := await reader.readuntil(b"\r\n\r\n")).startswith(b"POST"):
            arrivals[0] = time.monotonic()
            length = int(head.lower().partition(b"content-length:")[2].split(b"\r")[0])
            body = await reader.readexactly(length)
            if b'"stream"' not in body:
                writer.write(WHOLE)
            else:
                writer.write(START if b'"held"' in body[:40] else START + REST)
        told = str(arrivals[0])
        writer.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(told)}\r\n\r\n{told}".encode())
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    writer.close()


async def main() -> None:
    port = int(sys.argv[1])
    server = await asyncio.start_server(serve, "127.0.0.1", port, limit=1 << 20, backlog=2048)
    await server.serve_forever()


asyncio.run(main())
