"""A scripted model on loopback that speaks Anthropic's Messages and OpenAI's Responses."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json


@dataclass
class Request:
    arrived: float
    size: int
    body: Json
    answered: float = 0.0


@dataclass
class Model:
    url: str = ""
    requests: list[Request] = field(default_factory=list)


def messages_events(reply: str | Call, number: int) -> list[Json]:
    block: Json
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"call{number}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    usage = {"input_tokens": 1000, "output_tokens": 10}
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(reply: str | Call, number: int) -> list[Json]:
    """Only Codex is answered this way, and only with text."""
    content = [{"type": "output_text", "text": reply}]
    item = {"type": "message", "id": f"m{number}", "role": "assistant", "content": content}
    return [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}"}},
    ]


APIS = {"/v1/messages": messages_events, "/v1/responses": responses_events}


@contextmanager
def serving(script: Callable[[Json], str | Call]) -> Iterator[Model]:
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            speak = APIS.get(self.path.partition("?")[0])
            if speak is None:
                return self.send_error(404)
            request = Request(time.monotonic(), len(body), json.loads(body))
            model.requests.append(request)
            events = speak(script(request.body), len(model.requests))
            stream = "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events)
            request.answered = time.monotonic()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(stream)))
            self.end_headers()
            self.wfile.write(stream.encode())

        def do_GET(self) -> None:
            self.send_error(404)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield model
        finally:
            server.shutdown()
