"""A scripted model on loopback. It speaks Anthropic Messages, OpenAI Responses, OpenAI chat and Gemini."""

import json
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PIECE = 16  # characters in one streamed piece, few enough that a mood tag spans several
REFRESHED_LOGIN = {"access_token": "refreshed-access-token", "refresh_token": "next-refresh-token"}


@dataclass
class Reply:
    text: str = ""
    tool: str = ""
    arguments: dict | str = field(default_factory=dict)  # a string is the input of a Responses custom tool
    status: int = 200
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def pieces(self):
        return [self.text[start : start + PIECE] for start in range(0, len(self.text), PIECE)]


@dataclass
class Request:
    time: float
    path: str
    body: dict
    key: str = ""  # the API key or the token, and so who is billed

    @property
    def text(self):
        """Every string in the request, unescaped."""
        return "\n".join(_strings(self.body))

    @property
    def last_result(self):
        """All that follows the model's last message, in Anthropic Messages and OpenAI chat."""
        messages = self.body["messages"]
        last = max(at for at, message in enumerate(messages) if message["role"] == "assistant")
        return "\n".join(_strings(messages[last + 1 :]))

    @property
    def from_agent(self):
        """False for a client's own errands, such as naming the session, and for calls that offer no tools."""
        if "thread_title" in str(self.body.get("client_metadata")):
            return False
        holders = [self.body, *(item for item in self.body.get("input", ()) if isinstance(item, dict))]
        return any(tool.get("functionDeclarations", True) for holder in holders for tool in holder.get("tools") or ())


class ModelServer(ThreadingHTTPServer):
    """The agent's requests take the scripted replies in order. Every other request is put to `fallback`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.replies = deque()
        self.fallback = lambda request: "Noted."

    def script(self, *replies):
        """Each is a Reply, or just its text."""
        self.replies.extend(replies)

    @property
    def agent_requests(self):
        return [request for request in self.requests if request.from_agent]

    def answer(self, request):
        self.requests.append(request)
        reply = self.replies.popleft() if request.from_agent and self.replies else self.fallback(request)
        return Reply(reply) if isinstance(reply, str) else reply

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path == "/oauth/token":
            return self.send_json(200, REFRESHED_LOGIN)
        whole, stream = next((pair for ending, pair in _PROTOCOLS.items() if path.endswith(ending)), (None, None))
        if not (whole or stream):
            return self.send_json(404, {"error": {"message": f"{path} is not served"}})
        key = self.headers.get("Authorization", "").removeprefix("Bearer ") or self.headers.get("X-Api-Key", "")
        reply = self.server.answer(Request(time.time(), path, body, key))
        model = body.get("model", "")
        if reply.status != 200:
            return self.send_json(reply.status, {"type": "error", "error": {"type": "error", "message": reply.text}})
        if whole and not body.get("stream"):
            return self.send_json(200, whole(reply, model))
        return self.send(200, "text/event-stream", "".join(map(_server_sent, stream(reply, model))))

    def send_json(self, status, value):
        self.send(status, "application/json", json.dumps(value))

    def send(self, status, kind, text):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass  # the client has quit

    def log_message(self, *_):
        pass


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _anthropic_whole(reply, model):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    if reply.tool:
        content.append({"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool, "input": reply.arguments})
    return {
        "type": "message",
        "id": f"msg_{reply.id}",
        "model": model,
        "role": "assistant",
        "content": content,
        "stop_reason": "tool_use" if reply.tool else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }


def _anthropic_stream(reply, model):
    whole = _anthropic_whole(reply, model)
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in reply.pieces()]
        else:
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def _responses_stream(reply, model):
    head = {"id": f"resp_{reply.id}", "model": model}
    yield {"type": "response.created", "response": head}
    if reply.text:
        phase = "commentary" if reply.tool else "final_answer"
        message = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant", "phase": phase}
        yield {"type": "response.output_item.added", "item": message | {"content": []}}
        for piece in reply.pieces():
            yield {"type": "response.output_text.delta", "item_id": message["id"], "delta": piece}
        content = [{"type": "output_text", "text": reply.text}]
        yield {"type": "response.output_item.done", "item": message | {"content": content}}
    if reply.tool:
        if isinstance(reply.arguments, str):
            call = {"type": "custom_tool_call", "input": reply.arguments}
        else:
            call = {"type": "function_call", "arguments": json.dumps(reply.arguments)}
        yield {"type": "response.output_item.done", "item": call | {"call_id": f"call_{reply.id}", "name": reply.tool}}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    yield {"type": "response.completed", "response": head | {"usage": usage}}


def _chat_envelope(reply, model, kind, choice):
    return {"object": kind, "id": reply.id, "created": 0, "model": model, "choices": [{"index": 0} | choice]}


def _chat_calls(reply):
    function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
    call = {"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}
    return {"tool_calls": [call]} if reply.tool else {}


def _chat_finish(reply):
    return {"finish_reason": "tool_calls" if reply.tool else "stop"}


def _chat_whole(reply, model):
    message = {"role": "assistant", "content": reply.text} | _chat_calls(reply)
    return _chat_envelope(reply, model, "chat.completion", {"message": message} | _chat_finish(reply))


def _chat_stream(reply, model):
    choices = [{"delta": {"role": "assistant", "content": piece}} for piece in reply.pieces()]
    for choice in [*choices, {"delta": _chat_calls(reply)} | _chat_finish(reply)]:
        yield _chat_envelope(reply, model, "chat.completion.chunk", choice)
    yield "[DONE]"


def _gemini_candidate(parts, **rest):
    usage = {"promptTokenCount": 20_000}  # with less, Gemini CLI finds nothing worth compressing
    return {"candidates": [{"content": {"role": "model", "parts": parts}, **rest}], "usageMetadata": usage}


def _gemini_parts(reply):
    call = [{"functionCall": {"name": reply.tool, "args": reply.arguments}}] if reply.tool else []
    return [{"text": piece} for piece in reply.pieces()] + call


def _gemini_whole(reply, model):
    return _gemini_candidate(_gemini_parts(reply), finishReason="STOP")


def _gemini_stream(reply, model):
    *early, last = _gemini_parts(reply)
    yield from (_gemini_candidate([part]) for part in early)
    yield _gemini_candidate([last], finishReason="STOP")


# How a request's path ends -> what answers it in one piece, and what streams it.
_PROTOCOLS = {
    "/messages": (_anthropic_whole, _anthropic_stream),
    "/responses": (None, _responses_stream),
    "/chat/completions": (_chat_whole, _chat_stream),
    ":generateContent": (_gemini_whole, None),
    ":streamGenerateContent": (None, _gemini_stream),
}
