"""The official SDKs, against a server on loopback."""

import asyncio
import json
import os
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from moodloop.backends.contract import ModelError
from moodloop.model.ask import ask, check_settings
from moodloop.model.request import compose_request
from moodloop.propose.model_pass.answer import ModelAnswer
from moodloop.store.config import ModelSettings

GOOD = '{"ratings": [{"id": "m1", "rating": 2, "cause": "other", "summary": "Broken"}]}'
REQUEST = compose_request("Rate these.", {"conversations": []}, ModelAnswer, 3)
DRIP = object()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server
        api.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        api.headers.append(str(self.headers))
        status, body = api.replies.pop(0) if len(api.replies) > 1 else api.replies[0]
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        with suppress(ConnectionError):
            while body is DRIP:
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class Api(ThreadingHTTPServer):
    def __init__(self, backend):
        super().__init__(("127.0.0.1", 0), Handler)
        self.backend, self.bodies, self.headers = backend, [], []

    def settings(self, **more):
        return ModelSettings(backend=self.backend, base_url=f"http://127.0.0.1:{self.server_port}", name="m", **more)

    def call(self, *replies, **settings):
        self.replies = list(replies)
        return asyncio.run(ask(self.settings(**settings), REQUEST, ModelAnswer))

    def says(self, text, cut=False):
        if self.backend == "openai":
            return 200, {"choices": [{"message": {"content": text}, "finish_reason": "length" if cut else "stop"}]}
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        return 200, {"type": "message", "content": content, "stop_reason": "max_tokens" if cut else "end_turn"}


def error(status, message):
    return status, {"error": {"message": message}}


@pytest.fixture(params=["openai", "anthropic"])
def api(request):
    with Api(request.param) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_request_carries_the_schema_and_no_tools(api):
    assert api.call(api.says(GOOD)).ratings[0].rating == 2
    (body,) = api.bodies
    assert (body["model"], body["messages"][-1]["content"]) == ("m", REQUEST.material)
    carrier = body["response_format"]["json_schema"] if api.backend == "openai" else body["output_config"]["format"]
    listing = carrier["schema"]["properties"]["ratings"]
    assert listing["items"]["required"] == ["id", "rating", "cause", "summary"]
    assert ("maxItems" in listing) == (api.backend == "openai")
    assert "tools" not in body


def test_a_passing_rate_limit_is_waited_out(api):
    assert api.call(error(429, "slow down"), error(429, "slow down"), api.says(GOOD)).ratings


def test_a_lasting_rate_limit_is_reported_after_three_tries(api):
    with pytest.raises(ModelError, match=r"429.*slow down"):
        api.call(error(429, "slow down"))
    assert len(api.bodies) == 3


@pytest.mark.parametrize("admitted", [True, False])
def test_cut_json_is_refused(api, admitted):
    with pytest.raises(ModelError, match="cut short"):
        api.call(api.says(GOOD[:-2], cut=admitted))


def test_prose_is_refused_unless_the_data_is_in_it(api):
    assert api.call(api.says(f"Certainly!\n```json\n{GOOD}\n```")).ratings
    with pytest.raises(ModelError, match="They seem cross"):
        api.call(api.says("They seem cross."))


def test_a_server_that_cannot_enforce_a_schema_is_asked_without_one(api):
    assert api.call(error(400, "unknown field"), api.says(GOOD)).ratings
    assert not {"response_format", "output_config"} & api.bodies[1].keys()


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {}, [], {"choices": [{}], "content": [7]}])
def test_a_server_that_is_no_model_is_named(api, body):
    with pytest.raises(ModelError, match=r"127\.0\.0\.1"):
        api.call((200, body))


def test_a_reply_that_never_ends_meets_the_deadline(api):
    with pytest.raises(ModelError, match=r"no answer within 0\.5 s"):
        api.call((200, DRIP), timeout_seconds=0.5)


def test_a_key_goes_to_another_server_only_when_named_and_is_never_shown(api):
    variable = f"{api.backend.upper()}_API_KEY"
    os.environ[variable] = "made-up-for-this-test"
    api.call(api.says(GOOD))
    with pytest.raises(ModelError, match=r"401.*\[redacted\] is wrong"):
        api.call(error(401, "made-up-for-this-test is wrong"), api_key_env=variable)
    assert ["made-up-for-this-test" in headers for headers in api.headers] == [False, True]


def test_what_is_missing_is_said_without_a_call(api, monkeypatch):
    with pytest.raises(ModelError, match="MY_KEY is not set"):
        check_settings(api.settings(api_key_env="MY_KEY"))
    with pytest.raises(ModelError, match="needs the model's `name`"):
        check_settings(ModelSettings(backend=api.backend))
    with pytest.raises(ModelError, match="must begin with http"):
        check_settings(ModelSettings(backend=api.backend, base_url="127.0.0.1/v1"))
    monkeypatch.setitem(sys.modules, api.backend, None)
    monkeypatch.delitem(sys.modules, f"moodloop.backends.{api.backend}")
    with pytest.raises(ModelError, match=f"`{api.backend}` extra"):
        check_settings(api.settings())
    assert api.bodies == []
