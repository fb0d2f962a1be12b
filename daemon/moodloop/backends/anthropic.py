"""The Anthropic API."""

from functools import partial
from typing import Any

import anthropic

from moodloop.backends import api
from moodloop.backends.contract import ModelError, Request
from moodloop.store.config import ModelSettings

_MAX_TOKENS = 16_000


def check(settings: ModelSettings) -> api.Endpoint:
    return api.endpoint(settings, "ANTHROPIC_API_KEY")


async def complete(settings: ModelSettings, request: Request) -> str:
    server = check(settings)
    with api.as_model_error(server):
        answer, stop_reason = await _call(server, request)
    if stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise ModelError(api.CUT_SHORT)
    return answer


async def _call(server: api.Endpoint, request: Request) -> tuple[str, str | None]:
    client = anthropic.AsyncAnthropic(base_url=server.url, api_key=server.key, max_retries=api.RETRIES, timeout=None)
    async with client:
        create = partial(
            client.messages.create,
            model=server.model,
            max_tokens=_MAX_TOKENS,
            system=request.instructions,
            messages=[{"role": "user", "content": request.material}],
        )
        try:
            message = await create(
                output_config={"format": {"type": "json_schema", "schema": _accepted(request.schema)}}
            )
        except anthropic.BadRequestError:  # older models cannot enforce a schema, and the instructions hold it too
            message = await create()
    if getattr(message, "content", None) is None:
        raise ValueError("the reply is not a message of the Anthropic API")
    return "".join(block.text for block in message.content if block.type == "text"), message.stop_reason


def _accepted(schema: dict[str, Any]) -> dict[str, Any]:
    """This API refuses a schema that limits the length of a list."""
    lists = {name: {"type": "array", "items": listing["items"]} for name, listing in schema["properties"].items()}
    return schema | {"properties": lists}
